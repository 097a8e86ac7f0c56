"""Keys: Python values that are equal, and sort, as SQL values of one type do.

Strings follow SQL_Latin1_General_CP1_CI_AS: case and trailing spaces do not count, accents do,
and punctuation sorts before digits and letters. Every comparison is built on these keys.
"""

import string
import unicodedata
from collections.abc import Callable

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.interpreter.values import datetimes, json_text
from dialogsql.interpreter.values.binary import guid_bytes
from dialogsql.interpreter.values.failures import type_error
from dialogsql.interpreter.values.inference import type_of
from dialogsql.interpreter.values.types import Collation, Family, SqlType, Value

Key = Callable[[Value], Value]

_IN_ORDER = string.punctuation + string.digits + string.ascii_lowercase
_WEIGHTS = str.maketrans(_IN_ORDER, "".join(sorted(_IN_ORDER)))


def ignores_case(string_type: SqlType) -> bool:
    return string_type.collation in (Collation.DEFAULT, Collation.CHOSEN_DEFAULT)


def fold_case(text: str) -> str:
    """Lower case that keeps every character in its place."""
    return text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ς", "σ")  # noqa: RUF001


def equality_key(value_type: SqlType) -> Key | None:
    """A hashable key, or None if each value is its own. The key of NULL is None."""
    match value_type.family:
        case Family.STRING if ignores_case(value_type):
            return _folded
        case Family.STRING if value_type.collation is not Collation.EXACT:
            return lambda text: text and text.rstrip(" ")
        case Family.BINARY if value_type.name != "bytea":
            return lambda data: data and data.rstrip(b"\0")
        case Family.JSON if value_type.name == "jsonb":
            return lambda text: text and json_text.without_trailing_zeros(text)
        case Family.JSON if value_type.is_postgres:
            message = "could not identify an equality or ordering operator for type json"
            raise SqlError(UNNUMBERED, message, sqlstate="42883", hint="Use jsonb, or cast to it.")
        case Family.ARRAY:
            return _array_key(value_type, equality_key)
        case Family.VARIANT:
            return _variant_key
        case Family.RECORD:
            return _record_key(value_type, equality_key)
        case Family.XML:
            message = "xml values cannot be compared, sorted or grouped"
            raise type_error(305, message, "Use .value(), or CAST to nvarchar(max).")
    return None


def sort_key(value_type: SqlType) -> Key | None:
    """An ordered key, or None if each value is its own. The key of NULL is None."""
    if value_type.family is Family.STRING and ignores_case(value_type):
        return _alphabetical
    if value_type.name == "uniqueidentifier":
        return _guid_order
    if value_type.family is Family.RECORD:
        return _record_key(value_type, sort_key)
    if value_type.family is Family.ARRAY:
        return _array_key(value_type, sort_key)
    if value_type.defined is not None:
        labels = value_type.defined.labels
        return lambda label: labels().get(label)
    if value_type.name == "jsonb":
        return lambda text: text and ((-1,) if text == "[]" else _jsonb_order(json_text.load(text)))
    return equality_key(value_type)


def _folded(text: str | None) -> str | None:
    if text is None:
        return None
    return text.rstrip(" ").lower() if text.isascii() else fold_case(text.rstrip(" "))


def _alphabetical(text: str | None) -> tuple[str, str] | None:
    """By the bare letters first; accents only break ties."""
    folded = letters = _folded(text)
    if folded is None or letters is None:
        return None
    if not folded.isascii():
        decomposed = unicodedata.normalize("NFD", folded)
        letters = "".join(each for each in decomposed if not unicodedata.combining(each))
    return letters.translate(_WEIGHTS), folded


def _guid_order(guid: str | None) -> bytes | None:
    """SQL Server compares the last group first."""
    if guid is None:
        return None
    data = guid_bytes(guid)
    return data[10:] + data[8:10] + data[6:8] + data[4:6] + data[:4]


def _variant_key(value: Value) -> tuple[int, Value] | None:
    """Values of different kinds are never equal, and sort by kind."""
    if value is None:
        return None
    held = type_of(value)
    if held.is_temporal:
        return 4, datetimes.as_utc(value)
    key = sort_key(held)
    rank = {Family.BINARY: 0, Family.STRING: 1, Family.FLOAT: 3}.get(held.family, 2)
    return rank, key(value) if key else value


def _jsonb_order(value: Value) -> tuple[Value, ...]:
    """By kind, then by size, then by the parts."""
    match value:
        case dict():
            return 5, len(value), [(key, _jsonb_order(each)) for key, each in value.items()]
        case list():
            return 4, len(value), list(map(_jsonb_order, value))
        case None:
            return (0,)
    return 3 if isinstance(value, bool) else 1 if isinstance(value, str) else 2, value


def _array_key(array_type: SqlType, key_of: Callable[[SqlType], Key | None]) -> Key:
    """Two NULL items are equal, and sort last."""
    assert array_type.element is not None
    key = key_of(array_type.element) or (lambda item: item)
    return lambda items: items and tuple((each is None, key(each)) for each in items)


def _record_key(record_type: SqlType, key_of: Callable[[SqlType], Key | None]) -> Key:
    """Two NULL fields are equal, and sort last."""
    keys = [key_of(field_type) for _, field_type in record_type.fields]

    def key(row: Value) -> Value:
        if row is None:
            return None
        fields = zip(keys, row, strict=False)
        return tuple((value is None, each(value) if each else value) for each, value in fields)

    return key
