"""Ties errors to the text that caused them."""

from dialogsql.engine.errors import Aborts, Place, SqlError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Node
from dialogsql.grammar.source import Span


def place_of(span: Span) -> Place:
    return Place(span.source.file, span.line, span.column, span.line_text)


def at(span: Span, error: SqlError) -> SqlError:
    """Point the error here, unless it already points somewhere more exact."""
    if error.place is None:
        error.place = place_of(span)
        error.batch_line = span.line - span.source.first_line + 1
    return error


def compile_error(
    node: Node,
    number: int,
    message: str,
    sqlstate: str,
    hint: str | None = None,
    severity: int = 16,
) -> SqlError:
    """A mistake in the statement itself, which ends the batch or routine that holds it."""
    error = SqlError(
        number, message, sqlstate=sqlstate, hint=hint, severity=severity, aborts=Aborts.SCOPE
    )
    return at(node.span, error)


def syntax_error(cause: ParseError) -> SqlError:
    error = SqlError(
        cause.number,
        cause.message,
        sqlstate=cause.sqlstate,
        hint=cause.hint,
        severity=15,
        aborts=Aborts.SCOPE,
    )
    return at(cause.span, error)
