"""The xml value.

It is a fragment: any number of elements and text, kept under one wrapper element that stands
for the document. It is parsed only when a method needs the tree, and written only when
something needs the text. As in SQL Server, the text is not the original: the declaration and
the white space between elements are gone, and an empty element is <a/>.
"""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from dialogsql.engine.broker.xml_bodies import MalformedXml, OversizedXml, parse_fragment
from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.interpreter.values.failures import LONGEST_VALUE, bounded, bounded_escape

if TYPE_CHECKING:
    from lxml.etree import _Element

_BLANK_TEXT = "descendant::text()[not(normalize-space() or ancestor::*/@xml:space = 'preserve')]"


class Xml:
    """Made from text that is already in SQL Server's form, or from a wrapper element."""

    __slots__ = ("_root", "_text", "answers")

    def __init__(self, content: "str | _Element") -> None:
        self._text = content if isinstance(content, str) else None
        self._root = None if isinstance(content, str) else content
        self.answers: dict[Hashable, Any] = {}  # what paths found lately; see `Path.items`

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = content_text(self.root)
        return self._text

    @property
    def root(self) -> "_Element":
        if self._root is None:
            self._root = _parse(self.text)
        return self._root

    def __str__(self) -> str:
        return self.text


def parse_xml(data: str | bytes, *, keep_space: bool = False) -> Xml:
    root = _parse(data)
    if not keep_space:
        _drop_blank_text(root)
    document = Xml(root)
    if len(data) > LONGEST_VALUE // len("&quot;"):  # escaping may take its text past the limit
        bounded(document.text)
    return document


def _parse(data: str | bytes) -> "_Element":
    try:
        return parse_fragment(data)
    except OversizedXml as error:
        raise SqlError(6335, error.reason, sqlstate="54000", aborts=Aborts.TRANSACTION) from None
    except MalformedXml as error:
        raise SqlError(
            9400,
            "the value is not well-formed XML",
            sqlstate="2200N",
            detail=str(error),
            aborts=Aborts.TRANSACTION,
        ) from None


def _drop_blank_text(root: "_Element") -> None:
    blanks: Any = root.xpath(_BLANK_TEXT)
    for blank in blanks:
        if blank.is_tail:
            blank.getparent().tail = None
        else:
            blank.getparent().text = None


def content_text(wrapper: "_Element") -> str:
    children = (node_text(child) + escape_text(child.tail or "") for child in wrapper)
    return escape_text(wrapper.text or "") + "".join(children)


def node_text(node: "_Element") -> str:
    from lxml import etree

    text = etree.tostring(node, encoding="unicode", with_tail=False)
    return text.replace("&#13;", "&#x0D;").replace("&#10;", "&#x0A;").replace("&#9;", "&#x09;")


def escape_text(text: str) -> str:
    return bounded_escape(_escaped, text)


def _escaped(text: str) -> str:
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return escaped.replace("\r", "&#x0D;")


def escape_attribute(text: str) -> str:
    def escape(piece: str) -> str:
        quoted = _escaped(piece).replace('"', "&quot;")
        return quoted.replace("\n", "&#x0A;").replace("\t", "&#x09;")

    return bounded_escape(escape, text)
