"""SQL Server's JSON functions.

A path is lax unless it starts with `strict`: what it does not find is NULL, not an error.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.compiler.functions import (
    SCALARS,
    STRING,
    TABLE_FUNCTIONS,
    WITH_COLUMNS,
    call_with_nulls,
    scalar,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values import json_text
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules, apply, literal
from dialogsql.interpreter.values.conversions import as_string, converter
from dialogsql.interpreter.values.failures import (
    bounded,
    bounded_join,
    excerpt,
    invalid_argument,
    type_error,
)
from dialogsql.interpreter.values.for_json import JSON_TEXT, encoder, quote
from dialogsql.interpreter.values.json_text import Member
from dialogsql.interpreter.values.types import (
    INT,
    NVARCHAR_MAX,
    TINYINT,
    SqlType,
    Value,
    binary_collated,
    nvarchar,
)

_STEP = r'\.(\w+)|\.("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9A-Fa-f]{4})*+")|\[ *([0-9]{1,9}) *\]'
_KINDS = {"n": 0, '"': 1, "t": 3, "f": 3, "[": 4, "{": 5}  # by first character; a number is 2


class _Path(NamedTuple):
    text: str
    steps: tuple[str | int, ...]
    strict: bool
    append: bool

    def missing(self, number: int = 13608, wanted: str = "anything") -> None:
        if self.strict:
            message = f"the JSON path {excerpt(self.text)} does not find {wanted}"
            raise SqlError(number, message, sqlstate="2203A")


@lru_cache(maxsize=256)
def _path(text: str) -> _Path:
    match = re.fullmatch(rf"(append +)?(lax +|strict +)?\$((?:{_STEP})*)", text.strip())
    if match is None:
        hint = "A path looks like '$.order.lines[0].item'."
        raise invalid_argument(13607, f"{excerpt(text)} is not a JSON path", hint)
    steps = tuple(
        name or (json.loads(quoted) if quoted else int(index))
        for name, quoted, index in re.findall(_STEP, match[3])
    )
    return _Path(text, steps, (match[2] or "").startswith("strict"), bool(match[1]))


def _document(text: str) -> str:
    if not isinstance(json_text.load(text), dict | list):
        raise json_text.malformed(text, "It must be an object or an array.")
    return json_text.trimmed(text)


def _locate(document: str, steps: Sequence[str | int]) -> Member | None:
    """The part at the end of the steps, placed within the whole document."""
    found = Member("", document, 0, 0)
    for step in steps:
        inner = next((each for each in json_text.members(found.text) if each.key == step), None)
        if inner is None:
            return None
        found = Member(step, inner.text, found.start + inner.key_start, found.start + inner.start)
    return found


def _extract(document: str, path: _Path, *, container: bool) -> str | None:
    found = _locate(document, path.steps)
    if found is None:
        path.missing()
    elif container and found.text[0] not in "[{":
        path.missing(13624, "an object or an array")
    elif not container and found.text[0] in "[{":
        path.missing(13623, "a scalar")
    else:
        return json_text.unquote(found.text)
    return None


@scalar("JSON_VALUE", STRING, returns=nvarchar(4000), help="The scalar at a path, as text.")
def json_value(json: str, path: str) -> str | None:
    value = _extract(_document(json), _path(path), container=False)
    if value is not None and len(value) > 4000:
        _path(path).missing(13625, "a value of at most 4,000 characters")
        return None
    return value


@scalar("JSON_QUERY", STRING, returns=JSON_TEXT, help="The object or array at a path.")
def json_query(json: str, path: str = "$") -> str | None:
    return _extract(_document(json), _path(path), container=True)


@scalar("JSON_PATH_EXISTS", STRING, returns=INT, help="1 if a path finds something.")
def json_path_exists(json: str, path: str) -> int:
    return int(isjson(json) and _locate(_document(json), _path(path).steps) is not None)


@scalar("ISJSON", STRING, returns=INT, help="1 if the text is a JSON object or array.")
def isjson(text: str) -> int:
    try:
        _document(text)
    except SqlError:
        return 0
    return 1


@SCALARS.define("JSON_MODIFY", help="JSON with the value at a path set, appended or removed.")
def json_modify(rules: Rules, json: Compiled, path: Compiled, value: Compiled) -> Compiled:
    encode = encoder(value.type)

    def modified(text: str | None, where: str | None, new: Value) -> str | None:
        if text is None or where is None:
            return None
        return bounded(_modify(_document(text), _path(where), None if new is None else encode(new)))

    return call_with_nulls(
        modified, JSON_TEXT, as_string(json, rules), as_string(path, rules), value
    )


def _modify(document: str, path: _Path, new: str | None) -> str:
    if not path.steps and not path.append:
        raise invalid_argument(13619, "JSON_MODIFY cannot replace the whole document")
    found = _locate(document, path.steps)
    if found is None:
        path.missing()
        parent, key = _locate(document, path.steps[:-1]), path.steps[-1]
        if parent is None or parent.text[0] != "{" or isinstance(key, int) or new is None:
            return document
        return _with_last(document, parent, f"{quote(key)}:{f'[{new}]' if path.append else new}")
    if path.append:
        if found.text[0] == "[":
            return _with_last(document, found, new or "null")
        path.missing(13621, "an array")
        return document
    if new is not None or path.strict or isinstance(found.key, int):
        return document[: found.start] + (new or "null") + document[found.end :]
    before, after = document[: found.key_start], document[found.end :]
    if after.lstrip().startswith(","):
        return before + after.lstrip()[1:]
    return before.rstrip().removesuffix(",") + after


def _with_last(document: str, container: Member, addition: str) -> str:
    comma = "," if json_text.trimmed(container.text[1:-1]) else ""
    return document[: container.end - 1] + comma + addition + document[container.end - 1 :]


@SCALARS.define("JSON_ARRAY", help="A JSON array. NULL ON NULL after the values keeps NULLs.")
def json_array(rules: Rules, *values: Compiled) -> Compiled:
    values, keeps_nulls = _with_null_rule(values)

    def array(*texts: str | None) -> str:
        kept = (text or "null" for text in texts if text or keeps_nulls)
        return bounded("[" + bounded_join(",", kept) + "]")

    encoded = [apply(encoder(each.type), JSON_TEXT, each) for each in values]
    return call_with_nulls(array, JSON_TEXT, *encoded)


@SCALARS.define(
    "JSON_OBJECT", help="A JSON object, from pairs written key: value. ABSENT ON NULL drops NULLs."
)
def json_object(rules: Rules, *pairs: Compiled) -> Compiled:
    pairs, keeps_nulls = _with_null_rule(pairs)

    def member(key: str | None, value: str | None) -> str:
        if key is None:
            raise invalid_argument(13638, "a key of JSON_OBJECT cannot be NULL")
        return f"{quote(key)}:{value or 'null'}"

    def members(*texts: str | None) -> str:
        given = zip(texts[::2], texts[1::2], strict=True)
        kept = (member(key, value) for key, value in given if value or keeps_nulls)
        return bounded("{" + bounded_join(",", kept) + "}")

    if len(pairs) % 2:
        raise invalid_argument(102, "JSON_OBJECT needs a value for each key", "Write key: value.")
    encoded = [
        apply(encoder(each.type), JSON_TEXT, each) if place % 2 else as_string(each, rules)
        for place, each in enumerate(pairs)
    ]
    return call_with_nulls(members, JSON_TEXT, *encoded)


@scalar("STRING_ESCAPE", STRING, returns=NVARCHAR_MAX, help="Text escaped for a 'json' string.")
def string_escape(text: str, kind: str) -> str:
    if kind.lower() != "json":
        raise invalid_argument(13622, "STRING_ESCAPE escapes only for 'json'")
    return quote(text)[1:-1]


def _opened(rules: Rules, json: Compiled, path: Compiled | None = None) -> Compiled:
    return apply(
        json_query, JSON_TEXT, as_string(json, rules), as_string(path or literal("$"), rules)
    )


@TABLE_FUNCTIONS.define("OPENJSON", help="A row for each member of a JSON object or array.")
def open_json(rules: Rules, json: Compiled, path: Compiled | None = None) -> RowSource:
    container = _opened(rules, json, path)

    def rows(frame: Frame) -> Iterator[tuple[Value, ...]]:
        for each in json_text.members(container.evaluate(frame) or "[]"):
            key = json_text.printable(str(each.key))
            yield key, json_text.unquote(each.text), _KINDS.get(each.text[0], 2)

    key_type = binary_collated(nvarchar(4000))
    return RowSource([("key", key_type), ("value", NVARCHAR_MAX), ("type", TINYINT)], rows)


def open_json_with(
    rules: Rules,
    arguments: Sequence[Compiled],
    columns: Sequence[tuple[str, SqlType, str | None, bool]],
) -> RowSource:
    """OPENJSON ... WITH, whose columns are (name, type, path, AS JSON)."""
    if not 1 <= len(arguments) <= 2:
        raise type_error(174, "OPENJSON takes a JSON text and perhaps a path")
    container = _opened(rules, *arguments)
    readers = [
        (_path(path or "$." + quote(name)), as_json, converter(NVARCHAR_MAX, kind, explicit=True))
        for name, kind, path, as_json in columns
    ]

    def row(item: str) -> Iterator[Value]:
        for path, as_json, convert in readers:
            text = _extract(item, path, container=as_json)
            yield convert(text) if convert else text

    def rows(frame: Frame) -> Iterator[tuple[Value, ...]]:
        text = container.evaluate(frame) or "[]"
        items = [text] if text[0] == "{" else [each.text for each in json_text.members(text)]
        return (tuple(row(item)) for item in items)

    return RowSource([(name, kind) for name, kind, _, _ in columns], rows)


WITH_COLUMNS.add("OPENJSON", open_json_with)


def _with_null_rule(arguments: tuple[Compiled, ...]) -> tuple[tuple[Compiled, ...], bool]:
    """The grammar passes NULL ON NULL or ABSENT ON NULL as a last argument."""
    if not arguments or not arguments[-1].constant:
        raise invalid_argument(102, "this function's name takes no schema or quotes")
    return arguments[:-1], bool(arguments[-1].value)
