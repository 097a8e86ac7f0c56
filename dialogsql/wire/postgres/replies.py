"""The messages that a server sends, as bytes."""

import struct
from collections.abc import Iterable, Sequence

from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning
from dialogsql.engine.notifications import Notification
from dialogsql.grammar.source import LINE_BREAK
from dialogsql.interpreter.runtime.output import Violation

# The codes of an Authentication message.
ACCEPTED, SASL, SASL_CONTINUE, SASL_FINAL = 0, 10, 11, 12

_NULL = b"\xff\xff\xff\xff"


class StalePlanError(SqlError):
    """Tells a driver to prepare the statement again."""


def _message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + (len(body) + 4).to_bytes(4) + body


def _text(text: str) -> bytes:
    """A zero would end the string early, and the rest would be read as the next field."""
    return text.replace("\0", "\ufffd").encode(errors="replace") + b"\0"


NO_ENCRYPTION = b"N"
PARSE_COMPLETE = _message(b"1")
BIND_COMPLETE = _message(b"2")
CLOSE_COMPLETE = _message(b"3")
COPY_DONE = _message(b"c")
EMPTY_QUERY = _message(b"I")
NO_DATA = _message(b"n")
PORTAL_SUSPENDED = _message(b"s")


def authentication(code: int, data: bytes = b"") -> bytes:
    return _message(b"R", code.to_bytes(4) + data)


def protocol_version(version: int, unknown_options: Sequence[str]) -> bytes:
    head = struct.pack("!II", version, len(unknown_options))
    return _message(b"v", head + b"".join(map(_text, unknown_options)))


def backend_key(pid: int, secret: bytes) -> bytes:
    return _message(b"K", pid.to_bytes(4) + secret)


def parameter_status(name: str, value: str) -> bytes:
    return _message(b"S", _text(name) + _text(value))


def ready_for_query(status: bytes) -> bytes:
    return _message(b"Z", status)


def command_complete(tag: str) -> bytes:
    return _message(b"C", _text(tag))


def parameter_description(oids: Sequence[int]) -> bytes:
    return _message(b"t", struct.pack(f"!H{len(oids)}I", len(oids), *oids))


def row_description(columns: Sequence[tuple[str, int, int, int, bool]]) -> bytes:
    """Each column is its name, its type's OID, size and modifier, and whether it is binary."""
    described = (
        _text(name) + struct.pack("!IHIhiH", 0, 0, oid, size, modifier, is_binary)
        for name, oid, size, modifier, is_binary in columns
    )
    return _message(b"T", len(columns).to_bytes(2) + b"".join(described))


def data_row(values: Iterable[bytes | None]) -> bytes:
    parts = [_NULL if value is None else len(value).to_bytes(4) + value for value in values]
    return _message(b"D", len(parts).to_bytes(2) + b"".join(parts))


def copy_response(column_count: int, *, is_inward: bool) -> bytes:
    """The data will be text."""
    return _message(
        b"G" if is_inward else b"H", b"\0" + column_count.to_bytes(2) + b"\0\0" * column_count
    )


def copy_data(line: str) -> bytes:
    return _message(b"d", line.encode(errors="replace"))


def notification(heard: Notification) -> bytes:
    body = heard.sender_pid.to_bytes(4) + _text(heard.channel) + _text(heard.payload)
    return _message(b"A", body)


def notice(warning: SqlWarning) -> bytes:
    fields = _fields(
        warning.level, warning.sqlstate, warning.message, D=warning.detail, H=warning.hint
    )
    return _message(b"N", fields)


def error(cause: SqlError, query: str = "", level: str = "ERROR") -> bytes:
    """`query` is what the client sent. At the level WARNING this is a notice, and ends nothing."""
    position = _position(cause, query)
    about = cause.subject if isinstance(cause.subject, Violation) else Violation()
    fields = _fields(
        level,
        cause.sqlstate,
        cause.message,
        D=cause.detail,
        H=cause.hint,
        P=position and str(position),
        W=_context(cause, has_position=position is not None),
        **dict(zip("ntcsd", about, strict=True)),
        # asyncpg knows the error by the name of the function that raises it in PostgreSQL.
        R="RevalidateCachedQuery" if isinstance(cause, StalePlanError) else None,
    )
    return _message(b"N" if level == "WARNING" else b"E", fields)


def _fields(level: str, sqlstate: str, message: str, **others: object) -> bytes:
    given = {"S": level, "V": level, "C": sqlstate, "M": message}
    given |= {code: str(text) for code, text in others.items() if text}
    return b"".join(code.encode() + _text(text) for code, text in given.items()) + b"\0"


def _position(cause: SqlError, query: str) -> int | None:
    """Counted in characters from 1, if the error lies in the client's own text."""
    place = cause.place
    if place is None or place.file is not None or cause.procedure:
        return None
    starts = [0, *(found.end() for found in LINE_BREAK.finditer(query))]
    if place.line > len(starts) or not query.startswith(place.line_text, starts[place.line - 1]):
        return None
    return starts[place.line - 1] + place.column


def _context(cause: SqlError, *, has_position: bool) -> str:
    """The protocol has no field for SQL Server's number, so it is told with the place."""
    parts = []
    if cause.number != UNNUMBERED or cause.sqlstate == "P0001":
        parts.append(f"Msg {cause.number}, Level {cause.severity}, State {cause.state}")
    if cause.procedure:
        parts.append(f'routine "{cause.procedure}"')
    if cause.place is not None and not has_position:
        file, line = cause.place.file, cause.place.line
        parts.append(f"line {line}" if file is None else f"{file}:{line}")
    return ", ".join(parts)
