"""String functions. Positions count from 1, and searches compare as the string's type does."""

import re
from collections.abc import Callable

from dialogsql.engine.errors import SqlError
from dialogsql.grammar.builders.common import MAX_NAME_LENGTH
from dialogsql.grammar.quoting import name_parts
from dialogsql.interpreter.compiler.functions import SCALARS, STRING, call_with_nulls, scalar
from dialogsql.interpreter.values import binary
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, literal
from dialogsql.interpreter.values.conversions import as_string, convert
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.failures import bounded, check_length, invalid_argument
from dialogsql.interpreter.values.inference import common_type, varying
from dialogsql.interpreter.values.keys import fold_case, ignores_case
from dialogsql.interpreter.values.like import compiled_pattern
from dialogsql.interpreter.values.types import (
    BIGINT,
    INT,
    MAX,
    SYSNAME,
    TEXT,
    Family,
    SqlType,
    Value,
    char,
    nchar,
    nvarchar,
    varchar,
)

_QUOTES = ("[]", "()", "<>", "{}", "''", '""', "``")


def _same(text: SqlType, *others: SqlType) -> SqlType:
    return varying(text, text.length or 1)


def _grown(text: SqlType, *others: SqlType) -> SqlType:
    """The type of a result that may outgrow its first argument, and is cut at 8,000 bytes."""
    kind = common_type([text, *(other for other in others if other.family is text.family)])
    if text.length == MAX:
        return varying(kind, MAX)
    return varying(kind, 4000 if kind.is_unicode else 8000)


def _longest(result_type: SqlType) -> int | None:
    return None if result_type.length == MAX else result_type.length


def _sequence(value: Compiled, rules: Rules) -> Compiled:
    """For the functions that take bytes as well as characters."""
    return value if value.type.family is Family.BINARY else as_string(value, rules)


def _folder(*texts: Compiled) -> Callable[[str], str]:
    return fold_case if ignores_case(common_type(text.type for text in texts)) else str


def _negative_length(function: str) -> SqlError:
    return SqlError(537, f"{function} cannot take a negative length", sqlstate="22011")


@SCALARS.define("LEN", help="The number of characters, not counting trailing spaces.")
def len_(rules: Rules, text: Compiled) -> Compiled:
    text = _sequence(text, rules)
    if text.type.family is Family.BINARY:
        return apply(len, INT, text)
    return apply(lambda value: len(value.rstrip(" ")), INT, text)


@SCALARS.define("char_length", help="The same as length.")
@SCALARS.define("length", help="The number of characters, trailing spaces included.")
def length_(rules: Rules, text: Compiled) -> Compiled:
    return apply(len, INT, _sequence(text, rules))


@SCALARS.define("substr", help="The same as SUBSTRING.")
@SCALARS.define("SUBSTRING", help="Part of a string or of a binary value.")
def substring(
    rules: Rules, text: Compiled, start: Compiled, length: Compiled | None = None
) -> Compiled:
    def part(value: Value, first: int, count: int | None = None) -> Value:
        if count is not None and count < 0:
            raise _negative_length("SUBSTRING")
        return value[max(first - 1, 0) : None if count is None else max(first - 1 + count, 0)]

    text = _sequence(text, rules)
    bounds = [convert(each, BIGINT, rules) for each in (start, length) if each is not None]
    return apply(part, _same(text.type), text, *bounds)


@scalar("LEFT", STRING, BIGINT, returns=_same, help="The first characters.")
def left(text: str, count: int) -> str:
    if count < 0:
        raise _negative_length("LEFT")
    return text[:count]


@scalar("RIGHT", STRING, BIGINT, returns=_same, help="The last characters.")
def right(text: str, count: int) -> str:
    if count < 0:
        raise _negative_length("RIGHT")
    return text[max(len(text) - count, 0) :]


def _recased(text: str, change: Callable[[str], str]) -> str:
    """A character whose other case is longer, such as ß, stays as it is."""
    changed = change(text)
    if len(changed) == len(text):
        return changed
    return "".join(change(each) if len(change(each)) == 1 else each for each in text)


@scalar("UPPER", STRING, returns=_same, help="In upper case.")
def upper(text: str) -> str:
    return _recased(text, str.upper)


@scalar("LOWER", STRING, returns=_same, help="In lower case.")
def lower(text: str) -> str:
    return _recased(text, str.lower)


@scalar("LTRIM", STRING, returns=_same, help="Without leading spaces, or the given characters.")
def ltrim(text: str, characters: str = " ") -> str:
    return text.lstrip(characters)


