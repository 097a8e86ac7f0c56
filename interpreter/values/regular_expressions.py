"""PostgreSQL's regular expressions, respelled where they differ for Python's `re`."""

import re
import warnings
from functools import lru_cache

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import BOOLEAN, TEXT

# A set in brackets, an escape, or the end of the text, which in Python allows a line break.
_PIECE = re.compile(r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*+\]|\\.|\$", re.DOTALL)
_RESPELLED = {"$": r"\Z", r"\y": r"\b", r"\Y": r"\B", r"\m": r"\b(?=\w)", r"\M": r"\b(?<=\w)"}
_CLASSES = {
    "alpha": "a-zA-Z",
    "alnum": "a-zA-Z0-9",
    "digit": "0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "space": r"\s",
    "xdigit": "0-9a-fA-F",
}


@lru_cache(256)
def compiled(pattern: str, *, ignores_case: bool) -> re.Pattern[str]:
    flags = re.DOTALL | (re.IGNORECASE if ignores_case else 0)
    try:
        with warnings.catch_warnings(action="ignore"):  # about what sets may mean one day
            return re.compile(_PIECE.sub(_respelled, pattern), flags)
    except (re.error, OverflowError) as cause:
        message = f"invalid regular expression: {cause}"
        raise SqlError(UNNUMBERED, message, sqlstate="2201B") from None


def _respelled(piece: re.Match[str]) -> str:
    return _RESPELLED.get(piece[0]) or re.sub(r"\[:(\w+):\]", _members, piece[0])


def _members(named: re.Match[str]) -> str:
    if named[1] not in _CLASSES:
        raise unsupported(f"the character class {named[0]}")
    return _CLASSES[named[1]]


def match(symbol: str, text: Compiled, pattern: Compiled, rules: Rules) -> Compiled:
    def matches(value: str, wanted: str) -> bool:
        is_found = compiled(wanted, ignores_case=symbol.endswith("*")).search(value) is not None
        return is_found != symbol.startswith("!")

    return apply(matches, BOOLEAN, convert(text, TEXT, rules), convert(pattern, TEXT, rules))
