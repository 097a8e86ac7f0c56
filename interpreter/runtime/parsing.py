"""The way in to the grammar, whose errors become `SqlError` here."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from dialogsql.engine.errors import UNNUMBERED, unsupported
from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.parser import parse
from dialogsql.grammar.source import Source
from dialogsql.interpreter.runtime.places import at, compile_error, syntax_error
from dialogsql.interpreter.values.dialect import AUTO, Dialect

MAX_PARAMETERS = 2**16 - 1
TRY_POSTGRES = "This is PostgreSQL's SQL: add --dialect postgres."
_LONGEST_REMEMBERED = 10_000
Style = Literal["qmark", "dollar"] | None  # whether parameters are written ?, or $1


class Prepared(NamedTuple):
    statements: Sequence[nodes.Statement]
    parameter_count: int


def parse_text(
    source: Source,
    style: Style = None,
    dialect: Dialect = AUTO,
    quoted_identifier: bool = True,
    *,
    goes_on: bool = False,
) -> Sequence[nodes.Statement]:
    try:
        return parse(
            source,
            parameters=style,
            dialect=dialect.name,
            quoted_identifier=quoted_identifier,
            goes_on=goes_on,
        )
    except ParseError as cause:
        error = syntax_error(cause)
        if dialect is AUTO and source.looks_like_postgres and only_postgres_reads(source.text):
            error.hint = f"{error.hint} {TRY_POSTGRES}" if error.hint else TRY_POSTGRES
        raise error from None


def only_postgres_reads(text: str) -> bool:
    """Of a text that `auto` has refused: whether the `postgres` dialect would take all of it."""
    try:
        statements = parse(Source(text), dialect="postgres")
    except ParseError:
        return False
    return not any(isinstance(each, nodes.Unsupported) for each in statements)


def parse_repeated(
    source: Source, style: Style, dialect: Dialect, quoted_identifier: bool = True
) -> Prepared:
    """For a text that may well come again, as those of programs and of dynamic SQL do."""
    prepare = _prepare if len(source.text) > _LONGEST_REMEMBERED else _prepare_remembered
    return prepare(source.text, source.file, source.first_line, style, dialect, quoted_identifier)


def _prepare(
    text: str, file: str | None, line: int, style: Style, dialect: Dialect, quoted_identifier: bool
) -> Prepared:
    statements = parse_text(Source(text, file, line), style, dialect, quoted_identifier)
    if style is None:
        return Prepared(statements, 0)
    mark = "?" if style == "qmark" else "$"
    parts = (part for each in statements if mark in each.span.text for part in nodes.walk(each))
    parameters = [part for part in parts if isinstance(part, nodes.Parameter)]
    if style == "dollar":
        _check_numbered(statements, parameters)
    return Prepared(statements, max((each.index + 1 for each in parameters), default=0))


_prepare_remembered = lru_cache(maxsize=256)(_prepare)


def _check_numbered(
    statements: Sequence[nodes.Statement], parameters: Sequence[nodes.Parameter]
) -> None:
    for statement in statements:
        if isinstance(statement, nodes.Unsupported):  # its parameters cannot be counted
            raise at(statement.span, unsupported(statement.feature))
    for parameter in parameters:
        if not 0 <= parameter.index < MAX_PARAMETERS:
            hint = f"Parameters go from $1 to ${MAX_PARAMETERS}."
            message = f"there is no parameter {parameter.span.text}"
            raise compile_error(parameter, UNNUMBERED, message, "42P02", hint)
