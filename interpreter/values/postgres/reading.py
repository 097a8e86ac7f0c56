"""From text to a value of each simple type, and to the items of an array or a row."""

import re
from collections.abc import Callable
from functools import partial

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.values import json_text
from dialogsql.interpreter.values.postgres import intervals, moments, numbers
from dialogsql.interpreter.values.postgres.numbers import invalid
from dialogsql.interpreter.values.postgres.types import failure, shown, typname
from dialogsql.interpreter.values.types import Family, SqlType, Value

Reader = Callable[[str], Value]

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}
_ITEM = re.compile(r'\s*(?:"((?:[^"\\]|\\.)*+)"|((?:[^"\\{},]|\\.)++))\s*([,}])', re.DOTALL)
_FIELD = re.compile(r'((?:"(?:[^"\\]|\\.|"")*+"|[^"\\,)]|\\.)*+)([,)])', re.DOTALL)
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)


def reader(kind: SqlType) -> Reader:
    """For a type with no parts. Its length or precision is not applied."""
    if kind.defined is not None:
        return partial(_read_label, kind)
    match typname(kind):
        case "float4" | "float8" as name:
            return partial(numbers.read_float, is_single=name == "float4")
        case "name":
            return lambda text: text.encode(errors="replace")[:63].decode(errors="ignore")
        case "char":
            return lambda text: text[:1]
        case name if name in _READERS:
            return _READERS[name]
    if kind.family is Family.INTEGER:
        return partial(numbers.read_integer, kind=kind)
    if kind.is_temporal:
        return partial(moments.read_moment, kind=kind)
    if kind.family is Family.STRING:
        return str
    raise unsupported(f"reading a value of type {shown(kind)} from text")


def _read_label(kind: SqlType, text: str) -> str:
    assert kind.defined is not None
    if text not in kind.defined.labels():
        raise failure("22P02", f'invalid input value for enum {shown(kind)}: "{text}"')
    return text


def read_boolean(text: str) -> bool:
    """Any start of a word will do, if it is the start of only one."""
    written = text.strip().lower()
    found = {truth for word, truth in _TRUTHS.items() if word.startswith(written)}
    if len(found) != 1:
        raise invalid(text, "boolean")
    return found.pop()


def _read_uuid(text: str) -> str:
    inside = text[1:-1] if text.startswith("{") and text.endswith("}") else text
    if not re.fullmatch("(?:[0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}", inside):
        raise invalid(text, "uuid")
    digits = inside.replace("-", "").upper()
    return "-".join(
        digits[start:end] for start, end in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32))
    )


def read_hex(digits: str) -> bytes:
    try:
        return bytes.fromhex(digits)
    except ValueError:
        raise failure("22023", "invalid hexadecimal data") from None


def read_escaped(text: str) -> bytes:
    def byte(found: re.Match[bytes]) -> bytes:
        if not found[1]:
            raise invalid(text, "bytea")
        return b"\\" if found[1] == b"\\" else bytes([int(found[1], 8)])

    return re.sub(rb"\\(\\|[0-3][0-7][0-7]|)", byte, text.encode(errors="replace"))


def _read_bits(text: str) -> str:
    if found := re.fullmatch("[xX]([0-9a-fA-F]*)", text):
        return "".join(f"{int(digit, 16):04b}" for digit in found[1])
    if found := re.fullmatch("[bB]?([01]*)", text):
        return found[1]
    raise invalid(text, "bit")


def _read_jsonb(text: str) -> str:
    normalised = json_text.normalised(text)
    if re.search(r"(?<!\\)(?:\\\\)*\\u0000", normalised):
        raise failure("22P05", "unsupported Unicode escape sequence")
    return normalised


_READERS: dict[str, Reader] = {
    "bool": read_boolean,
    "bit": _read_bits,
    "uuid": _read_uuid,
    "bytea": lambda text: read_hex(text[2:]) if text.startswith("\\x") else read_escaped(text),
    "numeric": numbers.read_numeric,
    "interval": intervals.read_interval,
    "json": json_text.checked,
    "jsonb": _read_jsonb,
    "void": lambda text: "",
}


def _malformed(what: str, text: str) -> SqlError:
    return failure("22P02", f'malformed {what} literal: "{text[:200]}"')


def array_items(text: str) -> list[str | None]:
    written = text.strip()
    if re.match(r"\{\s*\{|\[[-\d:]+\]", written):
        raise unsupported("an array of more than one dimension, or with bounds of its own,")
    if re.fullmatch(r"\{\s*\}", written):
        return []
    items: list[str | None] = []
    position, closer = 1, "," if written.startswith("{") else ""
    while closer == "," and (found := _ITEM.match(written, position)):
        quoted, plain, closer = found.groups()
        item = plain.strip() if quoted is None else quoted
        if quoted is None and not item:
            raise _malformed("array", text)
        items.append(
            None if quoted is None and item.upper() == "NULL" else _ESCAPED.sub(r"\1", item)
        )
        position = found.end()
    if closer != "}" or position < len(written):
        raise _malformed("array", text)
    return items


def row_fields(text: str, count: int) -> list[str | None]:
    written = text.strip()
    fields: list[str | None] = []
    position, closer = 1, "," if written.startswith("(") else ""
    while closer == "," and (found := _FIELD.match(written, position)):
        field, closer = found.groups()
        fields.append(_unquoted(field) if field else None)
        position = found.end()
    if closer != ")" or position < len(written) or len(fields) != count:
        raise _malformed("record", text)
    return fields


def _unquoted(field: str) -> str:
    def piece(found: re.Match[str]) -> str:
        return found[1] or re.sub(r'(?s)\\(.)|"(")', r"\1\2", found[2])

    return re.sub(r'(?s)\\(.)|"((?:[^"\\]|\\.|"")*+)"', piece, field)
