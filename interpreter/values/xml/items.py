"""What an XQuery gives: a list of items.

An item is an element, a text or attribute node (a string of lxml's, which remembers where it came
from), a new attribute, or an atom: a plain string, a float or a truth value.
"""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import NamedTuple

from dialogsql.interpreter.values import numbers
from dialogsql.interpreter.values.failures import bounded_join
from dialogsql.interpreter.values.types import Value
from dialogsql.interpreter.values.xml.document import content_text, escape_text, node_text

Items = list[Value]


class Attribute(NamedTuple):
    """One that belongs to no element yet. A name in a namespace is `{uri}name`."""

    name: str
    value: str


def is_element(item: Value) -> bool:
    """Comments and processing instructions count, as they do for lxml."""
    return hasattr(item, "tag")


def is_document(item: Value) -> bool:
    return is_element(item) and item.getparent() is None


def is_node(item: Value) -> bool:
    return is_element(item) or (hasattr(item, "getparent") and item.getparent() is not None)


def as_attribute(item: Value) -> Attribute | None:
    if getattr(item, "is_attribute", False):
        return Attribute(item.attrname, str(item))
    return item if isinstance(item, Attribute) else None


def string_value(item: Value) -> str:
    if isinstance(item, bool):
        return "true" if item else "false"
    if isinstance(item, float):
        return numbers.shortest_float_text(item)
    if isinstance(item, Attribute):
        return item.value
    if not is_element(item):
        return str(item)
    return str(item.xpath("string()") if isinstance(item.tag, str) else item.text or "")


def joined_values(items: Iterable[Value]) -> str:
    return bounded_join(" ", map(string_value, items))


def is_true(items: Items) -> bool:
    return bool(items) and (is_node(items[0]) or bool(items[0]))


def markup(items: Iterable[Value]) -> str:
    """The items as XML. Neighbouring atoms have a space between them."""

    def parts() -> Iterator[str]:
        after_atom = False
        for item in items:
            is_atom = not is_node(item)
            yield " " * (is_atom and after_atom) + _item_markup(item)
            after_atom = is_atom

    return bounded_join("", parts())


def _item_markup(item: Value) -> str:
    if not is_element(item):
        return escape_text(string_value(item))
    if is_document(item):
        return content_text(item)
    return node_text(deepcopy(item))  # a copy declares only the ancestors' namespaces that it uses
