"""PostgreSQL's JSON functions.

Their text is PostgreSQL's to the byte, since it travels in notification payloads: row_to_json
has no spaces, json_build_object writes `"a" : 1`, and any jsonb has `"a": 1` with sorted keys.
"""

from collections.abc import Callable, Iterable, Sequence

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar.quoting import as_postgres_has_it
from dialogsql.interpreter.compiler.functions import (
    AGGREGATES,
    SCALARS,
    Aggregation,
    call_with_nulls,
    scalar,
)
from dialogsql.interpreter.values import date_writing, json_text
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply
from dialogsql.interpreter.values.conversions import as_text, convert
from dialogsql.interpreter.values.display import postgres_displayer
from dialogsql.interpreter.values.failures import (
    bounded,
    bounded_join,
    excerpt,
    invalid_argument,
    wrong_argument_type,
)
from dialogsql.interpreter.values.json_operators import path_steps
from dialogsql.interpreter.values.types import (
    BOOLEAN,
    INT,
    JSON,
    JSONB,
    TEXT,
    Family,
    SqlType,
    Value,
)

_TYPE_NAMES = {
    "n": "null",
    '"': "string",
    "t": "boolean",
    "f": "boolean",
    "[": "array",
    "{": "object",
}


def encoder(value_type: SqlType) -> Callable[[Value], str]:
    """From a value that is not NULL to its JSON."""
    match value_type.family:
        case Family.JSON:
            return str
        case Family.BOOLEAN:
            return lambda truth: "true" if truth else "false"
        case Family.DATETIME | Family.ZONED:
            return lambda moment: json_text.quote(date_writing.postgres_text(moment, "T"))
        case Family.TIME:
            return lambda clock: json_text.quote(date_writing.postgres_time_text(clock))
        case Family.RECORD:
            return record_encoder(value_type)
        case Family.ARRAY if value_type.element is not None:
            each = encoder(value_type.element)
            return lambda items: array_text(
                (None if item is None else each(item) for item in items), ","
            )
    show = postgres_displayer(value_type)
    if (
        value_type.is_number and not value_type.name.startswith(("oid", "reg"))
    ) or value_type.family is Family.BIT:
        return show
    return lambda value: json_text.quote(show(value))


def record_encoder(record_type: SqlType, separator: str = ",") -> Callable[[Value], str]:
    fields = [
        (json_text.quote(as_postgres_has_it(name)), encoder(kind))
        for name, kind in record_type.fields
    ]

    def encode(row: Value) -> str:
        members = (
            f"{name}:{'null' if value is None else each(value)}"
            for (name, each), value in zip(fields, row, strict=False)
        )
        return bounded("{" + bounded_join(separator, members) + "}")

    return encode


def _as_jsonb(json: Compiled) -> Compiled:
    return apply(json_text.normalised, JSONB, json)


def array_text(items: Iterable[str | None], separator: str = ", ") -> str:
    return bounded("[" + bounded_join(separator, (item or "null" for item in items)) + "]")


@SCALARS.define("to_json", help="A value as JSON.")
def to_json(rules: Rules, value: Compiled) -> Compiled:
    return apply(encoder(value.type), JSON, value)


@SCALARS.define("to_jsonb", help="A value as jsonb.")
def to_jsonb(rules: Rules, value: Compiled) -> Compiled:
    return _as_jsonb(to_json(rules, value))


@SCALARS.define("row_to_json", help="A row, such as a trigger's NEW, as a JSON object.")
def row_to_json(rules: Rules, row: Compiled, pretty: Compiled | None = None) -> Compiled:
    if row.type.family not in (Family.RECORD, Family.NULL):
        raise wrong_argument_type("row_to_json", row.type)
    if pretty is None:
        return to_json(rules, row)
    encoders = {False: record_encoder(row.type), True: record_encoder(row.type, ",\n ")}
    is_pretty = convert(pretty, BOOLEAN, rules)
    return apply(lambda values, choice: encoders[choice](values), JSON, row, is_pretty)


@SCALARS.define("json_build_array", help="A JSON array of the values.")
def json_build_array(rules: Rules, *values: Compiled) -> Compiled:
    items = [to_json(rules, value) for value in values]
    return call_with_nulls(lambda *texts: array_text(texts), JSON, *items)


@SCALARS.define("jsonb_build_array", help="A jsonb array of the values.")
def jsonb_build_array(rules: Rules, *values: Compiled) -> Compiled:
    return _as_jsonb(json_build_array(rules, *values))


def object_text(*texts: str | None) -> str:
    if len(texts) % 2:
        hint = "The arguments must be alternating keys and values."
        raise invalid_argument(UNNUMBERED, "argument list must have even number of elements", hint)
    return bounded("{" + bounded_join(", ", map(_member, texts[::2], texts[1::2])) + "}")


