"""The tokens that a reply is made of, as bytes."""

import struct
from collections.abc import Sequence

from dialogsql.engine.broker.event_notifications import SERVER_NAME
from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.values.types import Column, Row, Value
from dialogsql.wire.tds.columns import Form, form_of
from dialogsql.wire.tds.fields import COLLATION, little, short_text, wide
from dialogsql.wire.tds.handshake import SERVER_VERSION

# What is over: a statement of the batch, a procedure, or a statement inside a procedure.
DONE, DONE_PROCEDURE, DONE_IN_PROCEDURE = 0xFD, 0xFE, 0xFF
MORE, FAILED, COUNTED, ATTENTION = 0x01, 0x02, 0x10, 0x20

_RETURN_STATUS, _COLUMNS, _ERROR, _INFO, _RETURN_VALUE = 0x79, 0x81, 0xAA, 0xAB, 0xAC
_LOGIN_ACCEPTED, _ROW, _CHANGE = 0xAD, b"\xd1", 0xE3
_DATABASE, _PACKET_SIZE, _COLLATION, _RESET = 1, 4, 7, 18
_TRANSACTION_CHANGES = {"BEGIN": 8, "COMMIT": 9, "ROLLBACK": 10}
_NULLABLE, _MAY_BE_UPDATABLE = 0x01, 0x08
_LONGEST_MESSAGE = 8000  # characters, as of PRINT
_LOWEST_ERROR_LEVEL = 11
# pymssql forgives a needless rollback, and knows that error by its text.
_WORDS_THAT_CLIENTS_SEEK = {
    3903: "The ROLLBACK TRANSACTION request has no corresponding BEGIN TRANSACTION."
}
_DONE = struct.Struct("<BHHQ")


def _token(kind: int, body: bytes) -> bytes:
    return bytes([kind]) + little(len(body), 2) + body


def done(kind: int = DONE, status: int = 0, command: int = 0, count: int = 0) -> bytes:
    return _DONE.pack(kind, status, command, count)


def info(
    text: str, number: int = 0, level: int = 0, state: int = 1, procedure: str = "", line: int = 1
) -> bytes:
    return _token(_INFO, _message(text, number, level, state, procedure, line))


def error(cause: SqlError) -> bytes:
    text = _WORDS_THAT_CLIENTS_SEEK.get(cause.number, cause.message)
    if cause.detail is not None:
        text += f"\nDETAIL: {cause.detail}"
    level, line = max(cause.severity, _LOWEST_ERROR_LEVEL), cause.batch_line or 1
    body = _message(text, cause.number, level, cause.state, cause.procedure or "", line)
    return _token(_ERROR, body)


def _message(text: str, number: int, level: int, state: int, procedure: str, line: int) -> bytes:
    data = wide(text[:_LONGEST_MESSAGE])
    head = struct.pack("<iBBH", number, state % 256, level, len(data) // 2)
    return head + data + short_text(SERVER_NAME) + short_text(procedure) + little(line, 4)


def database_changed(old: str, new: str) -> bytes:
    return _token(_CHANGE, bytes([_DATABASE]) + short_text(new) + short_text(old))


def transaction_changed(change: str, number: int) -> bytes:
    descriptor = b"\x08" + little(number, 8)
    new_and_old = descriptor + b"\0" if change == "BEGIN" else b"\0" + descriptor
    return _token(_CHANGE, bytes([_TRANSACTION_CHANGES[change]]) + new_and_old)


def was_reset() -> bytes:
    return _token(_CHANGE, bytes([_RESET, 0, 0]))


def login_accepted(version: int, database: str, packet_size: int) -> bytes:
    size = short_text(str(packet_size))
    server = b"\1" + version.to_bytes(4) + short_text(SERVER_NAME) + SERVER_VERSION
    return (
        database_changed("master", database)
        + _token(_CHANGE, bytes([_COLLATION, len(COLLATION)]) + COLLATION + b"\0")
        + _token(_LOGIN_ACCEPTED, server)
        + _token(_CHANGE, bytes([_PACKET_SIZE]) + size + size)
    )


def forms_of(columns: Sequence[Column], rows: Sequence[Row]) -> list[Form]:
    forms = []
    for position, column in enumerate(columns):
        form = form_of(column.type, (row[position] for row in rows if row[position] is not None))
        is_nullable = column.nullable or any(row[position] is None for row in rows)
        forms.append(form if is_nullable else form.not_null())
    return forms


def heading(columns: Sequence[Column], forms: Sequence[Form]) -> bytes:
    described = (
        struct.pack("<IH", 0, _MAY_BE_UPDATABLE | _NULLABLE * bool(form.null))
        + form.info
        + short_text(column.name if column.is_named else "")
        for column, form in zip(columns, forms, strict=True)
    )
    return bytes([_COLUMNS]) + little(len(columns), 2) + b"".join(described)


def row(values: Row, forms: Sequence[Form]) -> bytes:
    pairs = zip(forms, values, strict=False)
    return _ROW + b"".join(
        [form.null if each is None else form.write(each) for form, each in pairs]
    )


def return_status(status: int) -> bytes:
    return struct.pack("<Bi", _RETURN_STATUS, status)


def return_value(position: int, parameter: Column, value: Value) -> bytes:
    (form,) = forms_of([parameter], [[value]])
    head = struct.pack("<BH", _RETURN_VALUE, position) + short_text(parameter.name)
    data = form.null if value is None else form.write(value)
    return head + struct.pack("<BIH", 1, 0, _NULLABLE) + form.info + data
