"""PostgreSQL's functions that take JSON apart, or gather it from pairs."""

from collections.abc import Callable

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.interpreter.builtins.functions.json_postgres import object_text, to_json
from dialogsql.interpreter.compiler.functions import (
    AGGREGATES,
    SCALARS,
    TABLE_FUNCTIONS,
    Aggregation,
    call_with_nulls,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values import json_operators, json_text
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules, apply
from dialogsql.interpreter.values.conversions import as_text, convert
from dialogsql.interpreter.values.failures import invalid_argument
from dialogsql.interpreter.values.json_text import Member
from dialogsql.interpreter.values.types import JSON, JSONB, TEXT, SqlType, Value, record

# A column of a function's rows: its name, its type, and how to get it from a member.
Part = tuple[str, SqlType, Callable[[Member], Value]]


def _define_rows(name: str, kind: SqlType, opener: str, help: str, *parts: Part) -> None:
    def build(rules: Rules, json: Compiled) -> RowSource:
        document = convert(json, kind, rules).evaluate

        def rows(frame: Frame) -> list[tuple[Value, ...]]:
            if (text := document(frame)) is None:
                return []
            text = json_text.trimmed(text)
            if text[0] != opener:
                wanted = "an object" if opener == "{" else "an array"
                raise invalid_argument(UNNUMBERED, f"{name} needs {wanted}")
            return [tuple(get(each) for _, _, get in parts) for each in json_text.members(text)]

        return RowSource([(column, column_type) for column, column_type, _ in parts], rows)

    TABLE_FUNCTIONS.define(name, help=help)(build)


def _define_extraction(name: str, kind: SqlType, *, gives_text: bool, help: str) -> None:
    def build(rules: Rules, json: Compiled, *path: Compiled) -> Compiled:
        def find(text: str, *steps: str) -> str | None:
            return json_operators.follow(text, steps, as_text=gives_text)

        steps = [convert(step, TEXT, rules) for step in path]
        return apply(find, TEXT if gives_text else kind, convert(json, kind, rules), *steps)

    SCALARS.define(name, help=help)(build)


def _define_gathering(name: str, kind: SqlType) -> None:
    def gather(pairs: list[Value], frame: Frame) -> str | None:
        if not pairs:
            return None
        text = object_text(*(half for pair in pairs for half in pair or (None, None)))
        return json_text.normalised(text) if kind is JSONB else f"{{ {text[1:-1]} }}"

    def build(rules: Rules, key: Compiled, value: Compiled) -> Aggregation:
        halves = as_text(key, rules), to_json(rules, value)
        pair_type = record([("key", TEXT), ("value", TEXT)])
        return Aggregation(kind, call_with_nulls(lambda *pair: pair, pair_type, *halves), gather)

    AGGREGATES.define(name, help=f"The keys and values as a {kind} object.")(build)


def _define_all(kind: SqlType) -> None:
    key: Part = ("key", TEXT, lambda member: member.key)
    value: Part = ("value", kind, lambda member: member.text)
    text: Part = ("value", TEXT, lambda member: json_text.unquote(member.text))
    members, items = "A row for each member of an object", "A row for each item of an array"
    _define_rows(f"{kind}_each", kind, "{", f"{members}.", key, value)
    _define_rows(f"{kind}_each_text", kind, "{", f"{members}, as text.", key, text)
    keys = f"{kind}_object_keys"
    _define_rows(keys, kind, "{", "A row for each key of an object.", (keys, TEXT, key[2]))
    _define_rows(f"{kind}_array_elements", kind, "[", f"{items}.", value)
    _define_rows(f"{kind}_array_elements_text", kind, "[", f"{items}, as text.", text)
    part = "The part that these keys lead to"
    _define_extraction(f"{kind}_extract_path", kind, gives_text=False, help=f"{part}.")
    _define_extraction(f"{kind}_extract_path_text", kind, gives_text=True, help=f"{part}, as text.")
    _define_gathering(f"{kind}_object_agg", kind)


_define_all(JSON)
_define_all(JSONB)
