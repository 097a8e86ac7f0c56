"""The text of one `execute`: parsed with its ? marks, and what came of running it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from dialogsql.api.errors import DatabaseError, translated
from dialogsql.engine.errors import SqlError
from dialogsql.engine.scheduler import InterruptedTask
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.output import Failed, Finished, Output, ResultSet
from dialogsql.interpreter.parsing import parse_text

_LONGEST_REMEMBERED = 10_000
_MOST_ERRORS = 10  # a loop can fail on every round
_TRANSACTION_CONTROL = (
    nodes.BeginTransaction,
    nodes.StartTransaction,
    nodes.Commit,
    nodes.Rollback,
)
_ENDLESS_WAIT_HINT = (
    "Give the wait a TIMEOUT, or run it with Connection.start() "
    "and do what it waits for on another connection."
)


class Batch(NamedTuple):
    statements: Sequence[nodes.Statement]
    parameter_count: int
    transaction_control: frozenset[Span]  # the statements that need no transaction begun for them


def parse_batch(sql: str) -> Batch:
    if not isinstance(sql, str):
        raise TypeError(f"the SQL must be a str, not {type(sql).__name__}")
    return _parse_remembered(sql) if len(sql) <= _LONGEST_REMEMBERED else _parse(sql)


def _parse(sql: str) -> Batch:
    statements = parse_text(Source(sql), "qmark")
    marked = (statement for statement in statements if "?" in statement.span.text)
    parts = (part for statement in marked for part in nodes.walk(statement))
    count = max((part.index + 1 for part in parts if isinstance(part, nodes.Parameter)), default=0)
    control = (node.span for node in statements if isinstance(node, _TRANSACTION_CONTROL))
    return Batch(statements, count, frozenset(control))


_parse_remembered = lru_cache(maxsize=256)(_parse)


class Outcome:
    def __init__(self) -> None:
        self.results: list[ResultSet] = []
        self.errors: list[SqlError] = []
        self.row_count: int | None = None  # of the last statement that counts rows
        self.identity: int | None = None

    def hear(self, output: Output) -> None:
        match output:
            case ResultSet():
                self.results.append(output)
            case Failed(error) if len(self.errors) < _MOST_ERRORS:
                if isinstance(error, InterruptedTask) and error.sqlstate == "55000":
                    error.hint = _ENDLESS_WAIT_HINT  # in place of the one for scripts
                self.errors.append(error)
            case Finished(tag, row_count) if tag is not None and tag[-1].isdigit():
                self.row_count = row_count

    def add(self, later: "Outcome") -> None:
        self.results += later.results
        self.identity = later.identity
        if later.row_count is not None:
            self.row_count = (self.row_count or 0) + later.row_count

    def raise_errors(self) -> None:
        if self.errors:
            raise self._first_error()

    def _first_error(self) -> DatabaseError:
        first, *later = map(translated, self.errors)
        for error in later:
            first.add_note(f"Then: {error}")
        return first
