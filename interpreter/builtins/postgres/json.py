"""Operators and functions on json and jsonb. The values are text, as `values/json_text.py` says."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

from dialogsql.interpreter.builtins.functions import json_postgres
from dialogsql.interpreter.builtins.functions.json_postgres import encoder
from dialogsql.interpreter.compiler.postgres.overloads import function, generic
from dialogsql.interpreter.values import json_operators, json_text
from dialogsql.interpreter.values.json_text import dump_jsonb, load, members, normalised, trimmed
from dialogsql.interpreter.values.postgres.types import failure
from dialogsql.interpreter.values.types import SqlType, Value

Texts = Sequence[str | None]

BOTH = "json|jsonb"


def _member(document: str, key: str | int) -> str | None:
    parts = {each.key: each.text for each in members(trimmed(document))}
    return parts.get(key + len(parts) if isinstance(key, int) and key < 0 else key)


def _jsonb_item(document: str, index: int) -> str | None:
    """To jsonb, a scalar is an array of one."""
    return _member(document if document[0] in "[{" else f"[{document}]", index)


def _at_path(document: str, path: Texts) -> str | None:
    steps = [each for each in path if each is not None]
    return None if None in path else json_operators.follow(document, steps, as_text=False)


def _as_text(find: Callable[..., str | None]) -> Callable[..., str | None]:
    return lambda *given: (found := find(*given)) and json_text.unquote(found)


for _operands, _find in (
    (f"{BOTH}, text", _member),
    ("json, int4", _member),
    ("jsonb, int4", _jsonb_item),
):
    function(f"->({_operands}) {'same' if '|' in _operands else _operands.partition(',')[0]}")(
        _find
    )
    function(f"->>({_operands}) text")(_as_text(_find))
function(f"#>({BOTH}, text[]) same")(_at_path)
function(f"#>>({BOTH}, text[]) text")(_as_text(_at_path))


def _has_key(document: str, key: str | None) -> bool:
    value = load(document)
    return key in (value if isinstance(value, dict | list) else [value])


function("? jsonb_exists(jsonb, text) bool")(_has_key)
function("?| jsonb_exists_any(jsonb, text[]) bool")(
    lambda document, keys: any(_has_key(document, key) for key in keys if key is not None)
)
function("?& jsonb_exists_all(jsonb, text[]) bool")(
    lambda document, keys: all(_has_key(document, key) for key in keys if key is not None)
)
function("@>(jsonb, jsonb) bool")(json_operators.jsonb_contains)
function("<@(jsonb, jsonb) bool")(lambda part, whole: json_operators.jsonb_contains(whole, part))
function("|| jsonb_concat(jsonb, jsonb) jsonb")(json_operators.merged)
function("-(jsonb, text|int4) jsonb")(json_operators.removed)


def _container(document: str) -> Value:
    if document[0] not in "[{":
        raise failure("22023", "cannot change a part of a scalar")
    return load(document)


@function("-(jsonb, text[]) jsonb")
def without_keys(document: str, keys: Texts) -> str:
    _container(document)
    return reduce(json_operators.removed, [key for key in keys if key is not None], document)


def _change(document: str, path: Texts, change: Callable[[Value, Value, bool], object]) -> str:
    """`change` gets the container at the end of the path, the last key, and whether it is there."""
    container = root = _container(document)
    for number, step in enumerate(path, 1):
        key: Value = step
        if step is None:
            raise failure("22004", f"path element at position {number} is null")
        if not isinstance(container, dict | list):
            break
        if isinstance(container, list):
            if not re.fullmatch(r"\s*[+-]?\d{1,9}", step, re.ASCII):
                raise failure(
                    "22P02", f'path element at position {number} is not an integer: "{step}"'
                )
            key = int(step)
        exists = (
            key in container
            if isinstance(container, dict)
            else -len(container) <= key < len(container)
        )
        if number == len(path):
            change(container, key, exists)
        elif exists:
            container = container[key]
        else:
            break
    return dump_jsonb(root)


@function("#-(jsonb, text[]) jsonb")
def without_path(document: str, path: Texts) -> str:
    if document in ("[]", "{}"):
        return document
    return _change(document, path, lambda container, key, exists: exists and container.pop(key))


@function(
    "jsonb_set(jsonb_in jsonb, path text[], replacement jsonb, create_if_missing bool?) jsonb"
)
def jsonb_set(document: str, path: Texts, value: str, creates: bool = True) -> str:
    def put(container: Value, key: Value, exists: bool) -> None:
        if exists or (creates and isinstance(container, dict)):
            container[key] = load(value)
        elif creates:
            container.insert(key, load(value))

    return document if document in ("[]", "{}") and not creates else _change(document, path, put)


@function("jsonb_insert(jsonb_in jsonb, path text[], replacement jsonb, insert_after bool?) jsonb")
def jsonb_insert(document: str, path: Texts, value: str, is_after: bool = False) -> str:
    def put(container: Value, key: Value, exists: bool) -> None:
        if isinstance(container, list):
            container.insert(key % len(container) + is_after if exists else key, load(value))
        elif exists:
            raise failure("22023", "cannot replace existing key", "Use jsonb_set.")
        else:
            container[key] = load(value)

    return _change(document, path, put)


def as_key(written: str | None, sqlstate: str) -> str:
    """The key of an object, from the JSON of a value."""
    if written is None or written[0] in "[{":
        raise failure("22023" if written else sqlstate, "a key must be a scalar, and not null")
    return json_text.unquote(written) or ""


def build_object(values: Texts | None = (), *, is_jsonb: bool) -> str | None:
    if values is None:
        return None
    if len(values) % 2:
        json_postgres.object_text(*values)
    texts = [
        each if at % 2 else as_key(each, "22023" if is_jsonb else "22004")
        for at, each in enumerate(values)
    ]
    document = json_postgres.object_text(*texts)
    return normalised(document) if is_jsonb else document


def build_array(values: Texts | None = (), *, is_jsonb: bool) -> str | None:
    if values is None:
        return None
    document = json_postgres.array_text(values)
    return normalised(document) if is_jsonb else document


def _parts(document: str, opening: str) -> Iterator[json_text.Member]:
    if (document := trimmed(document))[0] != opening:
        raise failure(
            "22023", f"this function takes a JSON {'array' if opening == '[' else 'object'}"
        )
    return members(document)


def _define_twins(json: str) -> None:
    for name, build in (("object", build_object), ("array", build_array)):
        signatures = f"{json}_build_{name}() {json}", f"{json}_build_{name}(any...) {json}"
        function(*signatures, takes_nulls=True, prepare=encoder)(
            partial(build, is_jsonb=json == "jsonb")
        )
    function(f"{json}_typeof({json}) text")(json_postgres.json_typeof)
    function(f"{json}_array_length({json}) int4")(json_postgres.json_array_length)
    function(f"{json}_extract_path({json}, text...) {json}")(_at_path)
    function(f"{json}_extract_path_text({json}, text...) text")(_as_text(_at_path))

    rows = partial(function, kind="rows")
    unquote = json_text.unquote
    rows(f"{json}_object_keys({json}) text")(lambda d: (each.key for each in _parts(d, "{")))
    rows(f"{json}_each({json}) (key text, value {json})")(
        lambda d: (each[:2] for each in _parts(d, "{"))
    )
    rows(f"{json}_each_text({json}) (key text, value text)")(
        lambda d: ((each.key, unquote(each.text)) for each in _parts(d, "{"))
    )
    rows(f"{json}_array_elements({json}) {json}")(lambda d: (each.text for each in _parts(d, "[")))
    rows(f"{json}_array_elements_text({json}) text")(
        lambda d: (unquote(each.text) for each in _parts(d, "["))
    )


_define_twins("json")
_define_twins("jsonb")
function("json_strip_nulls(json) json")(json_postgres.json_strip_nulls)
function("jsonb_strip_nulls(jsonb) jsonb")(json_postgres.jsonb_strip_nulls)
function("jsonb_pretty(jsonb) text")(json_postgres.jsonb_pretty)
function("to_json(anyelement) json", "array_to_json(anyarray) json", prepare=encoder)(str)
function("to_jsonb(anyelement) jsonb", prepare=encoder)(normalised)


@generic("row_to_json(record) json", "row_to_json(record, bool) json")
def row_to_json(row: SqlType, *_: SqlType) -> Callable[..., str]:
    plain, pretty = json_postgres.record_encoder(row), json_postgres.record_encoder(row, ",\n ")
    return lambda values, is_pretty=False: (pretty if is_pretty else plain)(values)


@function("json_object(text[]) json", "json_object(text[], text[]) json")
def json_object(keys: Texts, values: Texts | None = None) -> str:
    keys, values = (keys[::2], keys[1::2]) if values is None else (keys, values)
    if len(keys) != len(values):
        raise failure("2202E", "there must be as many keys as values")
    pairs = zip(
        keys, (each if each is None else json_text.quote(each) for each in values), strict=True
    )
    return json_postgres.object_text(*(each for pair in pairs for each in pair))


function("jsonb_object(text[]) jsonb", "jsonb_object(text[], text[]) jsonb")(
    lambda *arrays: normalised(json_object(*arrays))
)
