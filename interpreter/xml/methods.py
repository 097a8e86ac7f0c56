"""The methods of the xml type: value(), query(), exist() and nodes().

The query is a string literal, so it is translated and checked once, with the statement.
A row of nodes() stays inside its document: a path from it may climb to its parents.
"""

import base64
import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.broker.system_names import MANUAL_SPELLING_WARNING
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.values import numbers
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules, apply, literal
from dialogsql.interpreter.values.conversions import cast
from dialogsql.interpreter.values.failures import excerpt, type_error
from dialogsql.interpreter.values.for_json import markup_text
from dialogsql.interpreter.values.types import (
    BIT,
    NVARCHAR_MAX,
    VARBINARY_MAX,
    XML,
    Family,
    SqlType,
    Value,
    parse_type,
)
from dialogsql.interpreter.xml.document import Xml, content_text, escape_text, node_text
from dialogsql.interpreter.xml.xquery import CONTEXT, Translation, syntax_error

if TYPE_CHECKING:
    from dialogsql.interpreter.frames import Frame

_ARGUMENT_COUNTS = {"value": 2, "query": 1, "exist": 1, "nodes": 1}

# lxml starts a path only from an element, so other nodes are reached from one by a first step.
_FROM_ELEMENT = ""
_FROM_ATTRIBUTE = "@*[$position]/"
_FROM_TEXT = "text()[1]/"
_FROM_TAIL = "following-sibling::text()[1]/"


class XQueryContext(NamedTuple):
    """What a query may refer to in the statement around it."""

    namespaces: Mapping[str, str]  # WITH XMLNAMESPACES; the default one has the prefix ""
    variable: Callable[[str], Compiled]
    column: Callable[[str], Compiled]


class _Node(Xml):
    """A row of nodes(). Its text is that of the node alone."""

    __slots__ = ("item",)

    def __init__(self, item: Value) -> None:
        super().__init__("")
        self.item = item

    @property
    def text(self) -> str:
        return _item_text(self.item)


class _Query:
    def __init__(self, query: str, rules: Rules, context: XQueryContext) -> None:
        self.translation = Translation(query, context.namespaces, strict=rules.strict)
        self._rules = rules
        self._paths = {_FROM_ELEMENT: self._compile(_FROM_ELEMENT)}
        self._references = {
            variable: _bindable(
                context.variable(name) if function == "sql:variable" else context.column(name)
            )
            for variable, (function, name) in self.translation.references.items()
        }

    def _compile(self, first_step: str) -> Callable[..., Value]:
        from lxml import etree

        def respelled(_: object) -> bool:
            self._rules.warn(MANUAL_SPELLING_WARNING)
            return True

        extensions: Value = {
            (None, "respelled"): respelled,
            (None, "upper-case"): lambda _, item: _first_string(item).upper(),
            (None, "lower-case"): lambda _, item: _first_string(item).lower(),
        }
        xpath = self.translation.xpath.replace(CONTEXT, first_step)
        try:
            return etree.XPath(xpath, extensions=extensions, regexp=False)
        except (etree.XPathError, ValueError) as error:
            raise syntax_error(self.translation.query, f"{error}.") from None

    def items(self, document: Xml, frame: "Frame") -> list[Value]:
        """The nodes found, or the one number, string or truth value."""
        from lxml import etree

        element, first_step, position = _starting_point(document)
        if first_step not in self._paths:
            self._paths[first_step] = self._compile(first_step)
        variables: dict[str, Value] = {
            name: [] if (value := reference.evaluate(frame)) is None else value
            for name, reference in self._references.items()
        }
        try:
            found = self._paths[first_step](
                element, position=position, **self.translation.strings, **variables
            )
        except (etree.XPathError, ValueError, TypeError) as error:
            raise syntax_error(self.translation.query, f"{error}.") from None
        if isinstance(found, list):
            return found
        return [] if isinstance(found, float) and not math.isfinite(found) else [found]


def _bindable(reference: Compiled) -> Compiled:
    """An SQL value as XPath holds it: a number, a truth value or a string."""
    as_atom: Callable[[Value], Value] = markup_text(reference.type)
    if reference.type.is_number:
        as_atom = float
    elif reference.type.family in (Family.BIT, Family.BOOLEAN):
        as_atom = bool
    return apply(as_atom, reference.type, reference)


def _starting_point(document: Xml) -> tuple[Value, str, int]:
    item = document.item if isinstance(document, _Node) else document.root
    if not isinstance(item, str):
        return item, _FROM_ELEMENT, 0
    found: Value = item  # lxml's strings remember where they came from
    element = found.getparent()
    if found.is_attribute:
        return element, _FROM_ATTRIBUTE, element.keys().index(found.attrname) + 1
    return element, _FROM_TAIL if found.is_tail else _FROM_TEXT, 0


