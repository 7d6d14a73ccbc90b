"""What the tables' classes share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from edgewise.protocol.api import in_calls

#: For `column.in_(MANY)`, in a statement that is built once and run through `each`.
MANY: sa.BindParameter[Any] = sa.bindparam("many", expanding=True)


class Rows:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._run = connection.execute

    def _each(self, statement: sa.Executable, many: Sequence[Any], **values: Any) -> Iterator[Any]:
        """The rows for any number of values, which a single statement could not hold."""
        for some in in_calls(many):
            yield from self._run(statement, {"many": some, **values}).all()

    def _for_each(self, statement: sa.Executable, many: Sequence[Any]) -> None:
        for some in in_calls(many):
            self._run(statement, {"many": some})

    def _for_rows(self, statement: sa.Executable, rows: Iterable[dict[str, Any]]) -> None:
        if rows := list(rows):
            self._run(statement, rows)
