"""PostgreSQL's types, which are all that a client knows, and which of ours travels as which."""

import struct
from collections.abc import Callable
from datetime import time
from typing import NamedTuple

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.interpreter.batches import parameter_value
from dialogsql.interpreter.values import types
from dialogsql.interpreter.values.display import displayer, postgres_displayer
from dialogsql.interpreter.values.types import Family, SqlType, Value
from dialogsql.wire.postgres import binary_forms as forms
from dialogsql.wire.postgres.requests import decoded


class WireType(NamedTuple):
    oid: int
    type: SqlType  # what a parameter that is sent as this becomes
    form: forms.Form = forms.TEXT
    modifier: int = -1
    is_exact: bool = False  # see `exact_types`


# As a parameter it has no collation of its own, so it compares as a literal in its place would.
VARCHAR = WireType(1043, types.NVARCHAR_MAX)
_NUMERIC = WireType(1700, types.NUMERIC, forms.NUMERIC)
_BY_FAMILY = {
    Family.BOOLEAN: WireType(16, types.BOOLEAN, forms.packed("?")),
    Family.INTEGER: WireType(21, types.SMALLINT, forms.packed("h")),
    Family.DECIMAL: _NUMERIC,
    Family.MONEY: _NUMERIC,
    Family.FLOAT: WireType(701, types.FLOAT, forms.packed("d")),
    Family.BINARY: WireType(17, types.BYTEA, forms.BYTES),
    Family.GUID: WireType(2950, types.UUID, forms.GUID),
    Family.DATE: WireType(1082, types.DATE, forms.DATE),
    Family.TIME: WireType(1083, types.TIME, forms.TIME),
    Family.DATETIME: WireType(1114, types.TIMESTAMP, forms.TIMESTAMP),
    Family.ZONED: WireType(1184, types.TIMESTAMPTZ, forms.TIMESTAMPTZ),
    Family.INTERVAL: WireType(1186, types.INTERVAL, forms.INTERVAL),
    Family.XML: WireType(142, types.XML),
    Family.JSON: WireType(114, types.JSON),
    Family.VOID: WireType(2278, types.NVARCHAR_MAX),
}
_BY_NAME = {
    "int": WireType(23, types.INT, forms.packed("i")),
    "bigint": WireType(20, types.BIGINT, forms.packed("q")),
    "real": WireType(700, types.REAL, forms.packed("f")),
    "jsonb": WireType(3802, types.JSONB, forms.JSONB),
    "text": WireType(25, types.TEXT),
}
_BIT = _BY_FAMILY[Family.INTEGER]._replace(type=types.BIT)  # as a parameter it reads 'true' too
_ONLY_SENT_BY_CLIENTS = (
    WireType(19, types.TEXT),  # name
    WireType(26, types.BIGINT, forms.packed("I")),  # oid
    WireType(1042, types.NVARCHAR_MAX),  # char
)
_BY_OID = {
    each.oid: each
    for each in (VARCHAR, *_BY_FAMILY.values(), *_BY_NAME.values(), *_ONLY_SENT_BY_CLIENTS)
}
_LEFT_OPEN = (0, 705)  # 705 is "unknown"


def wire_type(sql_type: SqlType) -> WireType:
    if sql_type.family is Family.BIT:
        return _BIT
    return _BY_NAME.get(sql_type.name) or _BY_FAMILY.get(sql_type.family, VARCHAR)


def declared_type(oid: int) -> WireType | None:
    """None if the client leaves it to the server."""
    if oid in _LEFT_OPEN:
        return None
    if oid not in _BY_OID:
        hint = "Send text or JSON. Arrays need the server to be started with --dialect postgres."
        raise unsupported(f"a parameter of the type with OID {oid}", hint)
    return _BY_OID[oid]


def value_writer(
    sql_type: SqlType, sent_as: WireType, *, is_binary: bool
) -> Callable[[Value], bytes]:
    """How to send the values of a column, other than NULL."""
    if is_binary and sent_as.form is not forms.TEXT:
        return sent_as.form.write
    # Drivers parse the text, so it is PostgreSQL's even where the shell would show another.
    shown_as = sql_type if sent_as is VARCHAR else sent_as.type
    show = postgres_displayer(shown_as) if sent_as.is_exact else displayer(shown_as)
    show = _time_text if sql_type.family is Family.TIME else show
    return lambda value: show(value).encode(errors="replace")


def _time_text(clock: time) -> str:
    return str(clock).rstrip("0") if clock.microsecond else str(clock)


def read_value(data: bytes, sent_as: WireType, *, is_binary: bool) -> Value:
    target = sent_as.type
    try:
        value = sent_as.form.read(data) if is_binary else decoded(data)
    except (ValueError, OverflowError, struct.error):
        message = f"the bytes are not a value of type {target} in binary format, or not in range"
        raise SqlError(UNNUMBERED, message, sqlstate="22P03") from None
    if sent_as.is_exact:
        return value
    if sent_as is _BIT and not isinstance(value, str):
        return int(value != 0)
    return parameter_value(value, target)
