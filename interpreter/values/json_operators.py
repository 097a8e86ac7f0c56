"""PostgreSQL's operators on JSON: `->`, `->>`, `#>`, `#>>`; and on jsonb `||`, `-`, `?` and `@>`.

An integer picks from an array, from its end if negative. Any other key is a name.
"""

from collections.abc import Iterable

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.interpreter.values import json_text
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.failures import excerpt, invalid_argument
from dialogsql.interpreter.values.types import BOOLEAN, JSON, JSONB, TEXT, Family, Value


def _key(key: Compiled, rules: Rules) -> Compiled:
    return key if key.type.family is Family.INTEGER else convert(key, TEXT, rules)


def member(document: Compiled, key: Compiled, rules: Rules, *, as_text: bool) -> Compiled:
    if document.type.family is not Family.JSON:
        document = convert(document, JSON, rules)

    def find(text: str, wanted: str | int) -> str | None:
        parts = {each.key: each.text for each in json_text.members(json_text.trimmed(text))}
        found = parts.get(wanted + len(parts) if isinstance(wanted, int) and wanted < 0 else wanted)
        return json_text.unquote(found) if found and as_text else found

    return apply(find, TEXT if as_text else document.type, document, _key(key, rules))


def path_steps(path: str) -> list[str]:
    """The items of a path such as '{a,0}'."""
    if not (path.startswith("{") and path.endswith("}")):
        raise invalid_argument(UNNUMBERED, f"{excerpt(path)} is not a path", "Write '{a,b}'.")
    return [step.strip().strip('"') for step in path[1:-1].split(",") if step]


def follow(text: str, steps: Iterable[str], *, as_text: bool) -> str | None:
    text = json_text.trimmed(text)
    for step in steps:
        members = list(json_text.members(text))
        parts = {str(each.key): each.text for each in members}
        if text[0] == "[":
            parts |= {str(at - len(members)): each.text for at, each in enumerate(members)}
        if step not in parts:
            return None
        text = parts[step]
    return json_text.unquote(text) if as_text else text


def at_path(document: Compiled, path: Compiled, rules: Rules, *, as_text: bool) -> Compiled:
    if document.type.family is not Family.JSON:
        document = convert(document, JSON, rules)
    return apply(
        lambda text, steps: follow(text, path_steps(steps), as_text=as_text),
        TEXT if as_text else document.type,
        document,
        convert(path, TEXT, rules),
    )


def has_key(document: Compiled, key: Compiled, rules: Rules) -> Compiled:
    def has(text: str, sought: str) -> bool:
        value = json_text.load(text)
        return sought in (value if isinstance(value, dict | list) else [value])

    return apply(has, BOOLEAN, convert(document, JSONB, rules), convert(key, TEXT, rules))


def jsonb_contains(first: str, second: str) -> bool:
    outer, inner = json_text.load(first), json_text.load(second)
    if isinstance(outer, list) and not isinstance(inner, dict | list):
        inner = [inner]
    return _contains(outer, inner)


def contains(whole: Compiled, part: Compiled, rules: Rules) -> Compiled:
    return apply(jsonb_contains, BOOLEAN, convert(whole, JSONB, rules), convert(part, JSONB, rules))


def _contains(outer: Value, inner: Value) -> bool:
    if type(outer) is not type(inner):
        return False
    if isinstance(inner, dict):
        return all(key in outer and _contains(outer[key], each) for key, each in inner.items())
    if isinstance(inner, list):
        return all(any(_contains(item, each) for item in outer) for each in inner)
    return bool(outer == inner)


def removed(text: str, unwanted: str | int) -> str:
    container = json_text.load(text)
    if isinstance(container, dict) and isinstance(unwanted, str):
        container.pop(unwanted, None)
    elif not isinstance(container, list):
        raise invalid_argument(UNNUMBERED, "cannot delete that from this jsonb")
    elif isinstance(unwanted, str):
        container = [item for item in container if item != unwanted]
    elif -len(container) <= unwanted < len(container):
        del container[unwanted]
    return json_text.dump_jsonb(container)


def without(document: Compiled, key: Compiled, rules: Rules) -> Compiled:
    return apply(removed, JSONB, document, _key(key, rules))


def are_jsonb(left: Compiled, right: Compiled) -> bool:
    """Whether `||` merges: a literal object or array beside a jsonb counts as one too."""
    return JSONB in (left.type, right.type) and _is_jsonb(left) and _is_jsonb(right)


def _is_jsonb(side: Compiled) -> bool:
    if side.constant and side.type.name == "varchar":
        return (side.value or "").lstrip().startswith(("{", "["))
    return side.type == JSONB


def merged(first: str, second: str) -> str:
    one, other = json_text.load(first), json_text.load(second)
    if isinstance(one, dict) and isinstance(other, dict):
        return json_text.dump_jsonb(one | other)
    as_lists = [each if isinstance(each, list) else [each] for each in (one, other)]
    return json_text.dump_jsonb(as_lists[0] + as_lists[1])


def merge(left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    return apply(merged, JSONB, convert(left, JSONB, rules), convert(right, JSONB, rules))
