"""LIKE patterns.

The pieces between `%` signs have fixed lengths, so taking each one's earliest match is always
right. Matching therefore never backtracks, whatever the pattern.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from dialogsql.engine.broker.system_names import MANUAL_SPELLING_WARNING, canonical
from dialogsql.engine.errors import limit_exceeded
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import as_string
from dialogsql.interpreter.values.failures import excerpt, invalid_argument
from dialogsql.interpreter.values.inference import common_type
from dialogsql.interpreter.values.keys import ignores_case
from dialogsql.interpreter.values.types import BOOLEAN, Collation

LONGEST_PATTERN = 8000
_NOTHING = "(?!)"


class Pattern:
    def __init__(self, text: str, escape: str, *, ignore_case: bool, brackets: bool) -> None:
        if len(text) > LONGEST_PATTERN:
            raise limit_exceeded("the length of a pattern", LONGEST_PATTERN, 8152)
        pieces: list[list[str]] = [[]]
        for atom in _atoms(text, escape, brackets):
            if atom is None:
                pieces.append([])
            else:
                pieces[-1].append(atom)
        flags = re.DOTALL | (re.IGNORECASE if ignore_case else 0)
        self._pieces = [re.compile("".join(piece), flags) for piece in pieces]
        self._last_length = len(pieces[-1])

    def find(self, text: str) -> int | None:
        """If the text matches, the index at which the part after a leading `%` does."""
        first, last = self._pieces[0], self._pieces[-1]
        if len(self._pieces) == 1:
            return 0 if first.fullmatch(text) else None
        match = first.match(text)
        starts = []
        for piece in self._pieces[1:-1]:
            match = match and piece.search(text, match.end())
            if match and piece.pattern:
                starts.append(match.start())
        tail = len(text) - self._last_length
        if not match or match.end() > tail or not last.fullmatch(text, tail):
            return None
        if first.pattern:
            return 0
        return starts[0] if starts else tail if last.pattern else 0


def _atoms(text: str, escape: str, brackets: bool) -> Iterator[str | None]:
    """A regular expression for each character to match, and None for each `%`."""
    position = 0
    while position < len(text):
        mark = text[position]
        position += 1
        if mark == escape:
            yield re.escape(text[position]) if position < len(text) else _NOTHING
            position += 1
        elif mark == "[" and brackets:
            end = text.find("]", position)
            yield _NOTHING if end < 0 else _character_class(text[position:end], escape)
            position = len(text) if end < 0 else end + 1
        elif mark == "%":
            yield None
        else:
            yield "." if mark == "_" else re.escape(mark)


def _character_class(inside: str, escape: str) -> str:
    negated = inside.startswith("^")
    if escape:
        inside = re.sub(re.escape(escape) + "(.)", r"\1", inside)
    ranges = "".join(
        f"{re.escape(low)}-{re.escape(high or low)}"
        for low, high in re.findall(r"(?s)(.)(?:-(.))?", inside[negated:])
        if low <= (high or low)
    )
    if not ranges:
        return "." if negated else _NOTHING
    return f"[{'^' * negated}{ranges}]"


compiled_pattern = lru_cache(maxsize=256)(Pattern)


def like(
    text: Compiled,
    pattern: Compiled,
    escape: Compiled | None,
    rules: Rules,
    *,
    ignore_case: bool = False,
) -> Compiled:
    """A `text` value follows PostgreSQL: case counts, backslash escapes, brackets are plain."""
    operands = [as_string(each, rules) for each in (text, pattern, escape) if each is not None]
    string_type = common_type(each.type for each in operands[:2])
    as_postgres = string_type.collation is Collation.EXACT or ignore_case
    ignore_case = ignore_case or ignores_case(string_type)
    trims = not (as_postgres or string_type.is_unicode)

    def matches(value: str, wanted: str, mark: str | None = None) -> bool:
        if mark is None:
            mark = "\\" if as_postgres else ""
        elif len(mark) != 1:
            raise invalid_argument(506, f"ESCAPE takes one character, not {excerpt(mark)}")
        find = compiled_pattern(
            wanted, mark, ignore_case=ignore_case, brackets=not as_postgres
        ).find
        return find(value) is not None or (trims and find(value.rstrip(" ")) is not None)

    def matches_either_spelling(value: str, wanted: str, mark: str | None = None) -> bool:
        if matches(value, wanted, mark):
            return True
        if "//" in wanted and wanted[:5] != value[:5]:
            real_value, real_pattern = canonical(value), canonical(wanted)
            if real_pattern[:5] == "http:" and matches(real_value, real_pattern, mark):
                rules.warn(MANUAL_SPELLING_WARNING)
                return not rules.strict
        return False

    return apply(matches_either_spelling, BOOLEAN, *operands)