@scalar("RTRIM", STRING, returns=_same, help="Without trailing spaces, or the given characters.")
def rtrim(text: str, characters: str = " ") -> str:
    return text.rstrip(characters)


@scalar("btrim", STRING, returns=_same, help="The same as TRIM.")
@scalar("TRIM", STRING, returns=_same, help="Without spaces, or the given characters, at each end.")
def trim(text: str, characters: str = " ") -> str:
    return text.strip(characters)


@scalar("REVERSE", STRING, returns=_same, help="The characters in reverse order.")
def reverse(text: str) -> str:
    return text[::-1]


@SCALARS.define("CHARINDEX", help="Where one string first occurs in another, or 0.")
def charindex(
    rules: Rules, sought: Compiled, text: Compiled, start: Compiled | None = None
) -> Compiled:
    if not sought.type.family is text.type.family is Family.BINARY:
        sought, text = as_string(sought, rules), as_string(text, rules)
    fold: Callable[[Value], Value] = _folder(sought, text)
    if text.type.family is Family.BINARY:
        fold = bytes

    def find(part: Value, whole: Value, first: int) -> int:
        return int(fold(whole).find(fold(part), max(first - 1, 0))) + 1 if part else 0

    return apply(find, INT, sought, text, convert(start or literal(1), BIGINT, rules))


@scalar("strpos", TEXT, returns=INT, help="Where the second string first occurs in the first.")
def strpos(text: str, sought: str) -> int:
    return text.find(sought) + 1


@SCALARS.define("PATINDEX", help="Where a LIKE pattern first matches, or 0.")
def patindex(rules: Rules, pattern: Compiled, text: Compiled) -> Compiled:
    pattern, text = as_string(pattern, rules), as_string(text, rules)
    ignore_case = ignores_case(common_type([pattern.type, text.type]))

    def find(wanted: str, whole: str) -> int:
        index = compiled_pattern(wanted, "", ignore_case=ignore_case, brackets=True).find(whole)
        return 0 if index is None else index + 1

    return apply(find, INT, pattern, text)


@SCALARS.define("REPLACE", help="With every occurrence of one string replaced by another.")
def replace(rules: Rules, text: Compiled, old: Compiled, new: Compiled) -> Compiled:
    operands = [as_string(each, rules) for each in (text, old, new)]
    result_type = _grown(*(each.type for each in operands))
    fold = _folder(*operands)

    def replaced(whole: str, sought: str, replacement: str) -> str:
        if not sought:
            return whole
        count = fold(whole).count(fold(sought))
        check_length(len(whole) + count * (len(replacement) - len(sought)))
        if whole.count(sought) == count:
            result = whole.replace(sought, replacement)
        else:
            result = re.sub(re.escape(sought), lambda _: replacement, whole, flags=re.IGNORECASE)
        return result[: _longest(result_type)]

    return apply(replaced, result_type, *operands)


@scalar("TRANSLATE", STRING, returns=_same, help="With each listed character swapped for another.")
def translate(text: str, characters: str, replacements: str) -> str:
    if len(characters) != len(replacements):
        raise invalid_argument(9828, "TRANSLATE needs as many replacements as characters")
    return text.translate(str.maketrans(characters[::-1], replacements[::-1]))


@SCALARS.define("STUFF", help="With some characters removed, and others put in their place.")
def stuff(
    rules: Rules, text: Compiled, start: Compiled, length: Compiled, new: Compiled
) -> Compiled:
    text = _sequence(text, rules)
    is_binary = text.type.family is Family.BINARY
    new = convert(new, varying(text.type, MAX), rules) if is_binary else as_string(new, rules)
    result_type = _grown(text.type, new.type)

    def stuffed(whole: Value, first: int | None, count: int | None, inserted: Value) -> Value:
        if whole is None or first is None or count is None:
            return None
        if count < 0 or not 1 <= first <= len(whole):
            return None
        result = whole[: first - 1] + (inserted or whole[:0]) + whole[first - 1 + count :]
        return bounded(result)[: _longest(result_type)]

    bounds = convert(start, BIGINT, rules), convert(length, BIGINT, rules)
    return call_with_nulls(stuffed, result_type, text, *bounds, new)


@SCALARS.define("REPLICATE", help="A string repeated; cut at 8,000 bytes unless it is (max).")
def replicate(rules: Rules, text: Compiled, count: Compiled) -> Compiled:
    text = as_string(text, rules)
    result_type = _grown(text.type)
    longest = _longest(result_type)

    def repeated(value: str, times: int) -> str | None:
        if times < 0:
            return None
        if longest is None:
            return repeat(value, times)
        return (value * min(times, longest))[:longest]

    return apply(repeated, result_type, text, convert(count, BIGINT, rules))


