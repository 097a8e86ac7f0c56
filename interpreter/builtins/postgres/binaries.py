"""Bytes, hashes and UUIDs."""

import base64
import hashlib
import re
import struct
import uuid
from functools import partial

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.compiler.postgres.overloads import function
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.failures import bounded
from dialogsql.interpreter.values.postgres.reading import read_escaped, read_hex
from dialogsql.interpreter.values.postgres.types import failure

_HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
_MASK = 2**32 - 1
_GREGORIAN_TICKS = 0x01B21DD213814000  # tenths of a microsecond from 1582 to 1970


def _bytes(value: str | bytes) -> bytes:
    return value.encode(errors="replace") if isinstance(value, str) else value


@function("digest(text|bytea, text) bytea", extension="pgcrypto")
def digest(value: str | bytes, algorithm: str) -> bytes:
    if algorithm.lower() not in _HASHES:
        raise failure("22023", f'Cannot use "{algorithm}": No such hash algorithm')
    return hashlib.new(algorithm.lower(), _bytes(value), usedforsecurity=False).digest()


function("md5(text|bytea) text")(lambda value: digest(value, "md5").hex())
for _name in _HASHES[2:]:
    function(f"{_name}(bytea) bytea")(partial(digest, algorithm=_name))


def _escaped(data: bytes) -> str:
    doubled = data.replace(b"\\", b"\\\\")
    return re.sub(rb"[\x00\x80-\xff]", lambda byte: b"\\%03o" % byte[0][0], doubled).decode()


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise failure("22023", "invalid base64 data") from None


def _to_base64(data: bytes) -> str:
    lines = base64.encodebytes(data).decode()
    return lines.rstrip("\n") if len(data) % 57 else lines


def _format(name: str) -> int:
    if name.lower() not in (formats := ("hex", "base64", "escape")):
        raise failure("22023", f'unrecognized encoding: "{name}"')
    return formats.index(name.lower())


@function("encode(bytea, text) text")
def encode(data: bytes, name: str) -> str:
    return bounded((bytes.hex, _to_base64, _escaped)[_format(name)](data))


@function("decode(text, text) bytea")
def decode(text: str, name: str) -> bytes:
    return (read_hex, _from_base64, read_escaped)[_format(name)](text)


def _require_utf8(encoding: str) -> None:
    if encoding.lower().replace("-", "") != "utf8":
        raise unsupported(f'the encoding "{encoding}"')


@function("convert_to(text, name) bytea")
def convert_to(text: str, encoding: str) -> bytes:
    _require_utf8(encoding)
    return _bytes(text)


@function("convert_from(bytea, name) text")
def convert_from(data: bytes, encoding: str) -> str:
    _require_utf8(encoding)
    try:
        return data.replace(b"\0", b"\xff").decode()
    except UnicodeDecodeError:
        raise failure("22021", 'invalid byte sequence for encoding "UTF8"') from None


def _rotated(word: int, places: int) -> int:
    return (word << places | word >> 32 - places) & _MASK


def _mix(words: list[int], added: tuple[int, ...]) -> None:
    words[:] = [(word + more) & _MASK for word, more in zip(words, added, strict=True)]
    for turn, places in enumerate((4, 6, 8, 16, 19, 4)):
        own, following, last = turn % 3, (turn + 1) % 3, (turn + 2) % 3
        words[own] = ((words[own] - words[last]) & _MASK) ^ _rotated(words[last], places)
        words[last] = (words[last] + words[following]) & _MASK


@function("hashtextextended(text, int8) int8")
def hashtextextended(text: str, seed: int) -> int:
    """Bob Jenkins's lookup3, as PostgreSQL starts it. Advisory locks take their keys from it."""
    data = _bytes(text)
    words = [(0x9E3779B9 + len(data) + 3923095) & _MASK] * 3
    if seed:
        _mix(words, (seed >> 32 & _MASK, seed & _MASK, 0))
    whole = len(data) // 12 * 12
    for block in struct.iter_unpack("<3I", data[:whole]):
        _mix(words, block)
    rest = data[whole:].ljust(11, b"\0")
    ending = struct.unpack("<3I", rest[:8] + b"\0" + rest[8:])
    words = [(word + more) & _MASK for word, more in zip(words, ending, strict=True)]
    for turn, places in enumerate((14, 11, 25, 16, 4, 14, 24), 2):
        own, last = turn % 3, (turn + 2) % 3
        words[own] = ((words[own] ^ words[last]) - _rotated(words[last], places)) & _MASK
    return int.from_bytes(struct.pack(">2I", *words[1:]), signed=True)


function("hashtext(text) int4")(lambda text: (hashtextextended(text, 0) + 2**31) % 2**32 - 2**31)


@function("gen_random_uuid uuidv4() uuid")
@function("uuid_generate_v4() uuid", extension="uuid-ossp")
def random_uuid(frame: Frame) -> str:
    return frame.session.engine.guids.new()


@function("uuid_generate_v1 uuid_generate_v1mc() uuid", extension="uuid-ossp")
def uuid_from_the_time(frame: Frame) -> str:
    engine = frame.session.engine
    ticks = engine.clock.now() * 10 + _GREGORIAN_TICKS
    moment = (ticks & _MASK) << 32 | (ticks >> 32 & 0xFFFF) << 16 | ticks >> 48
    return str(uuid.UUID(int=moment << 64 | engine.guids.random.getrandbits(62), version=1)).upper()


@function("uuidv7() uuid")
def uuidv7(frame: Frame) -> str:
    engine = frame.session.engine
    milliseconds, rest = divmod(engine.clock.now(), 1000)
    moment = milliseconds << 16 | 0x7000 | rest * 4096 // 1000
    return str(uuid.UUID(int=moment << 64 | 1 << 63 | engine.guids.random.getrandbits(62))).upper()


function("uuid_generate_v5(uuid, text) uuid", extension="uuid-ossp")(
    lambda space, name: str(uuid.uuid5(uuid.UUID(space), name)).upper()
)
function("uuid_nil() uuid", extension="uuid-ossp")(lambda: str(uuid.UUID(int=0)))
function("uuid_ns_url() uuid", extension="uuid-ossp")(lambda: str(uuid.NAMESPACE_URL).upper())
function("uuid_ns_dns() uuid", extension="uuid-ossp")(lambda: str(uuid.NAMESPACE_DNS).upper())


@function("gen_random_bytes(int4) bytea", extension="pgcrypto")
def gen_random_bytes(frame: Frame, length: int) -> bytes:
    if not 1 <= length <= 1024:
        raise failure("39000", "Length not in range")
    return frame.session.engine.guids.random.randbytes(length)
