"""FOR XML: a query's rows as XML.

Every mode becomes a plan of elements, made once from the columns' names. A NULL leaves its
element or attribute out. Values are always escaped, and names are checked or escaped, so the
rows can never change the shape of the result. Rows are read one at a time, and no more are read
once the text is too long.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple

from dialogsql.engine.errors import SqlError, limit_exceeded, unsupported
from dialogsql.interpreter.values.compiled import OutputColumn
from dialogsql.interpreter.values.failures import bounded, bounded_escape, bounded_join, type_error
from dialogsql.interpreter.values.for_json import (
    Write,
    auto_levels,
    markup_text,
    runs,
    unless_empty,
)
from dialogsql.interpreter.values.types import NVARCHAR_MAX, XML, Family, Row, SqlType, Value
from dialogsql.interpreter.values.xml.document import escape_attribute, escape_text, parse_xml

_NAME = r"[^\W\d][\w.\-]*"
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_DEEPEST_PATH = 128

# data() values are set apart by a space. These mark their ends, and no escaped text holds them.
_ATOM_START, _ATOM_END = "\x01", "\x02"


class ForXml(NamedTuple):
    mode: str  # PATH, RAW or AUTO
    element: str | None = None
    root: str | None = None
    elements: bool = False
    xsinil: bool = False
    typed: bool = False
    namespaces: Mapping[str, str] = MappingProxyType({})

    @property
    def type(self) -> SqlType:
        return XML if self.typed else NVARCHAR_MAX


class _Element:
    """The plan for an element. With no name, only its content is written."""

    def __init__(self, name: str, *, nil: bool = False, required: bool = False) -> None:
        self.name = name
        self.declarations = ""
        self.attributes: dict[str, Write] = {}
        self.content: list[_Element | Write] = []
        self._nil = nil
        self._required = required

    def child(self, name: str, *, nil: bool, merge: bool) -> "_Element":
        last = self.content[-1] if self.content else None
        if not (merge and isinstance(last, _Element) and last.name == name):
            last = _Element(name, nil=nil)
            self.content.append(last)
        return last

    def add_attribute(self, name: str, write: Write) -> None:
        if not self.name:
            raise type_error(6864, f'attribute "{name}" has no element to go on')
        if name in self.attributes:
            raise type_error(6810, f'FOR XML would write the attribute "{name}" twice')
        self.attributes[name] = write

    def __call__(self, row: Row, nested: str | None = None) -> str | None:
        parts = (text for write in self.content if (text := write(row)) is not None)
        content = unless_empty(parts if nested is None else chain(parts, [nested]))
        inner = None if content is None else bounded_join("", content)
        if not self.name:
            return inner or ""
        values = ((name, write(row)) for name, write in self.attributes.items())
        present = (f' {name}="{text}"' for name, text in values if text is not None)
        attributes = bounded_join("", present) if self.attributes else ""
        start = f"<{self.name}{self.declarations}{attributes}"
        if inner is not None:
            return f"{start}>{inner}</{self.name}>"
        if self._nil and self.content:
            return f'{start} xsi:nil="true"/>'
        return f"{start}/>" if attributes or self._required else None


def for_xml(columns: Sequence[OutputColumn], options: ForXml) -> Callable[[Iterable[Row]], Value]:
    levels = _plan(columns, options)
    root = _Element(_checked(options.root, options) if options.root else "", required=True)
    top = levels[0][1]
    outermost = [root] if root.name else [top] if top.name else top.content
    for element in outermost:
        if isinstance(element, _Element):
            element.declarations = _declarations(options)

    def write(rows: Iterable[Row], depth: int) -> str:
        positions, element = levels[depth]
        if depth == len(levels) - 1:
            return bounded_join("", (element(row) or "" for row in rows))
        parents = (element(first, write(run, depth + 1)) for first, run in runs(rows, positions))
        return bounded_join("", filter(None, parents))

    def build(found: Iterable[Row]) -> Value:
        if (rows := unless_empty(found)) is None:
            return None
        text = bounded(root((), write(rows, 0)) or "").replace(_ATOM_END + _ATOM_START, " ")
        text = text.replace(_ATOM_START, "").replace(_ATOM_END, "")
        return parse_xml(text, keep_space=True) if options.typed else text

    return build


def _plan(columns: Sequence[OutputColumn], options: ForXml) -> list[tuple[list[int], _Element]]:
    """The row's element, or for AUTO one a table, each with the positions of its columns."""
    mode = options.mode.upper()
    if mode == "AUTO":
        tables = [(_escaped(name), at) for name, at in auto_levels(columns, "FOR XML")]
    elif mode in ("PATH", "RAW"):
        name = "row" if options.element is None else options.element
        tables = [(name and _checked(name, options), list(range(len(columns))))]
    else:
        raise unsupported(f"FOR XML {mode}", "Use FOR XML PATH.")
    add_column = _add_by_path if mode == "PATH" else _add_by_name
    levels = []
    for name, positions in tables:
        element = _Element(name, required=True)
        for position in positions:
            add_column(element, position, columns[position], options)
        levels.append((positions, element))
    return levels


