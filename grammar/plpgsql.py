"""Parses the body of a PL/pgSQL function, with the same tables and driver as any other text.

Only the tokens differ. As in PostgreSQL itself, PERFORM is read as SELECT, and INTO is taken out of
its statement wherever it stands. Brackets are subscripts, not quotes.
"""

from collections.abc import Iterator
from typing import cast

from dialogsql.grammar import diagnosis, driver, nodes, postgres_routines, scanner
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.keywords import BODY
from dialogsql.grammar.lexer import Lexer
from dialogsql.grammar.scanner import WORD, Token
from dialogsql.grammar.source import Source
from dialogsql.grammar.tables import END

_BEFORE_A_STATEMENT = (";", "BEGIN", "THEN", "ELSE")
# T-SQL reserves these, and in a body they can only be names.
_ONLY_NAMES = frozenset(
    {"BACKUP", "BREAK", "BULK", "DATABASE", "DENY", "KILL", "OFF", "OPTION", "PRINT", "PROC"}
    | {"RESTORE", "SAVE", "STATISTICS", "TOP", "TRAN", "TRANSACTION", "USE"}
)


def parse_body(source: Source) -> nodes.Steps:
    """Raises ParseError for the first fault, or for the first thing that is not supported."""
    try:
        body = cast(nodes.Steps, driver.run(source, _BodyLexer(source.text)))
    except driver.StuckError as stuck:
        raise diagnosis.explain(source, stuck) from None
    for node in nodes.walk(body):
        if isinstance(node, nodes.Unsupported):
            raise ParseError(f"{node.feature} is not supported", node.span, 40517, "0A000")
    return body


class _BodyLexer(Lexer):
    def _prepare(self, parameters: str | None) -> None:
        written = [*_scan(self.text), self.tokens[-1]]
        tokens = [Token(BODY, BODY, "", 0, 0)]
        for index, token in enumerate(written):
            previous = tokens[-1].key
            if token.key in _ONLY_NAMES or (previous == "." and token.kind == WORD):
                token.key = WORD
            elif token.key in postgres_routines.KINDS:
                token.key = postgres_routines.terminal_of(written, index)
            elif token.text[:1] == "$" and token.text[1:].isdigit():
                token.kind = token.key = scanner.PARAMETER
            tokens.append(token)
            if token.key == "PERFORM" and previous in _BEFORE_A_STATEMENT:
                tokens.append(Token(WORD, "SELECT", "", token.start, token.end))
        self.tokens = list(_with_into_last(tokens))


def _scan(text: str, offset: int = 0) -> Iterator[Token]:
    while True:
        for token in scanner.scan(text[offset:]):
            start = token.start + offset
            if token.text[0] in "[]":
                yield Token(token.text[0], token.text[0], token.text[0], start, start + 1)
                offset = start + 1
                break
            yield Token(token.kind, token.key, token.text, start, token.end + offset)
        else:
            return


def _with_into_last(tokens: list[Token]) -> Iterator[Token]:
    into: list[Token] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        if token.key == "INTO" and not into and tokens[index - 1].key not in ("INSERT", "MERGE"):
            token.kind = token.key = "<into_variables>"
            into = tokens[index : _end_of_targets(tokens, index)]
            index += len(into)
            continue
        if token.key in (";", END):
            yield from into
            into = []
        yield token
        index += 1


def _end_of_targets(tokens: list[Token], into: int) -> int:
    position = into + (2 if tokens[into + 1].key == "STRICT" else 1)
    while tokens[position].kind in (WORD, scanner.QUOTED_NAME):
        if tokens[position + 1].key not in (",", "."):
            return position + 1
        position += 2
    return position
