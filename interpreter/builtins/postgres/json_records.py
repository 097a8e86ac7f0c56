"""From JSON to rows: `json_to_record`, `json_populate_recordset` and their like."""

from collections.abc import Callable
from functools import partial

from dialogsql.interpreter.compiler.postgres.overloads import Resolved, define
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values import json_text
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.postgres.conversions import Conversions
from dialogsql.interpreter.values.postgres.types import UNKNOWN, failure
from dialogsql.interpreter.values.types import Family, Row, SqlType, Value


def _reader(kind: SqlType, conversions: Conversions) -> Callable[[str], Value]:
    """From the JSON of a value to the value."""
    from_text = conversions.converter(UNKNOWN, kind) or (lambda text: text)
    item = kind.element and _reader(kind.element, conversions)
    row = _row_reader(kind, conversions) if kind.family is Family.RECORD else None

    def read(json: str) -> Value:
        if item and json[0] == "[":
            return tuple(item(each.text) for each in json_text.members(json))
        if row and json[0] == "{":
            return row(json, None)
        is_kept = kind.family is Family.JSON and json != "null"
        return from_text(json if is_kept else json_text.unquote(json))

    return read


def _row_reader(kind: SqlType, conversions: Conversions) -> Callable[[str, Row | None], Row]:
    readers = [(name, _reader(field, conversions)) for name, field in kind.fields]

    def read(json: str, base: Row | None) -> Row:
        if json[0] != "{":
            raise failure("22023", "only a JSON object can become a row")
        given = {each.key: each.text for each in json_text.members(json)}
        olds = base or [None] * len(readers)
        return tuple(
            each(given[name]) if name in given else old
            for (name, each), old in zip(readers, olds, strict=True)
        )

    return read


def _build(call: Resolved, *, is_set: bool) -> Compiled:
    *base, document = call.given
    if call.returns.family is not Family.RECORD or not call.returns.fields:
        message = "a column definition list is required, or a first argument of a row's type"
        raise failure("42601", message)
    read = _row_reader(call.returns, call.conversions)

    def evaluate(frame: Frame) -> Value:
        old, json = base[0].evaluate(frame) if base else None, document.evaluate(frame)
        if json is None:
            return () if is_set else old
        json = json_text.trimmed(json)
        if not is_set:
            return read(json, old)
        if json[0] != "[":
            raise failure("22023", "only a JSON array can become a set of rows")
        return [read(each.text, old) for each in json_text.members(json)]

    return Compiled(call.returns, evaluate)


for _json in ("json", "jsonb"):
    for _set in ("", "set"):
        for _signature in (
            f"{_json}_to_record{_set}({_json}) record",
            f"{_json}_populate_record{_set}(anyelement, {_json}) anyelement",
        ):
            define(_signature, "rows" if _set else "scalar", partial(_build, is_set=bool(_set)))
