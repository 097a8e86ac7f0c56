"""The three statements of modify(). Each changes the focus's document, which is a fresh copy."""

from collections.abc import Callable

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.values.failures import type_error
from dialogsql.interpreter.values.types import Value
from dialogsql.interpreter.values.xml.constructors import add_attributes
from dialogsql.interpreter.values.xml.document import escape_text, parse_xml
from dialogsql.interpreter.values.xml.items import (
    Items,
    as_attribute,
    is_document,
    is_element,
    is_node,
    joined_values,
    markup,
)
from dialogsql.interpreter.values.xml.paths import Expression, Focus
from dialogsql.interpreter.values.xml.xquery import Compiler

Change = Callable[[Focus], None]

_PLACES = ("as first into", "as last into", "into", "before", "after")


def compile_change(compiler: Compiler) -> Change:
    reader = compiler.reader
    if reader.accept("insert"):
        source = compiler.sequence()
        place = next((each for each in _PLACES if reader.accept(*each.split())), None)
        if place is None:
            raise reader.error('Expected "into", "before" or "after".')
        return _at_one_node(compiler.single(), source, lambda at, new: _insert(at, new, place))
    if reader.accept("replace", "value", "of"):
        target = compiler.single()
        reader.expect("with")
        return _at_one_node(target, compiler.sequence(), _replace)
    if reader.accept("delete"):
        doomed = compiler.sequence()
        return lambda focus: _delete(doomed(focus))
    raise reader.error('Expected "insert", "delete" or "replace value of".', 6305)


def _at_one_node(
    target: Expression, source: Expression, change: Callable[[Value, Items], None]
) -> Change:
    """Nothing happens if the target is not there."""

    def run(focus: Focus) -> None:
        found = target(focus)
        if len(found) > 1 or not all(map(is_node, found)):
            message = "the target of modify() must be a single node"
            raise type_error(2226, message, "Write (path)[1] for the first.")
        if found:
            change(found[0], source(focus))

    return run


def _insert(target: Value, items: Items, place: str) -> None:
    is_inside = place.endswith("into")
    if not is_element(target) or not isinstance(target.tag, str):
        raise type_error(2240, f'the target of "insert ... {place}" must be an element')
    parent = target if is_inside else target.getparent()
    if parent is None or (is_document(parent) and any(map(as_attribute, items))):
        raise type_error(2240, "there is no element to insert that into")
    add_attributes(parent, items)
    text = markup(each for each in items if not as_attribute(each))
    new = parse_xml(text, keep_space=True).root
    if is_inside:
        index = 0 if place == "as first into" else len(parent)
    else:
        index = parent.index(target) + (place == "after")
    # There may be text at that index already, which comes either before what is new or after it.
    old = _text_at(parent, index)
    before, after = ("", old) if place in ("as first into", "after") else (old, "")
    _set_text_at(parent, index, before + (new.text or ""))
    end = index + len(new)
    parent[index:index] = list(new)
    _set_text_at(parent, end, _text_at(parent, end) + after)


def _replace(target: Value, items: Items) -> None:
    if is_element(target):
        message = '"replace value of" needs an attribute or a text node'
        raise type_error(2356, message, "Write (path/text())[1].")
    value = joined_values(items)
    parse_xml(escape_text(value))  # refuses the characters that XML cannot hold
    if target.is_attribute:
        target.getparent().set(target.attrname, value)
    else:
        setattr(target.getparent(), "tail" if target.is_tail else "text", value or None)


def _delete(items: Items) -> None:
    if not all(map(is_node, items)) or any(map(is_document, items)):
        raise SqlError(2264, "delete takes only nodes inside the document", sqlstate="42804")
    # Text goes first, since removing an element joins the text around it.
    for item in sorted(items, key=is_element):
        if not is_element(item):
            if item.is_attribute:
                item.getparent().attrib.pop(item.attrname, None)
            else:
                _replace(item, [])
        elif (parent := item.getparent()) is not None:
            index = parent.index(item)
            _set_text_at(parent, index, _text_at(parent, index) + (item.tail or ""))
            parent.remove(item)


def _text_at(parent: Value, index: int) -> str:
    """The text just before a child."""
    return (parent[index - 1].tail if index else parent.text) or ""


def _set_text_at(parent: Value, index: int, text: str) -> None:
    if index:
        parent[index - 1].tail = text or None
    else:
        parent.text = text or None
