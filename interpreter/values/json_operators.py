"""PostgreSQL's operators on JSON: `->` and `->>`, and on jsonb `||` and `-`.

An integer picks from an array, from its end if negative. Any other key is a name.
"""

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.interpreter.values import json_text
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.failures import invalid_argument
from dialogsql.interpreter.values.types import JSON, JSONB, TEXT, Family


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


def without(document: Compiled, key: Compiled, rules: Rules) -> Compiled:
    def remove(text: str, unwanted: str | int) -> str:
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

    return apply(remove, JSONB, document, _key(key, rules))


def are_jsonb(left: Compiled, right: Compiled) -> bool:
    """Whether `||` merges: a literal object or array beside a jsonb counts as one too."""
    return JSONB in (left.type, right.type) and _is_jsonb(left) and _is_jsonb(right)


def _is_jsonb(side: Compiled) -> bool:
    if side.constant and side.type.name == "varchar":
        return (side.value or "").lstrip().startswith(("{", "["))
    return side.type == JSONB


def merge(left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    def merged(first: str, second: str) -> str:
        one, other = json_text.load(first), json_text.load(second)
        if isinstance(one, dict) and isinstance(other, dict):
            return json_text.dump_jsonb(one | other)
        as_lists = [each if isinstance(each, list) else [each] for each in (one, other)]
        return json_text.dump_jsonb(as_lists[0] + as_lists[1])

    return apply(merged, JSONB, convert(left, JSONB, rules), convert(right, JSONB, rules))
