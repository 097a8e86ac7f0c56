"""Running a path expression with lxml.

A path such as `../head/id` or `/order/head/id` looks at all the children of an element, and gives
the same answer from each of them. So a document remembers such answers, or else reading one for
each row of nodes() would take quadratic time.
"""

import math
from collections.abc import Callable, Hashable, Mapping
from decimal import Context
from typing import NamedTuple

from dialogsql.engine.broker.system_names import MANUAL_SPELLING_WARNING
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.for_json import markup_text
from dialogsql.interpreter.values.types import Family, Value
from dialogsql.interpreter.values.xml.extensions import EXTENSIONS
from dialogsql.interpreter.values.xml.items import Items, is_element, string_value
from dialogsql.interpreter.values.xml.reader import Reader
from dialogsql.interpreter.values.xml.translation import CONTEXT, Translation

# lxml starts a path only from an element, so other nodes are reached from one by a first step.
_FROM_ELEMENT = ""
_FROM_ATTRIBUTE = "@*[$position]/"
_FROM_TEXT = "text()[1]/"
_FROM_TAIL = "following-sibling::text()[1]/"
_MOST_EXACT_DIGITS = 15
_MOST_ANSWERS = 256  # that one document remembers


class XQueryContext(NamedTuple):
    """What a query may refer to in the statement around it."""

    namespaces: Mapping[str, str]  # WITH XMLNAMESPACES; the default one has the prefix ""
    variable: Callable[[str], Compiled]
    column: Callable[[str], Compiled]
    count_step: Callable[[], None]  # lets a long FLWOR give way to other sessions


class _Answer(NamedTuple):
    ancestor: Value  # the element from which the path went down, or None for the document
    variables: list[tuple[type, Value]]
    items: Items


class Focus(NamedTuple):
    """Where an expression runs."""

    item: Value
    frame: Context
    count_step: Callable[[], None]
    variables: Mapping[str, Items]
    answers: dict[Hashable, _Answer]  # the document's, the latest one for each path


class Path:
    def __init__(self, reader: Reader, context: XQueryContext, rules: Rules) -> None:
        self.translation = Translation(reader, context.namespaces, strict=rules.strict)
        self._reader = reader
        self._rules = rules
        self._steps_up = self.translation.steps_up()
        self._key = self.translation.xpath, *self.translation.strings.values()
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

        functions = EXTENSIONS | {"respelled": respelled}
        extensions: Value = {(None, name): function for name, function in functions.items()}
        xpath = self.translation.xpath.replace(CONTEXT, first_step)
        try:
            return etree.XPath(xpath, extensions=extensions, regexp=False)
        except (etree.XPathError, ValueError) as error:
            raise self._reader.error(f"{error}.") from None

    def items(self, focus: Focus) -> Items:
        """The nodes found, or the one number, string or truth value."""
        variables: dict[str, Value] = {
            name: [] if (value := reference.evaluate(focus.frame)) is None else value
            for name, reference in self._references.items()
        }
        for name, written in self.translation.variables.items():
            variables[name] = _as_variable(focus.variables[written])
        if self._steps_up == 0:
            return self._search(focus.item, variables)

        ancestor = None if self._steps_up is None else _ancestor(focus.item, self._steps_up)
        typed = [(type(each), each) for each in variables.values()]  # since True == 1.0
        answer = focus.answers.get(self._key)
        if answer is None or answer.ancestor is not ancestor or answer.variables != typed:
            if len(focus.answers) == _MOST_ANSWERS:
                focus.answers.clear()
            answer = _Answer(ancestor, typed, self._search(focus.item, variables))
            focus.answers[self._key] = answer
        return answer.items

    def _search(self, item: Value, variables: Mapping[str, Value]) -> Items:
        from lxml import etree

        element, first_step, position = _starting_point(item)
        if first_step not in self._paths:
            self._paths[first_step] = self._compile(first_step)
        try:
            found = self._paths[first_step](
                element, position=position, **self.translation.strings, **variables
            )
        except (etree.XPathError, ValueError, TypeError) as error:
            raise self._reader.error(f"{error}.") from None
        if isinstance(found, list):
            return found
        return [] if isinstance(found, float) and not math.isfinite(found) else [found]


def _bindable(reference: Compiled) -> Compiled:
    """An SQL value as XPath holds it: a document, a number, a truth value or a string."""
    as_text = markup_text(reference.type)

    def as_held(value: Value) -> Value:
        if reference.type.family is Family.XML:
            return [value.root]
        if reference.type.family in (Family.BIT, Family.BOOLEAN):
            return bool(value)
        if reference.type.is_number and abs(value) < 10**_MOST_EXACT_DIGITS:
            return float(value)
        return as_text(value)

    return apply(as_held, reference.type, reference)


def _as_variable(items: Items) -> Value:
    """lxml can bind elements, or one atom."""
    if len(items) != 1 or is_element(items[0]):
        return items
    return items[0] if isinstance(items[0], float | bool) else string_value(items[0])


def _starting_point(item: Value) -> tuple[Value, str, int]:
    if is_element(item):
        return item, _FROM_ELEMENT, 0
    element = item.getparent()
    if item.is_attribute:
        return element, _FROM_ATTRIBUTE, element.keys().index(item.attrname) + 1
    return element, _FROM_TAIL if item.is_tail else _FROM_TEXT, 0


Expression = Callable[[Focus], Items]


def _ancestor(item: Value, steps: int) -> Value:
    """The element that many steps up. If there is none, a new object, which matches no answer."""
    found = item.getparent() if getattr(item, "is_tail", False) else item  # lxml's is a sibling
    for _ in range(steps):
        if (found := found.getparent()) is None:
            return object()
    return found
