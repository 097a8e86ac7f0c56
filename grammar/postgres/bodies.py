"""Parses a body of PL/pgSQL. As in PostgreSQL, PERFORM is SELECT, and INTO may stand anywhere."""

from dataclasses import replace
from typing import cast

from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.keywords import BODY, RESERVED_BY_POSTGRES
from dialogsql.grammar.parse_tables import END
from dialogsql.grammar.plpgsql import refuse_unsupported, with_into_last
from dialogsql.grammar.postgres.lexer import PostgresLexer
from dialogsql.grammar.postgres.parser import run_driver
from dialogsql.grammar.postgres.scanner import scan
from dialogsql.grammar.scanner import WORD, Token
from dialogsql.grammar.source import Source, Span

_RESERVED = RESERVED_BY_POSTGRES | {"LOOP", "BEGIN", "DECLARE", "FOREACH", "WHILE", "STRICT"}
_BEFORE_A_STATEMENT = (";", "BEGIN", "THEN", "ELSE", "LOOP", "DECLARE", BODY, ">>")
_BEFORE_A_LABEL = ("<<", "EXIT", "CONTINUE", "LOOP", "END")
_OPTIONS = {
    "variable_conflict": ("error", "use_variable", "use_column"),
    "print_strict_params": ("on", "off"),
}


def parse_body(source: Source) -> nodes.Steps:
    """Raises ParseError for the first fault, or for the first thing that is not supported."""
    written = [*scan(source.text), Token(END, END, "", len(source.text), len(source.text))]
    options = {}
    while written[0].text == "#" and len(written) > 3:
        name, value = written[1].text.lower(), written[2].text.lower()
        if value not in _OPTIONS.get(name, ()):
            span = Span(source, written[0].start, written[2].end)
            raise ParseError(f'"{span.text}" is no option of PL/pgSQL', span)
        options[name] = value
        del written[:3]

    tokens = [Token(BODY, BODY, "", 0, 0)]
    labels = set()  # which may be reserved words, as the manual's `outer` is
    for index, token in enumerate(written):
        if tokens[-1].key == "<<":
            labels.add(token.key)
        if token.key in labels and token.key in _RESERVED:
            is_label = tokens[-1].key in _BEFORE_A_LABEL or written[index + 1].key == "."
            token.key = WORD if is_label else token.key
        starts_statement = tokens[-1].key in _BEFORE_A_STATEMENT
        if token.text == "<<" and starts_statement:
            token.kind = token.key = "<<"
        elif token.text == ">>" and tokens[-2:-1] and tokens[-2].key == "<<":
            token.kind = token.key = ">>"
        elif token.key == "STRICT" and tokens[-1].key != "INTO":
            token.kind = token.key  # an option of a function that the body creates
        tokens.append(token)
        if token.key == "PERFORM" and starts_statement and written[index + 1].key != ":=":
            tokens.append(Token(WORD, "SELECT", "", token.start, token.end))
    lexer = PostgresLexer(list(with_into_last(tokens)), _RESERVED)
    block = cast(nodes.Steps, run_driver(source, lexer))
    refuse_unsupported(block)
    return replace(block, variable_conflict=options.get("variable_conflict", "error"))
