"""Quoted names: taking the quotes off, and remembering that they were there.

Only a quoted name keeps its case in PostgreSQL.
"""

import re
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase

QUOTED = r'\[(?:[^\]]++|\]\])*+\]|"(?:[^"]++|"")*+"'
_PART = rf'\s*+({QUOTED}|[^.\[\]"]*+)\s*+(\.|\Z)'

_LONGEST_IN_POSTGRES = 63  # bytes
_TO_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)


class Quoted(str):
    """The text of a name that was written in quotes or brackets."""

    __slots__ = ()


class Exact(Quoted):
    """A name with capitals, in the `postgres` dialect, where `"Orders"` is not `orders`.

    Every layer compares names by their `lower()`, so this one keeps its case there too.
    """

    __slots__ = ()

    def lower(self) -> str:
        return self


def postgres_name(name: str) -> str:
    """The name as the `postgres` dialect keeps it: folded unless quoted, and cut to 63 bytes."""
    text = str(as_postgres_has_it(name))
    if len(text) > _LONGEST_IN_POSTGRES // 4:
        text = text.encode(errors="replace")[:_LONGEST_IN_POSTGRES].decode(errors="ignore")
    return text if text == text.lower() else Exact(text)


def joined_name(parts: Sequence[str], ending: str) -> str:
    """A name such as orders_id_seq. The table's and the columns' parts give way to the ending."""
    first, second = parts[0], "_".join(parts[1:])
    while len("_".join(filter(None, (first, second, ending))).encode()) > _LONGEST_IN_POSTGRES:
        first, second = (first[:-1], second) if len(first) > len(second) else (first, second[:-1])
    return postgres_name(Quoted("_".join(filter(None, (first, second, ending)))))


def as_postgres_has_it(name: str) -> str:
    return name if isinstance(name, Quoted) else name.translate(_TO_LOWER_CASE)


def unquoted(written: str) -> str:
    """`[a]]b]` is `a]b`. A name with no quotes stays as it is."""
    if not written.startswith(("[", '"')):
        return written
    return Quoted(written[1:-1].replace(written[-1] * 2, written[-1]))


def name_parts(text: str) -> list[str] | None:
    """The parts of a dotted name that arrives as a string. None if the text is no such name."""
    parts, position = [], 0
    while found := re.compile(_PART).match(text, position):
        parts.append(unquoted(found[1].rstrip()))
        if not found[2]:
            return parts
        position = found.end()
    return None
