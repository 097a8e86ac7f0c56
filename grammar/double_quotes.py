"""SET QUOTED_IDENTIFIER OFF, under which double quotes make a string and not a name.

It acts as a text is parsed, from where it stands to the end of the batch, whether or not it ever
runs. Inside a routine it does nothing: the routine keeps the setting that it was created with.
"""

from dialogsql.grammar.scanner import QUOTED_NAME, STRING, Token

_SETTINGS = ("QUOTED_IDENTIFIER", "ANSI_DEFAULTS")
_ROUTINES = frozenset({"PROC", "PROCEDURE", "FUNCTION", "TRIGGER"})


def read_as_strings(tokens: list[Token], *, quoted_identifier: bool) -> None:
    """Change each name in double quotes that the setting makes a string."""
    opening = [token.key for token in tokens[:4]]
    is_routine = opening[0] in ("CREATE", "ALTER") and not _ROUTINES.isdisjoint(opening)
    in_set = is_named = False
    for index, token in enumerate(tokens):
        if token.kind == QUOTED_NAME and token.text[0] == '"' and not quoted_identifier:
            token.kind = token.key = STRING
        elif token.key == "SET":
            is_of_database = index > 1 and tokens[index - 2].key == "DATABASE"
            in_set, is_named = not (is_routine or is_of_database), False
        elif token.key in _SETTINGS:
            is_named = in_set
        elif token.key in ("ON", "OFF") and is_named:
            quoted_identifier, is_named = token.key == "ON", False
