"""Alembic's entry point. `app.core.schema` supplies the connection and the transaction."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from app.core.columns import Base


def render_item(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """Write our column types as what they store, so that a migration never depends on them."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl!r}"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    render_item=render_item,
)
context.run_migrations()