def _string_value(item: Value) -> str:
    if isinstance(item, bool):
        return "true" if item else "false"
    if isinstance(item, float):
        return numbers.shortest_float_text(item)
    if isinstance(item, str | tuple):
        return str(item)
    return str(item.xpath("string()") if isinstance(item.tag, str) else item.text or "")


def _first_string(argument: Value) -> str:
    items = argument if isinstance(argument, list) else [argument]
    return _string_value(items[0]) if items else ""


def _item_text(item: Value) -> str:
    if not hasattr(item, "tag"):
        return escape_text(_string_value(item))
    if item.getparent() is None:
        return content_text(item)
    return node_text(deepcopy(item))  # a copy declares only the ancestors' namespaces that it uses


def _literals(method: str, target: Compiled, arguments: Sequence[Compiled]) -> list[str]:
    if method == "modify":
        raise unsupported("the xml method modify()", "Build the new value with FOR XML.")
    if target.type.family is not Family.XML:
        message = f"a value of type {target.type} has no method {method}()"
        raise type_error(258, message, "CAST it to xml first.")
    if method not in _ARGUMENT_COUNTS:
        hint = "The methods are value, query, exist and nodes, in lower case."
        raise type_error(227, f"xml has no method {method}()", hint)
    if len(arguments) != _ARGUMENT_COUNTS[method]:
        wanted = "a query and a type" if method == "value" else "one query"
        raise type_error(174, f"the xml method {method}() takes {wanted}")
    if not all(each.constant and isinstance(each.value, str) for each in arguments):
        message = f"the arguments of the xml method {method}() must be string literals"
        raise type_error(8172, message, 'Use sql:variable("@name") inside the query.')
    return [each.value for each in arguments]


def call_method(
    method: str,
    target: Compiled,
    arguments: Sequence[Compiled],
    rules: Rules,
    context: XQueryContext,
) -> Compiled:
    text, *type_name = _literals(method, target, arguments)
    query = _Query(text, rules, context)

    def result(result_type: SqlType, summarise: Callable[[list[Value]], Value]) -> Compiled:
        def evaluate(frame: "Frame") -> Value:
            document = target.evaluate(frame)
            return None if document is None else summarise(query.items(document, frame))

        return Compiled(result_type, evaluate)

    if method == "exist":
        return result(BIT, lambda items: int(bool(items)))
    if method == "query":
        return result(XML, _atoms if query.translation.atomises else _fragment)
    if method == "nodes":
        raise type_error(227, "nodes() gives rows, so it belongs in FROM or CROSS APPLY")
    found = result(NVARCHAR_MAX, lambda items: _single_value(items, text))
    return _typed(found, parse_type(type_name[0]), rules)


def _atoms(items: list[Value]) -> Xml:
    return Xml(escape_text(" ".join(map(_string_value, items))))


def _fragment(items: list[Value]) -> Xml:
    if any(getattr(item, "is_attribute", False) for item in items):
        message = "query() cannot give an attribute outside an element"
        raise type_error(2396, message, "Use value(), or data(...) in the query.")
    return Xml("".join(map(_item_text, items)))


def _single_value(items: list[Value], query: str) -> str | None:
    if len(items) > 1:
        message = f"value() needs a single node, but {excerpt(query)} finds {len(items)}"
        raise type_error(2389, message, "Write (path)[1] for the first, or use nodes().")
    return _string_value(items[0]) if items else None


def _typed(text: Compiled, target: SqlType, rules: Rules) -> Compiled:
    if target.family in (Family.XML, Family.VARIANT):
        raise type_error(9500, f"value() cannot give {target}", "Use query() for xml.")
    if target.family is Family.BINARY:
        text = apply(_from_base64, VARBINARY_MAX, text)
    elif target.family is Family.DATETIME:
        return cast(text, target, rules, style=literal(127))  # XML's own form, with a zone
    elif target.family is not Family.STRING:
        text = apply(str.strip, NVARCHAR_MAX, text)
    return cast(text, target, rules)


def _from_base64(text: str) -> bytes | None:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return None


def nodes(
    target: Compiled, arguments: Sequence[Compiled], rules: Rules, context: XQueryContext
) -> RowSource:
    (text,) = _literals("nodes", target, arguments)
    query = _Query(text, rules, context)

    def rows(frame: "Frame") -> list[tuple[Value, ...]]:
        document = target.evaluate(frame)
        items = [] if document is None else query.items(document, frame)
        if not all(_is_node(item) for item in items):
            raise SqlError(2374, f"{excerpt(text)} does not give nodes", sqlstate="42804")
        return [(_Node(item),) for item in items]

    return RowSource([("", XML)], rows)


def _is_node(item: Value) -> bool:
    return hasattr(item, "tag") or (hasattr(item, "getparent") and item.getparent() is not None)
