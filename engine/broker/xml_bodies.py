"""Reads XML as SQL Server does: any number of elements, or bare text, is well-formed.

The text is parsed inside a wrapper element, where a DTD cannot stand. So no entity can be defined,
and nothing is ever loaded from a file or the network.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lxml.etree import XMLParser, _Element

MAX_DEPTH = 128
MAX_TAGS = 4_000_000  # a tree takes a hundred bytes or more for each
WRAPPER = "fragment"

_TOO_DEEP = f"elements are nested more than {MAX_DEPTH} deep"
_DECLARATION = r"\s*<\?xml\s[^>]*\?>"
_DECLARED_ENCODING = rb"""<\?xml\s[^>]*encoding\s*=\s*["']([\w-]+)"""


class MalformedXml(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class OversizedXml(MalformedXml):
    """It may be well-formed, but it is past one of our limits."""


def safe_parser() -> XMLParser:
    from lxml import etree

    return etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True)


def parse_fragment(data: bytes | str) -> _Element:
    """A wrapper element that holds the content. Raises `MalformedXml`."""
    from lxml import etree

    text = (data if isinstance(data, str) else _decoded(data)).removeprefix("\ufeff")
    if declaration := re.match(_DECLARATION, text):
        text = text[declaration.end() :]
    tags = text.count("<")
    if tags > MAX_TAGS:
        raise OversizedXml(f"the number of XML tags is over the limit of {MAX_TAGS:,}")
    try:
        wrapper = etree.fromstring(f"<{WRAPPER}>{text}</{WRAPPER}>", safe_parser())
    except (etree.XMLSyntaxError, ValueError) as error:
        if "Excessive depth" in str(error):  # the parser's own limit, which is higher
            raise OversizedXml(_TOO_DEEP) from None
        raise MalformedXml(_reason(error, text)) from None
    if tags > MAX_DEPTH and wrapper.xpath("/".join("*" * (MAX_DEPTH + 1))):
        raise OversizedXml(_TOO_DEEP)
    return wrapper


def _decoded(data: bytes) -> str:
    """XML's own rule for finding the encoding, with UTF-16 also allowed to lack its mark."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding = "utf-16"
    elif data[1:2] == b"\0":
        encoding = "utf-16-le"
    elif declared := re.match(_DECLARED_ENCODING, data):
        encoding = declared[1].decode()
    else:
        encoding = "utf-8"
    try:
        return data.decode(encoding)
    except (UnicodeError, LookupError):
        raise MalformedXml(f"the bytes are not text in {encoding.upper()}") from None


def _reason(error: Exception, text: str) -> str:
    """The parser's complaint, with no word of the wrapper that the user never wrote."""
    if "<!DOCTYPE" in text:
        return "a DTD is not allowed"
    reason = re.sub(r", line (\d+), column \d+.*", r", on line \1", str(error), flags=re.DOTALL)
    if unclosed := re.match(rf"Opening and ending tag mismatch: (\S+) .* and {WRAPPER}\b", reason):
        return f"element <{unclosed[1]}> is not closed"
    if stray := re.match(rf"Opening and ending tag mismatch: {WRAPPER} .* and ([^,]+)", reason):
        return f"</{stray[1]}> closes nothing"
    return reason[:1].lower() + reason[1:]
