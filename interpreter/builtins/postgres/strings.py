"""Operators and functions on text."""

import re
from collections.abc import Sequence
from itertools import count

from dialogsql.interpreter.catalog.postgres_names import quote_ident
from dialogsql.interpreter.compiler.postgres.overloads import function
from dialogsql.interpreter.values.failures import bounded, check_length
from dialogsql.interpreter.values.postgres.casts import as_text, cast_to_text
from dialogsql.interpreter.values.postgres.types import failure
from dialogsql.interpreter.values.types import Value

Texts = Sequence[str | None] | None

_FORMAT_SPECIFIER = re.compile(r"%(?:(\d{1,9})\$)?(-*)(\d{0,9}|\*)(.?)", re.DOTALL)


@function("||(text, text) text", "||(bytea, bytea) bytea")
@function("||(anynonarray, text) text", "||(text, anynonarray) text", prepare=cast_to_text)
def concatenate(one: Value, other: Value) -> Value:
    check_length(len(one) + len(other))
    return one + other


def _each_letter(text: str, changed: str, change: Value) -> str:
    """A letter whose other case takes two letters stays as it is."""
    if len(changed) == len(text):
        return changed
    return "".join(other if len(other := change(each)) == 1 else each for each in text)


function("lower(text) text")(lambda text: _each_letter(text, str.lower(text), str.lower))
function("upper(text) text")(lambda text: _each_letter(text, text.upper(), str.upper))
function("initcap(text) text")(lambda text: re.sub(r"[^\W_]+", lambda w: w[0].capitalize(), text))
function("length char_length character_length(text) int4", "length octet_length(bytea) int4")(len)
function("length char_length character_length(bpchar) int4")(lambda text: len(text.rstrip(" ")))
function("octet_length(text|bpchar) int4")(lambda text: len(text.encode(errors="replace")))
function("bit_length(text) int4")(lambda text: 8 * len(text.encode(errors="replace")))
function("left(text, int4) text")(lambda text, kept: text[:kept])
function("right(text, int4) text")(lambda text, kept: text[-kept:] if kept else "")
function("strpos(text, text) int4")(lambda text, sought: text.find(sought) + 1)
function("position(text|bytea, same) int4")(lambda sought, text: text.find(sought) + 1)
function("btrim(text, text?) text")(lambda text, marks=" ": text.strip(marks))
function("ltrim(text, text?) text")(lambda text, marks=" ": text.lstrip(marks))
function("rtrim(text, text?) text")(lambda text, marks=" ": text.rstrip(marks))
function("reverse(text) text")(lambda text: text[::-1])
function("starts_with ^@(text, text) bool")(str.startswith)
function("ascii(text) int4")(lambda text: ord(text[0]) if text else 0)
function("quote_ident(text) text")(quote_ident)


@function(
    "substr substring(text|bytea, int4) same", "substr substring(text|bytea, int4, int4) same"
)
def substring(text: Value, start: int, length: int = 2**32) -> Value:
    if length < 0:
        raise failure("22011", "negative substring length not allowed")
    return text[max(start - 1, 0) : max(start - 1 + length, 0)]


@function("overlay(text, text, int4) text", "overlay(text, text, int4, int4) text")
def overlay(text: str, placed: str, start: int, length: int | None = None) -> str:
    rest = substring(text, start + (len(placed) if length is None else length))
    return bounded(f"{substring(text, 1, start - 1)}{placed}{rest}")


def _padding(text: str, length: int, fill: str) -> str:
    check_length(length)
    missing = max(length - len(text), 0)
    return (fill * (missing // len(fill) + 1))[:missing] if fill else ""


function("lpad(text, int4, text?) text")(
    lambda text, length, fill=" ": _padding(text, length, fill) + text[: max(length, 0)]
)
function("rpad(text, int4, text?) text")(
    lambda text, length, fill=" ": text[: max(length, 0)] + _padding(text, length, fill)
)


@function("repeat(text, int4) text")
def repeat(text: str, times: int) -> str:
    check_length(len(text) * times)
    return text * times


@function("replace(text, text, text) text")
def replace(text: str, old: str, new: str) -> str:
    if not old:
        return text
    check_length(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


@function("translate(text, text, text) text")
def translate(text: str, old: str, new: str) -> str:
    return text.translate(
        {ord(each): new[at : at + 1] for at, each in reversed(list(enumerate(old)))}
    )


@function("split_part(text, text, int4) text")
def split_part(text: str, separator: str, position: int) -> str:
    if position == 0:
        raise failure("22023", "field position must not be zero")
    parts = text.split(separator) if separator else [text]
    return "" if abs(position) > len(parts) else parts[position - (position > 0)]


@function("chr(int4) text")
def chr_(code: int) -> str:
    if code < 0:
        raise failure("22023", "character number must be positive")
    if not 0 < code < 0x110000 or 0xD800 <= code < 0xE000:
        raise failure("54000", f"there is no character with the number {code}")
    return chr(code)


@function("concat_ws(text, any...) text", takes_nulls=True, prepare=as_text)
def concat_ws(separator: str | None, texts: Texts) -> str | None:
    if separator is None or texts is None:
        return None
    present = [each for each in texts if each is not None]
    check_length(sum(map(len, present)) + len(separator) * len(present))
    return separator.join(present)


function("concat(any...) text", takes_nulls=True, prepare=as_text)(
    lambda texts: concat_ws("", texts)
)
function("num_nulls(any...) int4")(lambda values: sum(each is None for each in values))
function("num_nonnulls(any...) int4")(lambda values: sum(each is not None for each in values))


@function("quote_nullable(text) text", takes_nulls=True)
@function("quote_nullable(anyelement) text", takes_nulls=True, prepare=cast_to_text)
@function("quote_literal(text) text")
@function("quote_literal(anyelement) text", prepare=cast_to_text)
def quote_literal(text: str | None) -> str:
    if text is None:
        return "NULL"
    quoted = "'" + text.replace("'", "''").replace("\\", "\\\\") + "'"
    return bounded("E" + quoted if "\\" in text else quoted)


@function("format(text) text", "format(text, any...) text", takes_nulls=True, prepare=as_text)
def format_(template: str | None, texts: Texts = ()) -> str | None:
    if template is None:
        return None
    arguments, positions, length = texts or (), count(), 0

    def take() -> str | None:
        if (position := next(positions)) >= len(arguments):
            raise failure("22023", "too few arguments for format()")
        return arguments[position]

    def fill(found: re.Match[str]) -> str:
        nonlocal positions, length
        position, to_left, written_width, letter = found.groups()
        if found[0] == "%%":
            return "%"
        if letter not in ("s", "I", "L") or (position and not int(position)):
            hint = 'For a single "%" use "%%".'
            raise failure("22023", f'unrecognized format() type specifier "{found[0]}"', hint)
        written_width = take() if written_width == "*" else written_width
        width = int(written_width or "") if re.fullmatch(r"-?\d{1,9}", written_width or "") else 0
        positions = count(int(position) - 1) if position else positions
        text = take()
        if letter == "I" and text is None:
            raise failure("22004", "null values cannot be formatted as an SQL identifier")
        if letter == "L":
            text = quote_literal(text)
        text = quote_ident(text or "") if letter == "I" else text or ""
        check_length(length := length + max(len(text), abs(width)))
        return text.ljust(abs(width)) if to_left or width < 0 else text.rjust(width)

    return _FORMAT_SPECIFIER.sub(fill, template)
