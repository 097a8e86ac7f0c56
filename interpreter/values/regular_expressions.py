"""PostgreSQL's regular expressions, on the `regex` package, which unlike `re` can time out."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from dialogsql.engine.errors import UNNUMBERED, SqlError, limit_exceeded
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import BOOLEAN, TEXT

if TYPE_CHECKING:
    import regex

MOST_SECONDS = 5
_LONGEST_PATTERN = 8000
_MOST_REPEATS = 255  # as in PostgreSQL
_MOST_COPIES = 1000  # of groups, which `regex` writes out for each repeat that is required
# A set in brackets, an escape, or the end of the text, which in Python allows a line break.
_PIECE = re.compile(r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*+\]|\\.|\$", re.DOTALL)
_RESPELLED = {"$": r"\Z", r"\y": r"\b", r"\Y": r"\B"}


@lru_cache(256)
def _compiled(pattern: str, ignores_case: bool) -> "regex.Pattern[str]":
    import regex

    _check_size(pattern)
    respelled = _PIECE.sub(lambda piece: _RESPELLED.get(piece[0], piece[0]), pattern)
    try:
        return regex.compile(respelled, regex.DOTALL | (regex.IGNORECASE if ignores_case else 0))
    except (regex.error, OverflowError, ValueError, RecursionError) as cause:
        raise _invalid(str(cause)) from None


def _check_size(pattern: str) -> None:
    if len(pattern) > _LONGEST_PATTERN:
        raise limit_exceeded("the length of a pattern", _LONGEST_PATTERN, 8152)
    repeats = re.findall(r"(\)?)\{0*(\d{1,4})", _PIECE.sub("x", pattern))
    if any(int(count) > _MOST_REPEATS for _, count in repeats):
        raise _invalid(f"a count of repeats is above {_MOST_REPEATS}")
    if math.prod(int(count) or 1 for group, count in repeats if group) > _MOST_COPIES:
        raise _invalid("its groups repeat too often")


def _invalid(cause: str) -> SqlError:
    return SqlError(UNNUMBERED, f"invalid regular expression: {cause}", sqlstate="2201B")


def matches(pattern: str, text: str, *, ignores_case: bool) -> Iterator["regex.Match[str]"]:
    try:
        yield from _compiled(pattern, ignores_case).finditer(text, timeout=MOST_SECONDS)
    except TimeoutError:
        what = "the time for one regular expression"
        raise limit_exceeded(what, f"{MOST_SECONDS} seconds") from None


def match(symbol: str, text: Compiled, pattern: Compiled, rules: Rules) -> Compiled:
    def test(value: str, wanted: str) -> bool:
        is_found = any(matches(wanted, value, ignores_case=symbol.endswith("*")))
        return is_found != symbol.startswith("!")

    return apply(test, BOOLEAN, convert(text, TEXT, rules), convert(pattern, TEXT, rules))
