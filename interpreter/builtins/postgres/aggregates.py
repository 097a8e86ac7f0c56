"""Aggregates."""

import operator
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from functools import partial, reduce

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.builtins.functions import aggregates, json_postgres
from dialogsql.interpreter.builtins.functions.json_postgres import encoder
from dialogsql.interpreter.builtins.postgres.json import as_key
from dialogsql.interpreter.compiler.functions import Aggregation
from dialogsql.interpreter.compiler.postgres.overloads import Resolved, aggregate, define
from dialogsql.interpreter.values import json_text
from dialogsql.interpreter.values.failures import bounded, check_items, check_length
from dialogsql.interpreter.values.keys import sort_key
from dialogsql.interpreter.values.postgres import intervals, numbers
from dialogsql.interpreter.values.postgres.numbers import EXACT
from dialogsql.interpreter.values.types import Family, SqlType, Value

Summarise = Callable[[list[Value]], Value]

_ORDERED = "int2|int4|int8|float4|float8|numeric|text|bpchar|oid|date|time|timestamp|timestamptz"
_ORDERED += "|interval|bytea|anyarray|anyenum"


def _running(signature: str, summariser: Callable[[SqlType], Summarise]) -> None:
    """An aggregate whose result so far can stand for its values so far."""

    def build(call: Resolved) -> Aggregation:
        return aggregates.of_any_part(call.returns, call.given[0], summariser(call.returns))

    define(signature, "aggregate", build)


def _exact_sum(values: list[Value]) -> Decimal:
    return numbers.numeric(reduce(EXACT.add, values, Decimal(0)))


def _float_sum(values: list[float]) -> float:
    return numbers.double(reduce(operator.add, values))


def _single_sum(values: list[float]) -> float:
    return reduce(
        lambda one, other: numbers.single(numbers.widened(one) + numbers.widened(other)), values
    )


def _interval_sum(values: list[timedelta]) -> timedelta:
    return reduce(intervals.add, values)


define(
    "count(any) int8", "aggregate", lambda call: aggregates.counting(call.returns, call.given[0])
)
_running("sum(int2|int4) int8", lambda kind: sum)
_running("sum(int8|numeric) numeric", lambda kind: _exact_sum)
_running("sum(float8) float8", lambda kind: _float_sum)
_running("sum(float4) float4", lambda kind: _single_sum)
_running("sum(interval) interval", lambda kind: _interval_sum)
# Of values that are equal but look different, as 1.0 and 1.00 do, the last is kept.
_running(f"min({_ORDERED}) same", lambda kind: lambda values: min(values[::-1], key=sort_key(kind)))
_running(f"max({_ORDERED}) same", lambda kind: lambda values: max(values[::-1], key=sort_key(kind)))
_running("bool_and every(bool) bool", lambda kind: all)
_running("bool_or(bool) bool", lambda kind: any)
_running("bit_and(int2|int4|int8) same", lambda kind: partial(reduce, operator.and_))
_running("bit_or(int2|int4|int8) same", lambda kind: partial(reduce, operator.or_))
_running("any_value(anyelement) anyelement", lambda kind: operator.itemgetter(0))


@aggregate(
    "avg(int2|int4|int8|numeric) numeric", "avg(float4|float8) float8", "avg(interval) interval"
)
def avg(kind: SqlType) -> Summarise:
    if kind.family is Family.INTERVAL:
        return lambda values: intervals.scale(_interval_sum(values), len(values), divides=True)
    if kind.family is Family.FLOAT:
        exact = numbers.widened if kind.name == "real" else float
        return lambda values: _float_sum([0.0, *map(exact, values)]) / len(values)
    return lambda values: numbers.divide(_exact_sum(values), Decimal(len(values)))


@aggregate("string_agg(text|bytea, same) same")
def string_agg(kind: SqlType, _: SqlType) -> Summarise:
    empty: Value = "" if kind.family is Family.STRING else b""

    def join(pairs: list[Value]) -> Value:
        pieces = [
            each for text, between in pairs if text is not None for each in (between or empty, text)
        ]
        check_length(sum(map(len, pieces)))
        return empty.join(pieces[1:]) if pieces else None

    return join


@aggregate("array_agg(anynonarray) anyarray", "array_agg(anyarray) anyarray", takes_nulls=True)
def array_agg(kind: SqlType) -> Summarise:
    if kind.element is not None:
        raise unsupported("an array of more than one dimension")

    def gather(values: list[Value]) -> Value:
        check_items(len(values))
        return tuple(values)

    return gather


def _encoder(kind: SqlType) -> Callable[[Value], str | None]:
    encode = encoder(kind)
    return lambda value: None if value is None else encode(value)


@aggregate("json_agg(anyelement) json", takes_nulls=True)
def json_agg(kind: SqlType) -> Summarise:
    encode, has_parts = _encoder(kind), kind.family in (Family.RECORD, Family.ARRAY)

    def gather(values: list[Value]) -> str:
        first, *others = map(encode, values)
        broken = ["\n " + each if has_parts and each else each for each in others]
        return json_postgres.array_text([first, *broken])

    return gather


@aggregate("json_object_agg(any, any) json", takes_nulls=True)
def json_object_agg(key: SqlType, value: SqlType, sqlstate: str = "22004") -> Summarise:
    encode_key, encode = _encoder(key), _encoder(value)

    def gather(pairs: list[Value]) -> str:
        texts = [each for k, v in pairs for each in (as_key(encode_key(k), sqlstate), encode(v))]
        return bounded("{ " + json_postgres.object_text(*texts)[1:-1] + " }")

    return gather


def _normalised(gather: Summarise) -> Summarise:
    return lambda values: json_text.normalised(gather(values))


aggregate("jsonb_agg(anyelement) jsonb", takes_nulls=True)(lambda kind: _normalised(json_agg(kind)))
aggregate("jsonb_object_agg(any, any) jsonb", takes_nulls=True)(
    lambda key, value: _normalised(json_object_agg(key, value, "22023"))
)
