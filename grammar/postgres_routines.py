"""Tells PostgreSQL's CREATE FUNCTION and CREATE TRIGGER from T-SQL's.

The two open with the same words, and may differ only far later than the parser looks ahead. So the
lexer gives PostgreSQL's FUNCTION, PROCEDURE and TRIGGER terminals of their own.
"""

from dialogsql.grammar.scanner import QUOTED_NAME, STRING, UNCLOSED, WORD, Token

KINDS = frozenset({"FUNCTION", "PROCEDURE", "TRIGGER"})

_DEFINING = ("CREATE", "REPLACE", "ALTER")
_TIMINGS = ("BEFORE", "AFTER", "INSTEAD")
_ONLY_POSTGRES_RETURNS = ("TRIGGER", "VOID", "SETOF", "EVENT_TRIGGER")


def terminal_of(tokens: list[Token], index: int, dialect: str) -> str:
    """The terminal of the word at this index, which is one of `KINDS`."""
    key = tokens[index].key
    if index == 0 or tokens[index - 1].key not in _DEFINING:
        return key
    if dialect != "auto":
        is_postgres = dialect == "postgres"
    elif key == "TRIGGER":
        is_postgres = any(token.key in _TIMINGS for token in tokens[index + 2 : index + 3])
    else:
        is_postgres = _has_postgres_heading(tokens, index)
    return f"<postgres_{key.lower()}>" if is_postgres else key


def _has_postgres_heading(tokens: list[Token], index: int) -> bool:
    has_parameters = False
    for position in range(index + 1, len(tokens) - 1):
        before, token, following = tokens[position - 1 : position + 2]
        if token.key == "(" and not has_parameters:
            if following.kind in (WORD, QUOTED_NAME):  # T-SQL's are variables
                return True
            has_parameters = True
        elif token.key == "AS" and before.key not in ("EXEC", "EXECUTE"):
            return following.kind in (STRING, UNCLOSED)
        elif token.text.startswith("@") or token.key in (";", "BEGIN", "RETURN", "WITH"):
            return token.key == "WITH" and following.key == "TIME"
        elif token.key == "RETURNS":
            if following.key in _ONLY_POSTGRES_RETURNS:
                return True
        elif has_parameters and token.key in ("LANGUAGE", "OWNER", "RENAME", "SECURITY", "SET"):
            return True
    return False
