"""Reads a script as people save it: UTF-8, UTF-16 or Windows-1252, unless told otherwise."""

import math
import sys
from contextlib import nullcontext
from typing import BinaryIO, NamedTuple

from dialogsql.script.errors import ShellError

STANDARD_INPUT = "<stdin>"
_USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ENCODING_HINT = "If it is text, name its encoding with --encoding, such as --encoding cp1251."
_MEBIBYTE = 2**20
_MOST_MEBIBYTES = 256
_DOS_END_OF_FILE = "\x1a"


def read_script(path: str, encoding: str | None = None) -> str:
    if path == STANDARD_INPUT and sys.stdin is None:
        raise ShellError("standard input is closed")
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else open(path, "rb") as file:
            data = _read_just_past_the_limit(file)
    except (OSError, ValueError) as cause:
        raise file_error(path, cause) from None
    if len(data) > _MOST_MEBIBYTES * _MEBIBYTE:
        raise ShellError(f"{path}: its size is over the limit of {_MOST_MEBIBYTES} MiB")
    text = _decode(data, encoding)
    if text is None or "\0" in text:
        expected = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise ShellError(f"{path}: cannot be read as {expected} text", _ENCODING_HINT)
    return text.removeprefix("\ufeff").removesuffix(_DOS_END_OF_FILE)


def file_error(path: str, cause: Exception) -> ShellError:
    return ShellError(f"{path}: {getattr(cause, 'strerror', None) or cause}")


def _read_just_past_the_limit(file: BinaryIO) -> bytes:
    """In pieces, since one read of the whole limit would claim that much even for a small file."""
    pieces = [file.read(_MEBIBYTE)]
    while len(pieces[-1]) == _MEBIBYTE and len(pieces) <= _MOST_MEBIBYTES:
        pieces.append(file.read(_MEBIBYTE))
    return b"".join(pieces)


def _decode(data: bytes, encoding: str | None) -> str | None:
    if encoding is not None:
        try:
            return data.decode(encoding)
        except UnicodeError:
            return None
    from charset_normalizer import from_bytes

    # Its statistics take some valid UTF-8 for a code page. With a sample of one character, which
    # can never be too odd, it has only the byte order mark and validity to go by.
    best = from_bytes(
        data,
        cp_isolation=_USUAL_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    return None if best is None else str(best)


class Script(NamedTuple):
    text: str  # a file's name, or the SQL itself
    is_file: bool = True
