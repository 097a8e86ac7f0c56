"""In the `postgres` dialect each type travels as itself: arrays, enums and rows too."""

import struct
from collections.abc import Callable, Sequence
from datetime import datetime

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.values.postgres import types as table
from dialogsql.interpreter.values.postgres.intervals import Interval, parts_of
from dialogsql.interpreter.values.postgres.moments import Infinite, infinity
from dialogsql.interpreter.values.postgres.numbers import single
from dialogsql.interpreter.values.types import TEXT, Family, SqlType, Value
from dialogsql.wire.postgres import binary_forms as forms
from dialogsql.wire.postgres.requests import Fields
from dialogsql.wire.postgres.wire_types import WireType, wire_type

_INFINITIES = {False: struct.pack("!q", 2**63 - 1), True: struct.pack("!q", -(2**63))}


def _with_infinities(form: forms.Form, *, is_zoned: bool) -> forms.Form:
    def write(moment: datetime) -> bytes:
        return _INFINITIES[moment.year == 1] if isinstance(moment, Infinite) else form.write(moment)

    def read(data: bytes) -> Value:
        if data in _INFINITIES.values():
            return infinity(is_negative=data == _INFINITIES[True], is_zoned=is_zoned)
        return form.read(data)

    return forms.Form(write, read, form.size)


def _write_bits(bits: str) -> bytes:
    size = -(-len(bits) // 8)
    return struct.pack("!i", len(bits)) + int("0" + bits.ljust(8 * size, "0"), 2).to_bytes(size)


def _read_bits(data: bytes) -> str:
    (length,) = struct.unpack("!I", data[:4])
    if -(-length // 8) != len(data) - 4:
        raise ValueError
    return "".join(f"{byte:08b}" for byte in data[4:])[:length]


_REAL = forms.packed("f")
_FORMS = {
    "bit": forms.Form(_write_bits, _read_bits),
    "float4": _REAL._replace(read=lambda data: single(_REAL.read(data))),
    "interval": forms.Form(
        lambda length: struct.pack("!qii", *reversed(parts_of(length))),
        lambda data: Interval(*reversed(struct.unpack("!qii", data))),
        16,
    ),
    "timestamp": _with_infinities(forms.TIMESTAMP, is_zoned=False),
    "timestamptz": _with_infinities(forms.TIMESTAMPTZ, is_zoned=True),
    **dict.fromkeys(("oid", *table.OBJECT_IDENTIFIERS), forms.packed("I")),
}


def exact_type(sql_type: SqlType) -> WireType:
    """A domain travels as its base, and one of T-SQL's types as PostgreSQL's nearest."""
    if sql_type.family is Family.VARIANT:
        return wire_type(sql_type)
    kind = TEXT if table.is_unknown(sql_type) else table.bare(sql_type)
    if kind.element is not None:
        element = exact_type(kind.element)
        if sql_type.element and sql_type.element.domain:  # such an array has a type of its own
            kind = table.array_of(sql_type.element)
            element = element._replace(oid=table.oid_of(sql_type.element))
        form = _array_form(element)
    elif kind.family is Family.RECORD:
        form = _row_form([exact_type(each) for _, each in kind.fields])
    else:
        form = _FORMS.get(table.typname(kind)) or wire_type(kind).form
    return WireType(table.oid_of(kind), kind, form, table.modifier_of(sql_type), is_exact=True)


def _sized(sent_as: WireType, value: Value) -> bytes:
    if value is None:
        return struct.pack("!i", -1)
    data = sent_as.form.write(str(value) if sent_as.form is forms.TEXT else value)
    return struct.pack("!i", len(data)) + data


def _read_sized(sent_as: WireType, fields: Fields) -> Value:
    return None if (data := fields.value()) is None else sent_as.form.read(data)


def _array_form(element: WireType) -> forms.Form:
    def write(items: Sequence[Value]) -> bytes:
        head = struct.pack("!iiI", bool(items), None in items, element.oid)
        bounds = struct.pack("!ii", len(items), table.first_index(items)) if items else b""
        return head + bounds + b"".join(_sized(element, each) for each in items)

    def read(data: bytes) -> Value:
        fields = Fields(data)
        dimensions, _, _ = fields.int32(), fields.int32(), fields.uint32()
        count, first = (fields.int32(), fields.int32()) if dimensions else (0, 1)
        if dimensions > 1 or (count and first != 1):
            raise unsupported("an array of more than one dimension, or with bounds of its own,")
        items = tuple([_read_sized(element, fields) for _ in range(count)])
        fields.end()
        return items

    return forms.Form(write, read)


def _row_form(parts: Sequence[WireType]) -> forms.Form:
    def write(row: Sequence[Value]) -> bytes:
        pairs = zip(parts, row, strict=False)
        written = (struct.pack("!I", part.oid) + _sized(part, each) for part, each in pairs)
        return struct.pack("!i", len(parts)) + b"".join(written)

    def read(data: bytes) -> Value:
        fields, row = Fields(data), []
        if fields.int32() != len(parts):
            raise ValueError
        for part in parts:
            fields.uint32()
            row.append(_read_sized(part, fields))
        fields.end()
        return tuple(row)

    return forms.Form(write, read)


def exact_declared_type(oid: int, session: Connection) -> WireType | None:
    """None if the client leaves it to the server."""
    if oid in (0, table.BUILT_INS["unknown"].oid):
        return None
    if (found := session.type_numbered(oid)) is None:
        raise unsupported(f"a parameter of the type with OID {oid}", "Send it as text.")
    return exact_type(found)._replace(oid=oid)


def checked(value: Value, kind: SqlType, session: Connection) -> Value:
    """Whatever came as text, also inside a binary array or row, is read as a literal is."""
    if isinstance(value, str):
        if "\0" in value:
            raise table.failure("22021", 'invalid byte sequence for encoding "UTF8": 0x00')
        return session.value_from_text(value, kind)
    if not isinstance(value, tuple):
        return value
    kinds = [kind.element] * len(value) if kind.element else [each for _, each in kind.fields]
    return tuple([checked(*pair, session) for pair in zip(value, kinds, strict=True)])


def types_of(session: Connection) -> Callable[[SqlType], WireType]:
    return exact_type if session.dialect == "postgres" else wire_type
