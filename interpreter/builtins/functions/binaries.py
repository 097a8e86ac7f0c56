"""Functions on a value's bytes, and those that make identifiers."""

import base64
import zlib
from collections.abc import Callable

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.compiler.functions import SCALARS, STRING, call_with_nulls, scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.binary import FIXED_SIZES, decode_varchar, read_hex
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import as_text, cast
from dialogsql.interpreter.values.failures import (
    LONGEST_VALUE,
    bounded,
    excerpt,
    invalid_argument,
    wrong_argument_type,
)
from dialogsql.interpreter.values.inference import type_of
from dialogsql.interpreter.values.keys import equality_key
from dialogsql.interpreter.values.types import (
    BYTEA,
    GUID,
    INT,
    NVARCHAR_MAX,
    TEXT,
    UUID,
    VARBINARY_MAX,
    VARCHAR_MAX,
    Family,
    SqlType,
    Value,
    varbinary,
)

_GZIP = 31  # zlib's name for the gzip format
_ALGORITHMS = {
    "MD5": "md5",
    "SHA": "sha1",
    "SHA1": "sha1",
    "SHA2_256": "sha256",
    "SHA2_512": "sha512",
}


@scalar("uuid_generate_v4", returns=UUID, help="The same as gen_random_uuid.")
@scalar("gen_random_uuid", returns=UUID, help="A new random uuid.")
@scalar("NEWSEQUENTIALID", returns=GUID, help="The same as NEWID.")
@scalar("NEWID", returns=GUID, help="A new random uniqueidentifier.")
def newid(frame: Frame) -> str:
    return frame.session.engine.guids.new()


@scalar(
    "CRYPT_GEN_RANDOM",
    INT,
    returns=varbinary(8000),
    help="Random bytes, which are not fit for secrets.",
)
def crypt_gen_random(frame: Frame, length: int) -> bytes | None:
    return frame.session.engine.guids.random.randbytes(length) if 1 <= length <= 8000 else None


def _stored_size(value: Value, value_type: SqlType) -> int:
    match value_type.family:
        case Family.STRING | Family.JSON | Family.VOID if not value_type.is_unicode:
            return len(value)
        case Family.STRING | Family.XML:
            return len(str(value).encode("utf-16-le", "replace"))
        case Family.BINARY:
            return len(value)
        case Family.VARIANT:
            return _stored_size(value, type_of(value))
        case Family.DECIMAL:
            return 5 + 4 * sum(len(value.as_tuple().digits) > digits for digits in (9, 19, 28))
    if value_type.name in ("time", "datetime2", "datetimeoffset"):
        clock = 3 + sum((value_type.scale or 0) > digits for digits in (2, 4))
        return clock + {"time": 0, "datetime2": 3, "datetimeoffset": 5}[value_type.name]
    return FIXED_SIZES.get(value_type.name, 8)


@SCALARS.define("DATALENGTH", help="The number of bytes in a value.")
def datalength(rules: Rules, value: Compiled) -> Compiled:
    return apply(lambda each: _stored_size(each, value.type), INT, value)


def _utf8(value: Compiled, rules: Rules) -> Compiled:
    if value.type.family is Family.BINARY:
        return value
    return apply(lambda text: text.encode("utf-8", "replace"), BYTEA, as_text(value, rules))


@SCALARS.define("octet_length", help="The number of bytes in a string as UTF-8.")
def octet_length(rules: Rules, text: Compiled) -> Compiled:
    return apply(len, INT, _utf8(text, rules))


def _bytes_of(function: str, value: Compiled, rules: Rules) -> Compiled:
    if value.type.family not in (Family.STRING, Family.BINARY, Family.NULL):
        raise wrong_argument_type(function, value.type)
    return cast(value, VARBINARY_MAX, rules)


def _digest(algorithm: str, data: bytes) -> bytes | None:
    import hashlib

    if algorithm.upper() in ("MD2", "MD4"):
        raise unsupported(f"the hash algorithm {algorithm}", "Use SHA2_256.")
    name = _ALGORITHMS.get(algorithm.upper())
    return hashlib.new(name, data, usedforsecurity=False).digest() if name else None


