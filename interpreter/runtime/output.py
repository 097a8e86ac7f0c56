"""What a session says, as one ordered stream of values in no protocol's shape.

A session that `reports_details` also gives a `Done` for each inner statement, and the last three
values below. Others do not, since a loop would pay for them at every round.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from dialogsql.engine.errors import UNNUMBERED, Aborts, Place, SqlError, SqlWarning
from dialogsql.grammar.source import Span
from dialogsql.interpreter.values.types import Column, Row

TRACEBACK_VARIABLE = "DIALOGSQL_TRACEBACK"


class Started(NamedTuple):
    """A top-level statement is about to run."""

    span: Span


class ResultSet(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Row]


class CopiedLines(NamedTuple):
    """What COPY TO STDOUT gives. Each line ends with its line break."""

    lines: Sequence[str]
    column_count: int


class Printed(NamedTuple):
    """PRINT, or RAISERROR up to level 10."""

    text: str
    number: int = 0
    level: int = 0
    state: int = 1
    procedure: str = ""
    line: int = 0  # counted from the start of the batch or routine
    is_urgent: bool = False  # WITH NOWAIT


class Warned(NamedTuple):
    warning: SqlWarning
    place: Place | None


class Failed(NamedTuple):
    """An error that no CATCH took."""

    error: SqlError


class Violation(NamedTuple):
    """The `subject` of an error about a constraint. PostgreSQL's clients get each name apart."""

    constraint: str | None = None
    table: str | None = None
    column: str | None = None
    schema: str | None = None
    data_type: str | None = None


class Skipped(NamedTuple):
    """The error just before kept these lines from running."""

    file: str | None
    first_line: int
    last_line: int


class Done(NamedTuple):
    """A statement is over, or the text did not parse.

    The kind is the statement's keywords. SELECT, RECEIVE and FETCH have INTO after them when their
    rows go to a table (or, for the last two, to variables).
    """

    kind: str | None  # None for control flow
    row_count: int
    error: SqlError | None  # its last uncaught error, which has come already as `Failed`
    is_inner: bool = False  # in a block or a routine. After any other, notifications may be taken
    ends_batch: bool = False  # the error keeps the rest of the text from running


class Returned(NamedTuple):
    """A procedure that the batch itself called has ended."""

    status: int
    parameters: Sequence[Column]  # those passed as OUTPUT, named and typed as they were passed
    values: Row


class DatabaseChanged(NamedTuple):
    old: str
    new: str


class TransactionChanged(NamedTuple):
    """The outermost transaction began or ended."""

    change: Literal["BEGIN", "COMMIT", "ROLLBACK"]


Output = (
    Started
    | ResultSet
    | CopiedLines
    | Printed
    | Warned
    | Failed
    | Skipped
    | Done
    | Returned
    | DatabaseChanged
    | TransactionChanged
)
Sink = Callable[[Output], None]


def place_of(span: Span) -> Place:
    return Place(span.source.file, span.line, span.column, span.line_text)


def unexpected(cause: Exception) -> SqlError:
    """The error to show for a Python exception that got out of a statement.

    The statement was not undone on the way, so each of these takes the whole transaction with it.
    """
    if isinstance(cause, RecursionError):
        message = "this statement, with all that it calls, is nested too deeply for the stack"
        return SqlError(8631, message, sqlstate="54001", aborts=Aborts.TRANSACTION)
    if isinstance(cause, MemoryError):
        message = "out of memory: the system has no more for this statement"
        return SqlError(701, message, sqlstate="53200", severity=17, aborts=Aborts.TRANSACTION)
    detail = None
    if os.environ.get(TRACEBACK_VARIABLE):
        from traceback import format_exception

        detail = "".join(format_exception(cause)).rstrip()
    return SqlError(
        UNNUMBERED,
        f"internal error: {type(cause).__name__}: {cause}",
        sqlstate="XX000",
        detail=detail,
        hint=f"This is a bug in dialogsql. Set {TRACEBACK_VARIABLE}=1 to see where, and report it.",
        aborts=Aborts.TRANSACTION,
    )
