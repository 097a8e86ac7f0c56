"""Reads XML as SQL Server does: any number of elements, or bare text, is well-formed.

The text is parsed inside a wrapper element, where a DTD cannot stand. So no entity can be defined,
and nothing is ever loaded from a file or the network.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from dialogsql.engine.broker.xml_faults import OWN_WORDS, malformation

if TYPE_CHECKING:
    from lxml.etree import XMLParser, _Element

MAX_DEPTH = 128
MAX_TAGS = 4_000_000  # a tree takes a hundred bytes or more for each
WRAPPER = "fragment"

_TOO_DEEP = f"elements are nested more than {MAX_DEPTH} deep"
# To SQL Server a namespace is any text, such as urn:loja:operações, and xml:id is not special.
_HARMLESS = ("WAR_NS_URI", "DTD_XMLID_VALUE", "DTD_ID_REDEFINED")
_NAMESPACE = r"""(\sxmlns(?::[\w.-]++)?\s*+=\s*+)("[^"<]++"|'[^'<]++')"""
_DECLARATION = r"\s*<\?xml\s[^>]*\?>"
_DECLARED_ENCODING = rb"""<\?xml\s[^>]*encoding\s*=\s*["']([\w-]+)"""


class MalformedXml(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class OversizedXml(MalformedXml):
    """It may be well-formed, but it is past one of our limits."""


def safe_parser(*, recover: bool = False) -> XMLParser:
    from lxml import etree

    return etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True, recover=recover
    )


def parse_fragment(data: bytes | str) -> _Element:
    """A wrapper element that holds the content. Raises `MalformedXml`."""
    text = (data if isinstance(data, str) else _decoded(data)).removeprefix("\ufeff")
    if declaration := re.match(_DECLARATION, text):
        text = text[declaration.end() :]
    tags = text.count("<")
    if tags > MAX_TAGS:
        raise OversizedXml(f"the number of XML tags is over the limit of {MAX_TAGS:,}")
    if "\0" in text:  # at which some versions of the parser stop, as if at the end
        raise MalformedXml(OWN_WORDS["ERR_INVALID_CHAR"])
    wrapper = _parsed(text, recover=False)
    if wrapper is None:  # the parser gave up for complaints that are all harmless
        # It stops complaining after a hundred, so a copy that draws none of those is checked first.
        _parsed(re.sub(_NAMESPACE, _as_uri, text), recover=False)
        wrapper = _parsed(text, recover=True)
    if wrapper is None:
        raise MalformedXml(OWN_WORDS["ERR_INVALID_CHAR"])
    if tags > MAX_DEPTH and wrapper.xpath("/".join("*" * (MAX_DEPTH + 1))):
        raise OversizedXml(_TOO_DEEP)
    return wrapper


def _parsed(text: str, *, recover: bool) -> _Element | None:
    from lxml import etree

    parser = safe_parser(recover=recover)
    try:
        wrapper = etree.fromstring(f"<{WRAPPER}>{text}</{WRAPPER}>", parser)
    except (etree.XMLSyntaxError, ValueError):
        wrapper = None
    for entry in parser.error_log:
        if entry.level_name != "WARNING" and entry.type_name not in _HARMLESS:
            if "Excessive depth" in entry.message:  # the parser's own limit, which is higher
                raise OversizedXml(_TOO_DEEP)
            reason = malformation(entry.type_name, entry.message, WRAPPER)
            line = f", on line {entry.line}" if "\n" in text else ""
            raise MalformedXml("a DTD is not allowed" if "<!DOCTYPE" in text else reason + line)
    return wrapper


def _as_uri(declaration: re.Match[str]) -> str:
    before, quoted = declaration.groups()
    escaped = re.sub(
        r"(&#?\w+;)|[^a-zA-Z0-9<&]", lambda odd: odd[1] or f"_{ord(odd[0])}", quoted[1:-1]
    )
    return f'{before}"urn:{escaped}"'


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
