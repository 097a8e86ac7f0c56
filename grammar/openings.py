"""What a text has opened and not closed, read from its last token or from the parser's stack."""

from enum import StrEnum

from dialogsql.grammar import automaton
from dialogsql.grammar.automaton import Stack
from dialogsql.grammar.scanner import Token

_NOT_A_BLOCK = frozenset({"CONVERSATION", "DIALOG", "TRAN", "TRANSACTION", "WORK"})


class Open(StrEnum):
    """What keeps a text from being complete. The single characters are those of psql's prompt."""

    STRING = "'"
    QUOTED_NAME = '"'
    BRACKET = "["
    DOLLAR = "$"
    COMMENT = "*"
    PARENTHESIS = "("
    BLOCK = "block"
    TRY = "try"
    STATEMENT = "statement"
    ROUTINE = "routine"


def open_quote(unclosed: Token) -> Open:
    opener = unclosed.text.lstrip("NnEeUu&")[0]
    return Open.COMMENT if opener == "/" else Open(opener)


def innermost(stack: Stack) -> tuple[str, Token] | None:
    """The innermost open `(`, CASE, BEGIN, BEGIN TRY or BEGIN CATCH, or END TRY with no CATCH."""
    closed = 0
    following: Token | None = None
    for _, token, _, _ in automaton.frames(stack):
        if not isinstance(token, Token):
            following = None
            continue
        second = following.key if following else ""
        following = token
        if second in _NOT_A_BLOCK and token.key in ("BEGIN", "END"):
            continue
        if token.key == "END" and second == "TRY" and closed == 0:
            return "END TRY", token
        if token.key in (")", "END"):
            # END CATCH closes both halves, so the END TRY between them is not counted.
            closed += {"CATCH": 2, "TRY": 0}.get(second, 1) if token.key == "END" else 1
        elif token.key in ("(", "BEGIN", "CASE"):
            if closed == 0:
                is_half = token.key == "BEGIN" and second in ("TRY", "CATCH")
                return (f"BEGIN {second}" if is_half else token.key), token
            closed -= 1
    return None
