"""LIKE and regular expressions."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.builtins.functions.postgres import regexp_replace
from dialogsql.interpreter.compiler.postgres.overloads import function
from dialogsql.interpreter.values import regular_expressions
from dialogsql.interpreter.values.like import compiled_pattern
from dialogsql.interpreter.values.postgres.types import failure


def _like(text: str, pattern: str, *, ignore_case: bool, wanted: bool) -> bool:
    ends_in_escape = (len(pattern) - len(pattern.rstrip("\\"))) % 2
    written = pattern[:-1] + "_%" if ends_in_escape else pattern
    found = compiled_pattern(written, "\\", ignore_case=ignore_case, brackets=False).find(text)
    if ends_in_escape and found is not None:
        raise failure("22025", "LIKE pattern must not end with escape character")
    return (found is not None) == wanted


def _matches(text: str, pattern: str, flags: str, allowed: str = "gi") -> Iterator[Any]:
    if "g" in flags and "g" not in allowed:
        raise failure("22023", 'this function does not support the "global" option')
    if others := set(flags) - set(allowed):
        raise unsupported(f'the regular expression flag "{min(others)}"')
    return regular_expressions.matches(pattern, text, ignores_case="i" in flags)


def _is_found(text: str, pattern: str, flags: str = "", *, wanted: bool = True) -> bool:
    return (next(_matches(text, pattern, flags, "i"), None) is not None) == wanted


for _not in ("", "!"):
    for _star in ("", "*"):
        _operands = "(text|bpchar|name, text) bool"
        function(f"{_not}~~{_star}{_operands}")(
            partial(_like, ignore_case=bool(_star), wanted=not _not)
        )
        function(f"{_not}~{_star}{_operands}")(
            partial(_is_found, flags="i" * len(_star), wanted=not _not)
        )

function("regexp_like(text, text, text?) bool")(_is_found)
function("regexp_replace(text, text, text, text?) text")(regexp_replace)


@function("like_escape(text, text) text")
def like_escape(pattern: str, escape: str) -> str:
    """The same pattern, with a backslash as its escape."""
    if len(escape) > 1:
        raise failure(
            "22025", "invalid escape string", "Escape string must be empty or one character."
        )
    escaped = rf"(?s){re.escape(escape)}(.?)|\\" if escape else r"\\()"
    return re.sub(
        escaped, lambda found: "\\" + found[1] if found[0][0] == escape else "\\\\", pattern
    )


def _bytes_like(data: bytes, pattern: bytes, *, wanted: bool) -> bool:
    """Latin-1 has one character for each byte."""
    text, written = data.decode("latin-1"), pattern.decode("latin-1")
    return _like(text, written, ignore_case=False, wanted=wanted)


function("~~(bytea, bytea) bool")(partial(_bytes_like, wanted=True))
function("!~~(bytea, bytea) bool")(partial(_bytes_like, wanted=False))


@function("like_escape(bytea, bytea) bytea")
def bytes_like_escape(pattern: bytes, escape: bytes) -> bytes:
    return like_escape(pattern.decode("latin-1"), escape.decode("latin-1")).encode("latin-1")


def _groups(found: Any) -> tuple[str | None, ...]:
    return found.groups() or (found[0],)


@function("regexp_match(text, text, text?) text[]")
def regexp_match(text: str, pattern: str, flags: str = "") -> tuple[str | None, ...] | None:
    return next(map(_groups, _matches(text, pattern, flags, "i")), None)


@function("regexp_matches(text, text, text?) text[]", kind="rows")
def regexp_matches(text: str, pattern: str, flags: str = "") -> Iterator[tuple[str | None, ...]]:
    return islice(map(_groups, _matches(text, pattern, flags)), None if "g" in flags else 1)


@function("substring(text, text) text")
def substring(text: str, pattern: str) -> str | None:
    return (regexp_match(text, pattern) or [None])[0]


@function("regexp_split_to_array(text, text, text?) text[]")
@function("regexp_split_to_table(text, text, text?) text", kind="rows")
def regexp_split(text: str, pattern: str, flags: str = "") -> tuple[str, ...]:
    parts, end = [], 0
    for found in _matches(text, pattern, flags, "i"):
        if found.start() < len(text) and found.end() > end:
            parts.append(text[end : found.start()])
            end = found.end()
    return (*parts, text[end:])
