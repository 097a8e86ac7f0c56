"""OPENXML, which readers written before the xml type use to take a message apart.

sp_xml_preparedocument keeps a document in the session, under a number. Its paths are XPath 1.0.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dialogsql.engine.broker.xml_bodies import MalformedXml, parse_fragment, safe_parser
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.catalog.system_procedures import XML_OR_TEXT, Outputs, procedure
from dialogsql.interpreter.compiler.functions import TABLE_FUNCTIONS, WITH_COLUMNS
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules, literal
from dialogsql.interpreter.values.conversions import convert, converter
from dialogsql.interpreter.values.failures import excerpt, type_error
from dialogsql.interpreter.values.types import (
    INT,
    NVARCHAR_MAX,
    Family,
    SqlType,
    Value,
)
from dialogsql.interpreter.values.xml.document import node_text
from dialogsql.interpreter.values.xml.items import is_element, string_value

_ATTRIBUTES, _ELEMENTS = 1, 2  # the flags


class _Document(NamedTuple):
    root: Value
    namespaces: dict[str, str]

    def find(self, path: str, start: Value) -> list[Value]:
        from lxml import etree

        if re.search(r"@mp:\w", path):
            raise unsupported("a metaproperty in OPENXML")
        try:
            found = start.xpath(path, namespaces=self.namespaces)
        except (etree.XPathError, ValueError):
            message = f"cannot read the XPath {excerpt(path)}"
            hint = "Declare each prefix in sp_xml_preparedocument's third argument."
            raise SqlError(
                6603, message, sqlstate="42601", hint=hint if ":" in path else None
            ) from None
        return found if isinstance(found, list) else [found]


def _root_of(text: Value) -> Value:
    """As a document of its own, so that a path can start at the top."""
    from lxml import etree

    try:
        elements = list(parse_fragment(str(text)).iterchildren("*"))
        if len(elements) != 1:
            raise MalformedXml("it must have exactly one element at its top")
    except MalformedXml as error:
        message = "the document is not well-formed XML"
        raise SqlError(6602, message, sqlstate="2200M", detail=error.reason) from None
    return etree.fromstring(node_text(elements[0]), safe_parser(recover=True))


@procedure(1, hdoc=INT, xmltext=XML_OR_TEXT, xpath_namespaces=XML_OR_TEXT)
def sp_xml_preparedocument(
    session: Session, hdoc: Value, xmltext: Value = None, xpath_namespaces: Value = None
) -> Outputs:
    declared = _root_of(xpath_namespaces).nsmap if xpath_namespaces else {}
    namespaces = {prefix: uri for prefix, uri in declared.items() if prefix}
    root = None if xmltext is None else _root_of(xmltext)
    handle = next(session.owned.document_numbers)
    session.owned.documents[handle] = _Document(root, namespaces)
    return {"@hdoc": handle}


@procedure(1, hdoc=INT)
def sp_xml_removedocument(session: Session, hdoc: int | None) -> None:
    _document(session, hdoc)
    del session.owned.documents[hdoc]


def _document(session: Session, handle: int | None) -> _Document:
    if handle not in session.owned.documents:
        message = f"no prepared document has the handle {'NULL' if handle is None else handle}"
        hint = "Get one with EXEC sp_xml_preparedocument @handle OUTPUT, @text."
        raise SqlError(8179, message, sqlstate="26000", hint=hint)
    found: _Document = session.owned.documents[handle]
    return found


@TABLE_FUNCTIONS.define("OPENXML", help="Rows from a prepared document. It needs WITH (columns).")
def edge_table(
    rules: Rules, handle: Compiled, row_path: Compiled, flags: Compiled | None = None
) -> RowSource:
    raise unsupported("OPENXML without WITH", "List the columns after WITH.")


def open_xml_with(
    rules: Rules,
    arguments: Sequence[Compiled],
    columns: Sequence[tuple[str, SqlType, str | None, bool]],
) -> RowSource:
    if not 2 <= len(arguments) <= 3:
        raise type_error(174, "OPENXML takes a document's handle, a path and perhaps flags")
    given = zip([*arguments, literal(0)], (INT, NVARCHAR_MAX, INT), strict=False)
    handle, row_path, flags = (convert(each, kind, rules).evaluate for each, kind in given)
    converters = [converter(NVARCHAR_MAX, kind, explicit=True) for _, kind, _, _ in columns]

    def row(document: _Document, node: Value, mapping: int) -> Iterator[Value]:
        for (name, kind, path, _), to_type in zip(columns, converters, strict=True):
            found = _named(node, name, mapping) if path is None else _at(path, node, document)
            text = _text(found[0], kind) if found else None
            yield to_type(text) if to_type else text

    def rows(frame: Frame) -> Iterator[tuple[Value, ...]]:
        document = _document(frame.session, handle(frame))
        mapping = (flags(frame) or 0) & (_ATTRIBUTES | _ELEMENTS) or _ATTRIBUTES
        if document.root is None or not (path := (row_path(frame) or "").strip()):
            return
        # lxml would start a relative path at the top element, and not above it.
        for node in document.find(path if path[0] in "/(" else f"/{path}", document.root):
            frame.session.engine.scheduler.scan_step()
            yield tuple(row(document, node, mapping))

    return RowSource([(name, kind) for name, kind, _, _ in columns], rows)


def _named(node: Value, name: str, mapping: int) -> list[Value]:
    if not is_element(node):
        return []
    if mapping & _ATTRIBUTES and name in node.keys():  # noqa: SIM118 (an element is no dict)
        return [node.get(name)]
    return [child for child in node if child.tag == name] if mapping & _ELEMENTS else []


def _at(path: str, node: Value, document: _Document) -> list[Value]:
    if is_element(node):
        return document.find(path, node)
    if path.strip() != ".":
        raise unsupported("in OPENXML, a path from a row that is not an element")
    return [node]


def _text(found: Value, kind: SqlType) -> str:
    if kind.family is Family.XML and is_element(found):
        return node_text(found)
    return string_value(found)


WITH_COLUMNS.add("OPENXML", open_xml_with)