@scalar("repeat", TEXT, INT, returns=TEXT, help="A string repeated.")
def repeat(text: str, count: int) -> str:
    check_length(len(text) * count)
    return text * count


@scalar("SPACE", INT, returns=varchar(8000), help="That many spaces.")
def space(count: int) -> str | None:
    return None if count < 0 else " " * min(count, 8000)


def _padding(text: str, length: int, fill: str) -> str:
    missing = max(length - len(text), 0)
    return repeat(fill, missing // max(len(fill), 1) + 1)[:missing]


@scalar("lpad", TEXT, INT, TEXT, returns=TEXT, help="Filled on the left, or cut, to a length.")
def lpad(text: str, length: int, fill: str = " ") -> str:
    return _padding(text, length, fill) + text[: max(length, 0)]


@scalar("rpad", TEXT, INT, TEXT, returns=TEXT, help="Filled on the right, or cut, to a length.")
def rpad(text: str, length: int, fill: str = " ") -> str:
    return text[: max(length, 0)] + _padding(text, length, fill)


@scalar("split_part", TEXT, TEXT, INT, returns=TEXT, help="The nth field of a delimited string.")
def split_part(text: str, delimiter: str, position: int) -> str:
    if position == 0:
        raise invalid_argument(537, "the field position must not be zero")
    fields = text.split(delimiter) if delimiter else [text]
    return "" if abs(position) > len(fields) else fields[position - (position > 0)]


@SCALARS.define("CONCAT", help="The values as one string. NULL counts as empty.")
def concat(rules: Rules, value: Compiled, *more: Compiled) -> Compiled:
    return concat_ws(rules, literal(""), value, *more)


@SCALARS.define("CONCAT_WS", help="The values that are not NULL, with a separator between them.")
def concat_ws(rules: Rules, separator: Compiled, value: Compiled, *more: Compiled) -> Compiled:
    operands = [_as_joined(each, rules) for each in (separator, value, *more)]
    result_type = _grown(common_type(each.type for each in operands))

    def joined(between: str | None, *texts: str | None) -> str:
        present = [text for text in texts if text is not None]
        check_length(sum(map(len, present)) + len(between or "") * (len(present) - 1))
        return (between or "").join(present)[: _longest(result_type)]

    return call_with_nulls(joined, result_type, *operands)


def _as_joined(value: Compiled, rules: Rules) -> Compiled:
    """PostgreSQL's own types are joined as they are shown: true is t."""
    if value.type.family in (Family.BOOLEAN, Family.RECORD):
        return apply(displayer(value.type), TEXT, value)
    return as_string(value, rules)


@scalar("QUOTENAME", STRING, returns=nvarchar(258), help="A name in brackets, or in other quotes.")
def quotename(name: str, quote: str = "[") -> str | None:
    pair = next((pair for pair in _QUOTES if quote[:1] in pair), None)
    if pair is None or len(name) > MAX_NAME_LENGTH:
        return None
    return pair[0] + name.replace(pair[1], pair[1] * 2) + pair[1]


@scalar("PARSENAME", STRING, INT, returns=SYSNAME, help="A part of a dotted name, from the right.")
def parsename(name: str, part: int) -> str | None:
    parts = name_parts(name) or []
    found = parts[-part] if 1 <= part <= len(parts) <= 4 else None
    return str(found) if found and len(found) <= MAX_NAME_LENGTH else None


@scalar("ASCII", STRING, returns=INT, help="The Windows-1252 code of the first character.")
def ascii_(text: str) -> int | None:
    return binary.text_encoder(varchar(1), None)(text[0])[0] if text else None


@scalar("UNICODE", STRING, returns=INT, help="The code point of the first character.")
def unicode(text: str) -> int | None:
    return ord(text[0]) if text else None


@scalar("CHAR", INT, returns=char(1), help="The character with this Windows-1252 code.")
def char_(code: int) -> str | None:
    return binary.decode_varchar(bytes([code])) if 0 <= code <= 255 else None


@scalar("chr", INT, returns=TEXT, help="The same as NCHAR.")
@scalar("NCHAR", INT, returns=nchar(1), help="The character with this code point.")
def nchar_(code: int) -> str | None:
    if 0xD800 <= code <= 0xDFFF:
        return "\N{REPLACEMENT CHARACTER}"  # half a character cannot be written out
    return chr(code) if 0 <= code <= 0x10FFFF else None
