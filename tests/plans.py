"""SQLite keeps no statistics here, so it plans a query on a few rows as it does on a million."""

import re
from contextlib import contextmanager

from sqlalchemy import Engine, event

_LIST_OF_IDS = re.compile(r"\b(\w+)\.(case_id|id) IN \(\?(?:, \?)*")
_LONGER = "".join(f", {number}" for number in range(20))


@contextmanager
def watched():
    """Gives a list of the statements that name their rows, and yet go through a whole project."""
    seen, wasteful = set(), []

    def look(connection, _cursor, statement, parameters, _context, is_many):
        shape = _LIST_OF_IDS.sub(r"\1.\2", statement)
        if connection.dialect.name != "sqlite" or is_many or shape == statement or shape in seen:
            return
        seen.add(shape)
        longer = _LIST_OF_IDS.sub(rf"\g<0>{_LONGER}", statement)
        driver = connection.connection.driver_connection
        plan = [step for *_, step in driver.execute(f"EXPLAIN QUERY PLAN {longer}", parameters)]
        for table, _ in _LIST_OF_IDS.findall(statement):
            steps = [step for step in plan if step.split()[1:2] == [table]]
            is_narrow = any(re.search(r"\b(?!project_)\w*id=\?", step) for step in steps)
            if steps and not is_narrow:
                wasteful.append((steps, statement))

    event.listen(Engine, "before_cursor_execute", look)
    try:
        yield wasteful
    finally:
        event.remove(Engine, "before_cursor_execute", look)
