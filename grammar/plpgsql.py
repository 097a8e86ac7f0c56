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
from dialogsql.grammar.parse_tables import END
from dialogsql.grammar.scanner import WORD, Token
from dialogsql.grammar.source import Source, Span

_BEFORE_A_STATEMENT = (";", "BEGIN", "THEN", "ELSE")
# T-SQL reserves these, and in a body they can only be names.
_ONLY_NAMES = frozenset(
    {"BACKUP", "BREAK", "BULK", "CHECKPOINT", "CLOSE", "DATABASE", "DENY", "EXEC", "KILL", "OFF"}
    | {"OPEN", "OPTION", "PIVOT", "PRINT", "PROC", "RESTORE", "REVERT", "SAVE", "SHUTDOWN"}
    | {"STATISTICS", "TOP", "TRAN", "TRANSACTION", "USE"}
)
_SHORTHANDS = {"ISNULL": ("IS", "NULL"), "NOTNULL": ("IS", "NOT", "NULL")}


def parse_body(source: Source) -> nodes.Steps:
    """Raises ParseError for the first fault, or for the first thing that is not supported."""
    lexer = _BodyLexer(source.text)
    if (first := lexer.tokens[1]).text.startswith("#"):
        raise _refusal(f"the option {first.text}", Span(source, first.start, first.end))
    try:
        body = cast(nodes.Steps, driver.run(source, lexer))
    except driver.StuckError as stuck:
        raise diagnosis.explain(source, stuck) from None
    refuse_unsupported(body)
    return body


def refuse_unsupported(body: nodes.Steps) -> None:
    for node in nodes.walk(body):
        if isinstance(node, nodes.Unsupported):
            raise _refusal(node.feature, node.span)


def _refusal(feature: str, span: Span) -> ParseError:
    return ParseError(f"{feature} is not supported", span, 40517, "0A000")


class _BodyLexer(Lexer):
    def _prepare(self, parameters: str | None) -> None:
        written = [*_scan(self.text), self.tokens[-1]]
        tokens = [Token(BODY, BODY, "", 0, 0)]
        for index, token in enumerate(written[:-1]):
            previous, following = tokens[-1].key, written[index + 1].key
            if _is_name(token, previous, following):
                token.key = WORD
            elif token.key in postgres_routines.KINDS:
                token.key = postgres_routines.terminal_of(written, index, "auto")
            elif token.text[:1] == "$" and token.text[1:].isdigit():
                token.kind = token.key = scanner.PARAMETER
            elif self._continues_string(tokens[-1], token):
                start = tokens.pop()
                text = start.text[:-1] + token.text[1:]
                token = Token(token.kind, token.key, text, start.start, token.end)
            tokens += _spelled_out(token, previous, following)
        self.tokens = list(with_into_last([*tokens, written[-1]]))

    def _continues_string(self, previous: Token, token: Token) -> bool:
        """Two quoted strings with a line break between them are one."""
        are_strings = previous.kind == token.kind == scanner.STRING
        return (
            are_strings and previous.text[-1] == token.text[0] == "'" and self._starts_line(token)
        )


def _is_name(token: Token, previous: str, following: str) -> bool:
    if previous == ".":
        return token.kind == WORD
    if token.key == "CURRENT":
        return following not in ("DIAGNOSTICS", "OF", "ROW")
    return token.key in _ONLY_NAMES


def _spelled_out(token: Token, previous: str, following: str) -> list[Token]:
    """The token, with what PostgreSQL lets a writer leave out."""
    if token.key in _SHORTHANDS and following != "(":
        return [Token(WORD, word, word, token.start, token.end) for word in _SHORTHANDS[token.key]]
    tokens = [token]
    if token.key == "PERFORM" and previous in _BEFORE_A_STATEMENT:
        tokens.append(Token(WORD, "SELECT", "", token.start, token.end))
    if tokens[-1].key == "SELECT" and following == "FROM":
        tokens.append(Token(WORD, "NULL", "", token.end, token.end))
    return tokens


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


def with_into_last(tokens: list[Token]) -> Iterator[Token]:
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
