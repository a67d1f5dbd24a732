from app.core.columns import Base
from app.erasure import rows


def test_every_key_that_leads_to_a_case_has_an_index(app):
    """Without one, asking about each case, or deleting it, goes through the whole table."""
    tables = rows._hanging_from(Base.metadata, [1])
    keys = [key for table in tables for key in table.foreign_keys if key.column.table in tables]
    assert len(keys) > 30
    assert [str(key.parent) for key in keys if not rows._is_indexed(key.parent)] == []