@SCALARS.define("HASHBYTES", help="The MD5, SHA1, SHA2_256 or SHA2_512 hash of a value's bytes.")
def hashbytes(rules: Rules, algorithm: Compiled, value: Compiled) -> Compiled:
    data = _bytes_of("HASHBYTES", value, rules)
    return apply(_digest, varbinary(8000), as_text(algorithm, rules), data)


@SCALARS.define("md5", help="The MD5 hash of a string as UTF-8, in hexadecimal.")
def md5(rules: Rules, text: Compiled) -> Compiled:
    return apply(lambda data: (_digest("MD5", data) or b"").hex(), TEXT, _utf8(text, rules))


def _checksum(operands: tuple[Compiled, ...], key_of: Callable[[SqlType], Value]) -> Compiled:
    keys = [key_of(operand.type) for operand in operands]

    def checksum(*values: Value) -> int:
        if len(values) == 1 and type(values[0]) is int and abs(values[0]) < 2**31:
            return values[0]
        keyed = [str(key(each) if key else each) for key, each in zip(keys, values, strict=True)]
        return zlib.crc32(ascii(keyed).encode()) - 2**31

    return call_with_nulls(checksum, INT, *operands)


@SCALARS.define("CHECKSUM", help="A number that is the same for equal values; not SQL Server's.")
def checksum(rules: Rules, value: Compiled, *more: Compiled) -> Compiled:
    return _checksum((value, *more), equality_key)


@SCALARS.define("BINARY_CHECKSUM", help="Like CHECKSUM, but case counts.")
def binary_checksum(rules: Rules, value: Compiled, *more: Compiled) -> Compiled:
    return _checksum((value, *more), lambda value_type: None)


@scalar("fn_varbintohexstr", VARBINARY_MAX, returns=NVARCHAR_MAX, help="Bytes as text: 0xcafe.")
def varbinary_to_hex(data: bytes) -> str | None:
    return bounded(f"0x{data.hex()}") if data else None


@SCALARS.define("COMPRESS", help="A value's bytes, compressed with gzip.")
def compress(rules: Rules, value: Compiled) -> Compiled:
    data = _bytes_of("COMPRESS", value, rules)
    return apply(lambda plain: zlib.compress(plain, wbits=_GZIP), VARBINARY_MAX, data)


@scalar("DECOMPRESS", VARBINARY_MAX, returns=VARBINARY_MAX, help="The bytes that COMPRESS packed.")
def decompress(data: bytes) -> bytes:
    reader = zlib.decompressobj(_GZIP)
    try:
        plain = bounded(reader.decompress(data, LONGEST_VALUE + 1))
    except zlib.error:
        plain = b""
    if not reader.eof:
        raise invalid_argument(9826, "DECOMPRESS was given bytes that are not whole gzip data")
    return plain


@scalar("BASE64_ENCODE", VARBINARY_MAX, returns=VARCHAR_MAX, help="Bytes as Base64 text.")
def base64_encode(data: bytes) -> str:
    return bounded(decode_varchar(base64.b64encode(data)))


@scalar("BASE64_DECODE", STRING, returns=VARBINARY_MAX, help="The bytes that Base64 text spells.")
def base64_decode(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise invalid_argument(9803, f"{excerpt(text)} is not Base64") from None


@scalar("encode", BYTEA, TEXT, returns=TEXT, help="Bytes as 'hex' or 'base64' text.")
def encode(data: bytes, form: str) -> str:
    return bounded(data.hex() if _is_hex(form) else base64.encodebytes(data).decode().rstrip())


@scalar("decode", TEXT, returns=BYTEA, help="The bytes that 'hex' or 'base64' text spells.")
def decode(text: str, form: str) -> bytes:
    return read_hex(text, "") if _is_hex(form) else base64_decode(text)


def _is_hex(form: str) -> bool:
    if form.lower() not in ("hex", "base64"):
        raise unsupported(f"the encoding {excerpt(form)}", "Use 'hex' or 'base64'.")
    return form.lower() == "hex"
