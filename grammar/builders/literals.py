"""Constants and variables: from a token's text to its value."""

import math
import re
from decimal import Decimal

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import builds, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

MAX_DIGITS = 38
MAX_PARAMETERS = 65535

# Few scripts need these two, so they are not compiled at start-up.
_BACKSLASH_ESCAPE = (
    r"(?s)''|(?P<bytes>(?:\\x[0-9a-fA-F]{1,2}|\\[0-7]{1,3})+)"
    r"|\\(?P<code>u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|\\(?P<letter>.)"
)
_UNICODE_ESCAPE = r"\\(\\|[0-9a-fA-F]{4}|\+[0-9a-fA-F]{6}|)"
_CONTROL_LETTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}

variant("null", nodes.Literal, kind="null", value=None)


@builds
def boolean(span: Span, truth: bool) -> nodes.Literal:
    return nodes.Literal(span, "boolean", truth)


@builds
def number(span: Span, token: Token) -> nodes.Literal:
    written = token.text
    if written[:2] in ("0x", "0X"):
        digits = written[2:]
        return nodes.Literal(span, "binary", bytes.fromhex("0" * (len(digits) % 2) + digits))
    is_money = written[0] not in ".0123456789"
    if "e" in written.lower():
        value = float(written[is_money:])
        if math.isinf(value):
            raise ParseError("this number is too large for a float", span, 168, "22003")
        return nodes.Literal(span, "float", value)
    significant = written[is_money:].lstrip("0")
    if len(significant.replace(".", "")) > MAX_DIGITS:
        raise ParseError(f"a number can have at most {MAX_DIGITS} digits", span, 1007, "22003")
    if is_money:
        return nodes.Literal(span, "money", Decimal(written[1:]))
    if "." in written:
        return nodes.Literal(span, "decimal", Decimal(written))
    return nodes.Literal(span, "integer", int(significant or "0"))


@builds
def integer(span: Span, token: Token) -> int:
    value = number(span, token).value
    if not isinstance(value, int):
        raise ParseError(f"expected a whole number, not {token.text}", span)
    return value


@builds
def negative_integer(span: Span, token: Token) -> int:
    return -integer(span, token)


@builds
def string(span: Span, token: Token) -> nodes.Literal:
    return nodes.Literal(span, "string", text(span, token))


@builds
def national_string(span: Span, token: Token) -> nodes.Literal:
    return nodes.Literal(span, "nstring", text(span, token))


@builds
def text(span: Span, token: Token) -> str:
    written = token.text
    match written[0]:
        case "'":
            return written[1:-1].replace("''", "'")
        case '"':  # under SET QUOTED_IDENTIFIER OFF
            return written[1:-1].replace('""', '"')
        case "N" | "n":
            return written[2:-1].replace("''", "'")
        case "$":
            tag_length = written.index("$", 1) + 1
            return written[tag_length:-tag_length]
    return _unescape(Span(span.source, token.start, token.end), written)


def _unescape(span: Span, written: str) -> str:
    """The value of E'...' or U&'...'."""
    try:
        if written[0] in "Ee":
            value = re.sub(_BACKSLASH_ESCAPE, _backslash_escape, written[2:-1])
        else:
            value = re.sub(_UNICODE_ESCAPE, _unicode_escape, written[3:-1].replace("''", "'"))
        value = value.encode("utf-16", "surrogatepass").decode("utf-16")  # joins surrogate pairs
    except ValueError as fault:
        if isinstance(fault, UnicodeDecodeError) and fault.encoding == "utf-8":
            raise _invalid_bytes(span, fault.object[fault.start : fault.end]) from None
        raise ParseError("this string has an invalid Unicode escape", span) from None
    if "\0" in value:
        raise _invalid_bytes(span, b"\0")
    return value


def _invalid_bytes(span: Span, invalid: bytes) -> ParseError:
    shown = " ".join(f"0x{byte:02x}" for byte in invalid)
    return ParseError(f'invalid byte sequence for encoding "UTF8": {shown}', span, sqlstate="22021")


def _backslash_escape(escape: re.Match[str]) -> str:
    if run := escape["bytes"]:
        codes = (int(c[1:], 16) if c[0] == "x" else int(c, 8) for c in run.split("\\")[1:])
        return bytes(code % 256 for code in codes).decode()
    if code := escape["code"]:
        return chr(min(int(code[1:], 16), 0x110000))
    letter = escape["letter"] or "'"
    if letter in "uU":
        raise ValueError(letter)
    return _CONTROL_LETTERS.get(letter, letter)


def _unicode_escape(escape: re.Match[str]) -> str:
    return "\\" if escape[1] == "\\" else chr(int(escape[1], 16))


@builds
def variable(span: Span, token: Token) -> nodes.Variable:
    return nodes.Variable(span, token.text, token.text.lower())


@builds
def system_variable(span: Span, token: Token) -> nodes.SystemVariable:
    return nodes.SystemVariable(span, token.text.upper())


@builds
def parameter(span: Span, token: Token) -> nodes.Parameter:
    position = Decimal(token.text[1:])
    if not 1 <= position <= MAX_PARAMETERS:
        message = f"parameters are numbered from 1 to {MAX_PARAMETERS}"
        raise ParseError(message, span, sqlstate="42P02")
    return nodes.Parameter(span, int(position) - 1)
