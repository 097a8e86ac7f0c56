"""What a session says, as one ordered stream of values. A front end only renders it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogsql.engine.errors import Place, SqlError, SqlWarning
from dialogsql.grammar.source import Span
from dialogsql.interpreter.values.types import SqlType, Value

Row = Sequence[Value]


class Column(NamedTuple):
    name: str
    type: SqlType


class Started(NamedTuple):
    """A top-level statement is about to run."""

    span: Span


class ResultSet(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Row]


class Printed(NamedTuple):
    """PRINT, or RAISERROR up to severity 10."""

    text: str


class Warned(NamedTuple):
    warning: SqlWarning
    place: Place | None


class Failed(NamedTuple):
    """An error that no CATCH took."""

    error: SqlError


class Skipped(NamedTuple):
    """The error just before kept these lines from running."""

    file: str | None
    first_line: int
    last_line: int


class Finished(NamedTuple):
    """A top-level statement is over, or the text did not parse. Notifications may now be taken."""

    tag: str | None  # such as "INSERT 0 2"; None where psql would show none
    row_count: int
    error: SqlError | None  # its last uncaught error, which has come already as `Failed`


Output = Started | ResultSet | Printed | Warned | Failed | Skipped | Finished
Sink = Callable[[Output], None]
