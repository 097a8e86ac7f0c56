"""XQuery's constructors: `<a b="{...}">{...}</a>`, and `element`, `attribute` or `text {...}`.

A new element is written as text and then parsed, so lxml checks its names and its prefixes.
"""

import html
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple, Protocol

from dialogsql.interpreter.values.failures import bounded, bounded_join, check_length, type_error
from dialogsql.interpreter.values.types import Value
from dialogsql.interpreter.values.xml.document import escape_attribute, escape_text, parse_xml
from dialogsql.interpreter.values.xml.items import (
    Attribute,
    Items,
    as_attribute,
    joined_values,
    markup,
)
from dialogsql.interpreter.values.xml.paths import Expression, Focus
from dialogsql.interpreter.values.xml.reader import NAME, Reader

_QUALIFIED = rf"{NAME}(?::{NAME})?"
_COMMENT_OR_INSTRUCTION = r"(?s)\s*(<!--.*?-->|<\?.*?\?>)"
_PLAIN_TEXT = r"(?s)(?:\{\{|\}\}|<!\[CDATA\[.*?\]\]>|[^{}<])++"

_Text = Callable[[Focus], str]


class _Element(NamedTuple):
    name: str
    declarations: Mapping[str, str]  # by prefix
    attributes: Mapping[str, _Text]
    content: Sequence[Expression]

    def build(self, focus: Focus) -> Items:
        parts = [each(focus) for each in self.content]
        start = self.name
        for prefix, uri in self.declarations.items():
            start += f' xmlns{":" * bool(prefix)}{prefix}="{escape_attribute(uri)}"'
        for name, value in self.attributes.items():
            start = bounded(f'{start} {name}="{escape_attribute(value(focus))}"')
        texts = (markup(each for each in part if not as_attribute(each)) for part in parts)
        inner = bounded_join("", texts)
        (element,) = nodes_of(f"<{start}>{inner}</{self.name}>")
        element[:] = list(element)  # lxml then drops the declarations that children repeat
        for part in parts:
            add_attributes(element, part)
        return [element]


def nodes_of(text: str) -> Items:
    check_length(len(text))
    found: Items = parse_xml(text, keep_space=True).root.xpath("node()")
    return found


def add_attributes(element: Value, items: Items) -> None:
    for name, value in filter(None, map(as_attribute, items)):
        if name in element.attrib:
            raise type_error(6308, f'the element would have two attributes called "{name}"')
        try:
            element.set(name, value)
        except ValueError as error:
            raise type_error(6308, f'cannot make the attribute "{name}": {error}') from None


class ExpressionCompiler(Protocol):
    """What a constructor needs in order to compile the expressions inside it."""

    reader: Reader
    namespaces: dict[str, str]

    def sequence(self) -> Expression: ...

    def nested(self) -> AbstractContextManager[None]: ...


def constructor(compiler: ExpressionCompiler) -> Expression | None:
    """The constructor that comes next, if one does."""
    reader = compiler.reader
    if found := reader.match(_COMMENT_OR_INSTRUCTION):
        return _fixed(found[1])
    if reader.accept("<"):
        return _direct_element(compiler)
    if reader.accept("text", "{"):
        text = _enclosed(compiler)
        return lambda focus: nodes_of(escape_text(joined_values(text(focus))))
    if reader.peek() not in ("element", "attribute") or reader.peek(2) != "{":
        return None
    kind, name, _ = reader.next(), reader.next(), reader.next()
    content = _enclosed(compiler)
    if kind == "element":
        return _Element(name, _declarations(compiler, name, []), {}, [content]).build
    prefix, _, local = name.rpartition(":")
    expanded = f"{{{_uri(compiler, prefix)}}}{local}" if prefix else local
    return lambda focus: [Attribute(expanded, joined_values(content(focus)))]


def _fixed(text: str) -> Expression:
    return lambda focus: nodes_of(text)


def _enclosed(compiler: ExpressionCompiler) -> Expression:
    """What follows a `{`."""
    if compiler.reader.accept("}"):
        return lambda focus: []
    inner = compiler.sequence()
    compiler.reader.expect("}")
    return inner


def _direct_element(compiler: ExpressionCompiler) -> Expression:
    """What follows a `<`."""
    reader = compiler.reader
    if (name := reader.match(_QUALIFIED)) is None:
        raise reader.error('Expected a name after "<".')
    declared: dict[str, str] = {}
    attributes: dict[str, _Text] = {}
    while found := reader.match(rf"\s+({_QUALIFIED})\s*=\s*"):
        if found[1].partition(":")[0] == "xmlns":
            declared[found[1].partition(":")[2]] = reader.string()
        else:
            attributes[found[1]] = _attribute_value(compiler)
    compiler.namespaces = compiler.namespaces | declared
    content = []
    if not reader.match(r"\s*/>"):
        reader.expect(">")
        content = _content(compiler)
        reader.expect(name[0], ">")
    declarations = declared | _declarations(compiler, name[0], list(attributes))
    return _Element(name[0], declarations, attributes, content).build


def _attribute_value(compiler: ExpressionCompiler) -> _Text:
    reader = compiler.reader
    if (opening := reader.match("[\"']")) is None:
        raise reader.error("Expected the value of an attribute, in quotes.")
    quote = opening[0]
    parts: list[str | Expression] = []
    while True:
        if plain := reader.match(rf"(?:{quote * 2}|\{{\{{|\}}\}}|[^{quote}{{}}])++"):
            parts.append(html.unescape(_single_braces(plain[0]).replace(quote * 2, quote)))
        elif reader.match(r"\{"):
            parts.append(_enclosed(compiler))
        elif reader.match(quote):
            return partial(_attribute_text, parts)
        else:
            raise reader.error("The value of an attribute is not closed.")


def _attribute_text(parts: Sequence[str | Expression], focus: Focus) -> str:
    texts = (each if isinstance(each, str) else joined_values(each(focus)) for each in parts)
    return bounded_join("", texts)


def _content(compiler: ExpressionCompiler) -> list[Expression]:
    """Up to and including the `</` of the end tag. White space alone is dropped."""
    reader = compiler.reader
    parts = []
    while not reader.match("</"):
        if plain := reader.match(_PLAIN_TEXT):
            parts += [_fixed(_single_braces(plain[0]))] if plain[0].strip() else []
        elif reader.match(r"\{"):
            parts.append(_enclosed(compiler))
        else:
            with compiler.nested():
                if (child := constructor(compiler)) is None:
                    raise reader.error("An element is not closed.")
            parts.append(child)
    return parts


def _single_braces(text: str) -> str:
    return text.replace("{{", "{").replace("}}", "}")


def _declarations(
    compiler: ExpressionCompiler, element: str, attributes: list[str]
) -> dict[str, str]:
    """The namespaces that these names use."""
    prefixes = [name.rpartition(":")[0] for name in attributes if ":" in name]
    prefixes.insert(0, element.rpartition(":")[0])
    return {each: uri for each in prefixes if (uri := _uri(compiler, each)) and each != "xml"}


def _uri(compiler: ExpressionCompiler, prefix: str) -> str:
    if prefix and prefix not in compiler.namespaces:
        raise compiler.reader.error(f'The prefix "{prefix}" is not declared.', 2229)
    return compiler.namespaces.get(prefix, "")
