"""Reads what a client sends. Any bytes give either messages or a `SqlError`.

An impossible length or kind leaves no way to find the next message, so it ends the connection. A
wrong or oversized body fails only its own message.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError, limit_exceeded

T = TypeVar("T")

MAX_LOGIN_BYTES = 10_000  # a stranger may not make us hold more

OPENING = ""  # the kind of a connection's first messages, which have no kind byte
QUERY, PARSE, BIND, DESCRIBE, EXECUTE, CLOSE, FLUSH, SYNC = "Q", "P", "B", "D", "E", "C", "H", "S"
FUNCTION_CALL, PASSWORD, TERMINATE = "F", "p", "X"
COPY_DATA, COPY_DONE, COPY_FAIL = "d", "c", "f"
COPY_KINDS = COPY_DATA + COPY_DONE + COPY_FAIL
_KINDS = frozenset("QPBDECHSFpX" + COPY_KINDS)
_LENGTH_BYTES = 4
_LONGEST_REMEMBERED = 200


class Request(NamedTuple):
    kind: str
    body: bytes
    refusal: SqlError | None = None  # why its body was not kept


def violation(message: str, aborts: Aborts = Aborts.STATEMENT) -> SqlError:
    return SqlError(UNNUMBERED, message, sqlstate="08P01", aborts=aborts)


def decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as cause:
        message = f'invalid byte sequence for encoding "UTF8": 0x{data[cause.start]:02x}'
        detail = f"It is byte {cause.start + 1} of the text."
        raise SqlError(UNNUMBERED, message, sqlstate="22021", detail=detail) from None


class Inbox:
    """The bytes that have arrived and are not yet taken as messages."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._to_discard = 0  # what is still to come of an oversized message
        self.expects_opening = True
        self.limit = MAX_LOGIN_BYTES

    def __len__(self) -> int:
        return len(self._data)

    def feed(self, data: bytes) -> None:
        self._data += data[self._to_discard :]
        self._to_discard = max(0, self._to_discard - len(data))

    @property
    def has_news(self) -> bool:
        """Whether `take` would give a message or an error."""
        try:
            return self._first_header() is not None
        except SqlError:
            return True

    def take(self) -> Request | None:
        header = self._first_header()
        if header is None:
            return None
        kind, start, end = header
        if (length := end - start + _LENGTH_BYTES) > self.limit:
            refusal = limit_exceeded(f"a message of {length:,} bytes", f"{self.limit:,}")
            request = Request(kind, b"", refusal)
            self._to_discard = max(0, end - len(self._data))
        else:
            request = Request(kind, bytes(self._data[start:end]))
        del self._data[:end]
        return request

    def _first_header(self) -> tuple[str, int, int] | None:
        """The first message's kind and its body's place, once it is whole or surely too long."""
        data = self._data
        if not data:
            return None
        if self.expects_opening:
            kind, at = OPENING, 0
        else:
            kind, at = chr(data[0]), 1
            if kind not in _KINDS:
                raise violation(f"there is no message of type 0x{data[0]:02x}", Aborts.CONNECTION)
        if (size := len(data)) < (start := at + _LENGTH_BYTES):
            return None
        length = int.from_bytes(data[at:start])
        if length < _LENGTH_BYTES:
            raise violation(f"a message cannot have length {length}", Aborts.CONNECTION)
        return (kind, start, at + length) if size >= at + length or length > self.limit else None


class Fields:
    """Reads the body of one message from left to right."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._position = 0

    def raw(self, size: int) -> bytes:
        start = self._position
        self._position = end = start + size
        if size < 0 or end > len(self._body):
            raise violation("the message ends in the middle of a field")
        return self._body[start:end]

    def uint16(self) -> int:
        return int.from_bytes(self.raw(2))

    def uint32(self) -> int:
        return int.from_bytes(self.raw(4))

    def int32(self) -> int:
        return int.from_bytes(self.raw(4), signed=True)

    def text(self) -> str:
        end = self._body.find(0, self._position)
        if end < 0:
            raise violation("the message ends in the middle of a string")
        data = self._body[self._position : end]
        self._position = end + 1
        return decoded(data)

    def value(self) -> bytes | None:
        size = self.int32()
        return None if size == -1 else self.raw(size)

    def is_binary(self) -> bool:
        code = self.uint16()
        if code > 1:
            raise violation(f"there is no format code {code}")
        return code == 1

    def several(self, read: Callable[[], T]) -> list[T]:
        return [read() for _ in range(self.uint16())]

    def end(self) -> None:
        if self._position < len(self._body):
            raise violation("the message goes on after its last field")


class Parse(NamedTuple):
    statement: str
    text: str
    oids: list[int]


class Bind(NamedTuple):
    portal: str
    statement: str
    binary_values: list[bool]  # see `one_each`
    values: list[bytes | None]
    binary_results: list[bool]


class Execute(NamedTuple):
    portal: str
    row_limit: int | None


class Target(NamedTuple):
    """What Describe or Close names."""

    is_portal: bool
    name: str


def _often_repeated(read: Callable[[bytes], T]) -> Callable[[bytes], T]:
    """A driver sends these few bytes again for every run of a prepared statement."""
    remembered = lru_cache(maxsize=256)(read)
    return lambda body: remembered(body) if len(body) <= _LONGEST_REMEMBERED else read(body)


def read_query(body: bytes) -> str:
    fields = Fields(body)
    text = fields.text()
    fields.end()
    return text


def read_parse(body: bytes) -> Parse:
    fields = Fields(body)
    parse = Parse(fields.text(), fields.text(), fields.several(fields.uint32))
    fields.end()
    return parse


@_often_repeated
def read_bind(body: bytes) -> Bind:
    fields = Fields(body)
    bind = Bind(
        fields.text(),
        fields.text(),
        fields.several(fields.is_binary),
        fields.several(fields.value),
        fields.several(fields.is_binary),
    )
    fields.end()
    return bind


@_often_repeated
def read_execute(body: bytes) -> Execute:
    fields = Fields(body)
    portal, row_limit = fields.text(), fields.int32()
    fields.end()
    return Execute(portal, row_limit if row_limit > 0 else None)


@_often_repeated
def read_target(body: bytes) -> Target:
    fields = Fields(body)
    kind, name = fields.raw(1), fields.text()
    fields.end()
    if kind not in (b"S", b"P"):
        raise violation(f"0x{kind.hex()} names neither a statement nor a portal")
    return Target(kind == b"P", name)


def one_each(formats: list[bool], count: int, noun: str) -> list[bool]:
    """No format means text, and one format stands for all."""
    if len(formats) <= 1:
        return [any(formats)] * count
    if len(formats) != count:
        raise violation(f"Bind gives {len(formats)} formats for {count} {noun}")
    return formats
