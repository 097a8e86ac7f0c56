"""Ties errors to the text that caused them."""

from collections.abc import Iterator
from contextlib import contextmanager

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Node
from dialogsql.grammar.source import Span
from dialogsql.interpreter.runtime.output import place_of


def batch_line(span: Span) -> int:
    """Counted from the start of the batch or routine, as ERROR_LINE() is."""
    return span.line - span.source.first_line + 1


def at(span: Span, error: SqlError) -> SqlError:
    """Point the error here, unless it already points somewhere more exact."""
    if error.place is None:
        error.place = place_of(span)
        error.batch_line = batch_line(span)
    return error


def compile_error(
    node: Node,
    number: int,
    message: str,
    sqlstate: str,
    hint: str | None = None,
    severity: int | None = None,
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
        subject=cause.span,
    )
    return at(cause.span, error)


@contextmanager
def located(node: nodes.Node) -> Iterator[None]:
    """Point any error from inside at this node."""
    try:
        yield
    except SqlError as error:
        raise at(node.span, error) from None


def bad_definition(
    node: nodes.Node, number: int, message: str, sqlstate: str = "42P16"
) -> SqlError:
    return at(node.span, SqlError(number, message, sqlstate=sqlstate))
