"""JSON, handled as text.

Both servers give back a part of a document exactly as it was written, so a part is a slice of
the text. Only jsonb is rewritten, into PostgreSQL's one spelling of each value.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple, NoReturn

from dialogsql.engine.errors import Aborts, SqlError, limit_exceeded
from dialogsql.interpreter.values.failures import bounded, bounded_escape, bounded_join, excerpt
from dialogsql.interpreter.values.types import Value

DEEPEST_JSON = 128
MOST_PARTS = 5_000_000
_LONGEST_NUMBER = 1000
_SPACE = " \t\r\n"
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_BETWEEN_PARTS = re.compile(r"[ \t\r\n,:]*")


class Member(NamedTuple):
    """A part of an object or an array, and where its text lies in its parent's."""

    key: str | int
    text: str
    key_start: int
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def _number(text: str) -> Decimal:
    exponent = text.lower().partition("e")[2].lstrip("+-0")
    if len(text) > _LONGEST_NUMBER or len(exponent) > 3:
        raise limit_exceeded("the length of a JSON number", _LONGEST_NUMBER)
    return Decimal(text)


def _refuse(word: str) -> NoReturn:
    raise json.JSONDecodeError("Not a number", word, 0)


_DECODER = json.JSONDecoder(parse_int=_number, parse_float=_number, parse_constant=_refuse)


def load(text: str) -> Value:
    """The document as dicts and lists, with Decimal for every number."""
    if text.count(",") > MOST_PARTS and _STRING.sub("", text).count(",") > MOST_PARTS:
        raise limit_exceeded("the number of values in a JSON document", f"{MOST_PARTS:,}")
    if text.count("[") + text.count("{") > DEEPEST_JSON:
        brackets = re.findall(r'"(?:[^"\\]++|\\.)*+"?|([][{}])', text)
        depths = accumulate(1 if mark in "[{" else -1 for mark in brackets if mark)
        if max(depths, default=0) > DEEPEST_JSON:
            raise limit_exceeded("the nesting of JSON", DEEPEST_JSON, 13606)
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise malformed(text, f"{error.msg} (character {error.pos + 1}).") from None


def malformed(text: str, detail: str) -> SqlError:
    message = f"{excerpt(text)} is not valid JSON"
    return SqlError(13609, message, sqlstate="22P02", detail=detail, aborts=Aborts.TRANSACTION)


def checked(text: str) -> str:
    load(text)
    return text


def trimmed(text: str) -> str:
    return text.strip(_SPACE)


def members(text: str) -> Iterator[Member]:
    """The parts of valid, trimmed JSON. A scalar has none."""
    if text[0] not in "[{":
        return
    index = 0
    position = _skip(text, 1)
    while text[position] not in "]}":
        key: str | int = index
        key_start = position
        if text[0] == "{":
            key, position = _DECODER.raw_decode(text, position)
            position = _skip(text, position)
        end = _DECODER.raw_decode(text, position)[1]
        yield Member(key, text[position:end], key_start, position)
        index += 1
        position = _skip(text, end)


def _skip(text: str, position: int) -> int:
    match = _BETWEEN_PARTS.match(text, position)
    return match.end() if match else position


def quote(text: str) -> str:
    return bounded(f'"{bounded_escape(escape, text)}"')


def escape(text: str) -> str:
    return json.dumps(printable(text), ensure_ascii=False)[1:-1]


def printable(text: str) -> str:
    """Text without the half surrogates that a \\u escape can make."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def unquote(text: str) -> str | None:
    """A part as an SQL string: a JSON string loses its quotes, and null is NULL."""
    if text == "null":
        return None
    return printable(json.loads(text)) if text[0] == '"' else text


def normalised(text: str) -> str:
    """The text of a jsonb."""
    return dump_jsonb(load(text))


def without_trailing_zeros(jsonb: str) -> str:
    """The same text for documents that differ only as 1.50 does from 1.5."""
    string_or_fraction = r'("(?:[^"\\]++|\\.)*+")|\.\d+'
    return re.sub(
        string_or_fraction, lambda found: found[1] or found[0].rstrip("0").rstrip("."), jsonb
    )


def dump_jsonb(value: Value) -> str:
    match value:
        case dict():
            keys = sorted(value, key=lambda key: (len(key.encode("utf-8", "replace")), key))
            pairs = (f"{quote(key)}: {dump_jsonb(value[key])}" for key in keys)
            return bounded("{" + bounded_join(", ", pairs) + "}")
        case list():
            return bounded("[" + bounded_join(", ", map(dump_jsonb, value)) + "]")
        case str():
            return quote(value)
        case Decimal():
            return format(value if value else value.copy_abs(), "f")
    return json.dumps(value)