def _add_by_name(element: _Element, position: int, column: OutputColumn, options: ForXml) -> None:
    if not (options.elements or column.type.family is Family.XML):
        if not column.name:
            raise type_error(6809, "FOR XML needs a name for every column", "Add an alias with AS.")
        element.add_attribute(_escaped(column.name), _value(position, column, escape_attribute))
        return
    if column.name:
        element = element.child(_escaped(column.name), nil=options.xsinil, merge=False)
    element.content.append(_value(position, column, escape_text))


def _add_by_path(element: _Element, position: int, column: OutputColumn, options: ForXml) -> None:
    *parents, last = column.name.split("/")
    if len(parents) > _DEEPEST_PATH:
        raise limit_exceeded("the depth of a FOR XML path", _DEEPEST_PATH)
    for name in parents:
        element = element.child(_checked(name, options), nil=options.xsinil, merge=True)
    if last.startswith("@"):
        if element.content:
            message = f'attribute "{column.name}" must come before the content of its element'
            raise type_error(6852, message, "Move its column to the left.")
        if column.type.family is Family.XML:
            raise type_error(6851, f'the xml column "{column.name}" cannot be an attribute')
        element.add_attribute(
            _checked(last[1:], options), _value(position, column, escape_attribute)
        )
    elif last == "data()":
        element.content.append(
            _between(_ATOM_START, _value(position, column, escape_text), _ATOM_END)
        )
    elif last == "comment()":
        element.content.append(_between("<!--", _value(position, column, _without("--")), "-->"))
    elif instruction := re.fullmatch(rf"processing-instruction\(({_NAME})\)", last):
        body = _value(position, column, _without("?>"))
        element.content.append(_between(f"<?{instruction[1]} ", body, "?>"))
    else:
        if column.name and last not in ("*", "text()", "node()"):
            element = element.child(_checked(last, options), nil=options.xsinil, merge=True)
        element.content.append(_value(position, column, escape_text))


def _value(position: int, column: OutputColumn, escape: Callable[[str], str]) -> Write:
    text_of = markup_text(column.type)
    is_markup = column.type.family is Family.XML and escape is escape_text

    def write(row: Row) -> str | None:
        if row[position] is None:
            return None
        text = text_of(row[position])
        if is_markup:
            return text
        return bounded_escape(_escape_controls, escape(text))

    return write


def _escape_controls(text: str) -> str:
    return _CONTROL.sub(lambda match: f"&#x{ord(match[0]):02X};", text)


def _between(start: str, write: Write, end: str) -> Write:
    return lambda row: None if (text := write(row)) is None else start + text + end


def _without(forbidden: str) -> Callable[[str], str]:
    """Comments and processing instructions have no way to escape their own end."""

    def check(text: str) -> str:
        if forbidden in text + "-":
            message = f'an XML comment or processing instruction cannot hold "{forbidden}"'
            raise SqlError(9322, message, sqlstate="2200S")
        return text

    return check


def _checked(name: str, options: ForXml) -> str:
    if not re.fullmatch(rf"({_NAME}:)?{_NAME}", name):
        raise type_error(6850, f'"{name}" is not a valid name in XML')
    prefix = name.rpartition(":")[0]
    if prefix not in ("", "xml", *options.namespaces) and not (prefix == "xsi" and options.xsinil):
        message = f'the prefix of "{name}" is not declared'
        raise type_error(6846, message, f"Start with WITH XMLNAMESPACES ('uri' AS {prefix}).")
    return name


def _escaped(name: str) -> str:
    """RAW and AUTO spell a character that a name cannot hold as _x0020_."""
    return re.sub(r"^[\d.\-]|[^\w.\-:]", lambda match: f"_x{ord(match[0]):04X}_", name)


def _declarations(options: ForXml) -> str:
    namespaces = dict(options.namespaces) | ({"xsi": _XSI} if options.xsinil else {})
    return "".join(
        f' xmlns{prefix and ":" + _checked(prefix, options)}="{escape_attribute(uri)}"'
        for prefix, uri in reversed(namespaces.items())
    )