def _member(key: str | None, value: str | None) -> str:
    if key is None:
        raise SqlError(UNNUMBERED, "null value not allowed for object key", sqlstate="22004")
    return f"{json_text.quote(key)} : {value or 'null'}"


@SCALARS.define("json_build_object", help="A JSON object from alternating keys and values.")
def json_build_object(rules: Rules, *keys_and_values: Compiled) -> Compiled:
    texts = [
        to_json(rules, each) if position % 2 else as_text(each, rules)
        for position, each in enumerate(keys_and_values)
    ]
    return call_with_nulls(object_text, JSON, *texts)


@SCALARS.define("jsonb_build_object", help="A jsonb object from alternating keys and values.")
def jsonb_build_object(rules: Rules, *keys_and_values: Compiled) -> Compiled:
    return _as_jsonb(json_build_object(rules, *keys_and_values))


@AGGREGATES.define("json_agg", help="The values as a JSON array.")
def json_agg(rules: Rules, value: Compiled) -> Aggregation:
    separator = ", \n " if value.type.family is Family.RECORD else ", "
    return Aggregation(
        JSON,
        to_json(rules, value),
        lambda items, frame: array_text(items, separator) if items else None,
    )


@AGGREGATES.define("jsonb_agg", help="The values as a jsonb array.")
def jsonb_agg(rules: Rules, value: Compiled) -> Aggregation:
    return Aggregation(
        JSONB, to_jsonb(rules, value), lambda items, frame: array_text(items) if items else None
    )


@scalar("jsonb_typeof", JSON, returns=TEXT, help="The same as json_typeof.")
@scalar("json_typeof", JSON, returns=TEXT, help="object, array, string, number, boolean or null.")
def json_typeof(json: str) -> str:
    return _TYPE_NAMES.get(json_text.trimmed(json)[0], "number")


@scalar("jsonb_array_length", JSON, returns=INT, help="The same as json_array_length.")
@scalar("json_array_length", JSON, returns=INT, help="The number of items in a JSON array.")
def json_array_length(json: str) -> int:
    items = json_text.load(json)
    if not isinstance(items, list):
        raise invalid_argument(UNNUMBERED, "cannot get array length of a non-array")
    return len(items)


@scalar("json_strip_nulls", JSON, returns=JSON, help="Without the members whose value is null.")
def json_strip_nulls(json: str) -> str:
    json = json_text.trimmed(json)
    members = list(json_text.members(json))
    if json[0] == "[":
        return array_text((json_strip_nulls(each.text) for each in members), ",")
    if json[0] != "{":
        return json
    kept = [each for each in members if each.text != "null"]
    pairs = (f"{json_text.quote(str(each.key))}:{json_strip_nulls(each.text)}" for each in kept)
    return "{" + ",".join(pairs) + "}"


@scalar("jsonb_strip_nulls", JSONB, returns=JSONB, help="The same as json_strip_nulls, for jsonb.")
def jsonb_strip_nulls(json: str) -> str:
    return json_text.normalised(json_strip_nulls(json))


@scalar("jsonb_pretty", JSONB, returns=TEXT, help="With a line for each member, indented.")
def jsonb_pretty(json: str) -> str:
    if json[0] not in "[{":
        return json
    lines = (
        json[each.key_start : each.start] + jsonb_pretty(each.text).replace("\n", "\n    ")
        for each in json_text.members(json)
    )
    indented = bounded_join(",", (f"\n    {line}" for line in lines))
    return bounded(json[0] + indented + "\n" + json[-1])


@scalar(
    "jsonb_set",
    JSONB,
    TEXT,
    JSONB,
    BOOLEAN,
    returns=JSONB,
    help="With the value at a path such as '{a,0}' set.",
)
def jsonb_set(json: str, path: str, value: str, create: bool = True) -> str:
    steps = path_steps(path)
    document = json_text.load(json)
    if steps:
        _set(document, steps, json_text.load(value), create)
    return json_text.dump_jsonb(document)


def _set(container: Value, steps: Sequence[str], value: Value, create: bool) -> None:
    key: Value = steps[0]
    if isinstance(container, list):
        if not key.removeprefix("-").isdecimal() or len(key) > 10:
            raise invalid_argument(UNNUMBERED, f"path element {excerpt(key)} is not an integer")
        key = int(key)
        exists = -len(container) <= key < len(container)
    elif isinstance(container, dict):
        exists = key in container
    else:
        return
    if len(steps) > 1:
        if exists:
            _set(container[key], steps[1:], value, create)
    elif exists or (create and isinstance(container, dict)):
        container[key] = value
    elif create:
        container.insert(key, value)
