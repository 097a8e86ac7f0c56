"""The way in to the grammar, whose errors become `SqlError` here."""

from collections.abc import Sequence
from typing import Literal

from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.parser import parse
from dialogsql.grammar.source import Source
from dialogsql.interpreter.places import syntax_error


def parse_text(
    source: Source, style: Literal["qmark", "dollar"] | None = None
) -> Sequence[nodes.Statement]:
    try:
        return parse(source, parameters=style)
    except ParseError as cause:
        raise syntax_error(cause) from None
