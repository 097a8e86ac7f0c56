"""PEP 249's cursor. A batch ends before its first row is read, so fetching never waits."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from dialogsql.api.errors import ProgrammingError
from dialogsql.api.hosted_session import HostedSession
from dialogsql.api.outcome import Outcome
from dialogsql.api.type_objects import Column, described
from dialogsql.api.values import Record, bound, python_rows
from dialogsql.interpreter.runtime.output import ResultSet

if TYPE_CHECKING:
    from dialogsql.api.connection import Connection


class Cursor:
    """Runs batches and holds their result sets. `Connection.cursor` makes one."""

    def __init__(
        self, connection: Connection, hosted: HostedSession, outcome: Outcome | None = None
    ) -> None:
        self._connection = connection
        self._hosted = hosted
        self._is_closed = False
        self._rows: Iterator[Record] | None = None  # converted when they are first asked for
        self.arraysize = 1
        self._hold(outcome or Outcome())

    @property
    def connection(self) -> Connection:
        return self._connection

    @property
    def description(self) -> tuple[Column, ...] | None:
        """The columns of the current result set, or None if there is none."""
        if not self._results:
            return None
        return tuple(described(column.name, column.type) for column in self._results[0].columns)

    @property
    def rowcount(self) -> int:
        """The rows in the current result set, or else those last changed, or else -1."""
        if self._results:
            return len(self._results[0].rows)
        return -1 if self._row_count is None else self._row_count

    @property
    def lastrowid(self) -> int | None:
        """SCOPE_IDENTITY() at the end of the last batch."""
        return None if self._identity is None else int(self._identity)

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> Self:
        """Run one batch to its end, with a value for each `?`, and raise its first error."""
        self._check_open()
        self._hold(Outcome())
        outcome = self._run(sql, parameters)
        self._hold(outcome)
        outcome.raise_errors()
        return self

    def executemany(self, sql: str, parameter_sets: Iterable[Sequence[object]]) -> Self:
        """Run the batch for each set of values, until one fails. Changed rows are totalled."""
        self._check_open()
        total = Outcome()
        try:
            for parameters in parameter_sets:
                outcome = self._run(sql, parameters)
                total.add(outcome)
                outcome.raise_errors()
        finally:
            self._hold(total)
        return self

    def fetchone(self) -> Record | None:
        return next(self._unread(), None)

    def fetchmany(self, size: int | None = None) -> list[Record]:
        size = self.arraysize if size is None else size
        if size < 0:
            raise ValueError(f"cannot fetch {size} rows")
        return list(islice(self._unread(), size))

    def fetchall(self) -> list[Record]:
        return list(self._unread())

    def nextset(self) -> bool | None:
        """Move to the batch's next result set and return True, or return None if it has no more."""
        self._check_open()
        if len(self._results) < 2:
            self._rows = iter(())
            return None
        self._results.popleft()
        self._rows = None
        return True

    def setinputsizes(self, sizes: Any) -> None:
        """Does nothing, as PEP 249 allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, as PEP 249 allows."""

    def close(self) -> None:
        self._is_closed = True
        self._results.clear()
        self._rows = None

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Record:
        return next(self._unread())

    def __enter__(self) -> Self:
        self._check_open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, sql: str, parameters: Sequence[object]) -> Outcome:
        hosted, values = self._hosted, bound(parameters, self._hosted.session.dialect)
        return hosted.host.call(lambda: hosted.execute(sql, values))

    def _hold(self, outcome: Outcome) -> None:
        self._results: deque[ResultSet] = deque(outcome.results)
        self._rows = None
        self._row_count = outcome.row_count
        self._identity = outcome.identity

    def _unread(self) -> Iterator[Record]:
        self._check_open()
        if not self._results:
            raise ProgrammingError("there is nothing to fetch: the last batch gave no result set")
        if self._rows is None:
            self._rows = iter(python_rows(self._results[0]))
        return self._rows

    def _check_open(self) -> None:
        self._hosted.check_open()
        if self._is_closed:
            raise ProgrammingError("the cursor is closed")
