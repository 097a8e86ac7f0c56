"""What an editor asks about half-typed text. Nothing here raises."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.grammar import automaton, driver, nodes, openings, scanner
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.keywords import RESERVED, RESERVED_BY_SQL_SERVER
from dialogsql.grammar.lexer import Lexer
from dialogsql.grammar.openings import Open
from dialogsql.grammar.parse_tables import END
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Source

__all__ = [
    "Open",
    "Piece",
    "completeness",
    "ends_with_semicolon",
    "needs_brackets",
    "open_quote",
    "split_finished",
    "tokens",
]

_PLAIN_NAME = re.compile(r"(?:[^\W\d]|#)[\w@#$]*")
_KINDS = {
    scanner.WORD: "name",
    scanner.LABEL: "name",
    scanner.QUOTED_NAME: "quoted_name",
    scanner.STRING: "string",
    scanner.NSTRING: "string",
    scanner.NUMBER: "number",
    scanner.VARIABLE: "variable",
    scanner.SYSTEM_VARIABLE: "variable",
    scanner.COMMENT: "comment",
    scanner.STRAY: "error",
}
_UNCLOSED_KINDS = {
    Open.COMMENT: "comment",
    Open.BRACKET: "quoted_name",
    Open.QUOTED_NAME: "quoted_name",
}


class Piece(NamedTuple):
    kind: str  # keyword, name, quoted_name, variable, string, number, comment, operator or error
    start: int
    end: int


def tokens(text: str) -> Iterator[Piece]:
    """The pieces to colour. A word that is not reserved is a keyword only where it acts as one."""
    keywords = {
        token.start for token, terminal, _ in Lexer(text).follow() if terminal != scanner.WORD
    }
    for token in scanner.scan(text, comments=True):
        if token.kind == scanner.WORD and (token.start in keywords or token.key in RESERVED):
            kind = "keyword"
        elif token.kind == scanner.UNCLOSED:
            kind = _UNCLOSED_KINDS.get(openings.open_quote(token), "string")
        else:
            kind = _KINDS.get(token.kind, "operator")
        yield Piece(kind, token.start, token.end)


def _last_token(text: str) -> Token | None:
    last = None
    for token in scanner.scan(text):
        last = token
    return last


def open_quote(text: str) -> Open | None:
    """The string, quoted name or comment in which the text ends, if any."""
    last = _last_token(text)
    return openings.open_quote(last) if last and last.kind == scanner.UNCLOSED else None


def ends_with_semicolon(text: str) -> bool:
    last = _last_token(text)
    return last is not None and last.key == ";"


def completeness(text: str) -> Open | None:
    """What the text leaves open. None means run it: it is complete, or has an error to report."""
    if quote := open_quote(text):
        return quote
    try:
        statements = driver.run(Source(text), Lexer(text))
    except ParseError:
        return None
    except driver.StuckError as stuck:
        opened = openings.innermost(stuck.stack)
        if stuck.token.kind != END:
            return None
        if opened is None:
            return Open.STATEMENT
        kinds = {"(": Open.PARENTHESIS, "END TRY": Open.TRY, "CASE": Open.STATEMENT}
        return kinds.get(opened[0], Open.BLOCK)
    return Open.ROUTINE if statements and _waits_for_go(statements[-1]) else None


def _waits_for_go(statement: nodes.Statement) -> bool:
    if not isinstance(statement, nodes.CreateProcedure | nodes.CreateTrigger):
        return False
    return not (len(statement.body) == 1 and isinstance(statement.body[0], nodes.Block))


def split_finished(text: str, dialect: str = "auto") -> int:
    """Where an unfinished last statement starts. The text's length if there is none."""
    if dialect == "postgres":
        from dialogsql.grammar.postgres.parser import finished_length

        return finished_length(text)
    try:
        driver.run(Source(text), Lexer(text))
    except ParseError:
        return len(text)
    except driver.StuckError as stuck:
        if stuck.token.kind not in (END, scanner.UNCLOSED):
            return len(text)
        # The lowest frames hold the list of finished statements, and perhaps a semicolon.
        for _, value, start, _ in reversed(list(automaton.frames(stuck.stack))):
            if not isinstance(value, list) and not (isinstance(value, Token) and value.key == ";"):
                return start
        return stuck.token.start
    return len(text)


def needs_brackets(name: str) -> bool:
    return not _PLAIN_NAME.fullmatch(name) or name.upper() in RESERVED_BY_SQL_SERVER
