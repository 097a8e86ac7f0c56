"""Aggregates. They skip NULLs, and all but the counts give NULL for no values."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.compiler.functions import AGGREGATES, Aggregation
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values import arithmetic, numbers
from dialogsql.interpreter.values.compiled import Compiled, Rules
from dialogsql.interpreter.values.conversions import as_string, convert
from dialogsql.interpreter.values.failures import check_length, wrong_argument_type
from dialogsql.interpreter.values.inference import varying
from dialogsql.interpreter.values.keys import sort_key
from dialogsql.interpreter.values.types import (
    BIGINT,
    BOOLEAN,
    FLOAT,
    INT,
    MAX,
    MAX_PRECISION,
    MONEY,
    NUMERIC,
    NVARCHAR_MAX,
    Family,
    SqlType,
    Value,
)


def _of_present(
    result_type: SqlType, argument: Compiled, summarise: Callable[[list[Value]], Value]
) -> Aggregation:
    def reduce_present(values: list[Value], frame: Frame) -> Value:
        present = [value for value in values if value is not None]
        return summarise(present) if present else None

    return Aggregation(result_type, argument, reduce_present)


def of_any_part(
    result_type: SqlType, argument: Compiled, summarise: Callable[[list[Value]], Value]
) -> Aggregation:
    """An aggregate for which the result so far can stand for the values so far."""

    def resume(so_far: Value, added: list[Value]) -> tuple[Value, Value]:
        present = [value for value in (so_far, *added) if value is not None]
        result = summarise(present) if present else None
        return result, result

    return _of_present(result_type, argument, summarise)._replace(resume=resume)


def _count_on(so_far: int | None, added: list[Value]) -> tuple[int, int]:
    total = (so_far or 0) + len(added) - added.count(None)
    return total, total


def _count(values: list[Value], frame: Frame) -> int:
    return len(values) - values.count(None)


def counting(result_type: SqlType, value: Compiled) -> Aggregation:
    return Aggregation(result_type, value, _count, _count_on)


@AGGREGATES.define("COUNT", help="The number of values that are not NULL; COUNT(*) counts rows.")
def count(rules: Rules, value: Compiled) -> Aggregation:
    return counting(INT, value)


@AGGREGATES.define("COUNT_BIG", help="COUNT, as bigint.")
def count_big(rules: Rules, value: Compiled) -> Aggregation:
    return counting(BIGINT, value)


def _sum_type(function: str, given: SqlType) -> SqlType:
    match given.family:
        case Family.INTEGER:
            return BIGINT if given == BIGINT else INT
        case Family.DECIMAL:
            return given if given == NUMERIC else replace(given, precision=MAX_PRECISION)
        case Family.MONEY:
            return MONEY
        case Family.FLOAT:
            return FLOAT
    raise wrong_argument_type(function, given, 8117)


def _adder(sum_type: SqlType) -> Callable[[list[Value]], Value]:
    fit = numbers.fitter(sum_type)
    if arithmetic.is_decimal(sum_type):
        return lambda values: fit(reduce(numbers.EXACT.add, values))
    return lambda values: fit(sum(values))


@AGGREGATES.define("SUM", help="The total.")
def sum_(rules: Rules, number: Compiled) -> Aggregation:
    result_type = _sum_type("SUM", number.type)
    return of_any_part(result_type, number, _adder(result_type))


@AGGREGATES.define("AVG", help="The mean. That of whole numbers is cut to a whole number.")
def avg(rules: Rules, number: Compiled) -> Aggregation:
    result_type = _sum_type("AVG", number.type)
    total = _adder(result_type)
    if result_type.family is Family.DECIMAL and result_type.scale is not None:
        result_type = replace(result_type, scale=max(result_type.scale, 6))
    divide = _divider(result_type)

    def resume(so_far: tuple[Value, int] | None, added: list[Value]) -> tuple[Value, Value]:
        summed, counted = so_far or (None, 0)
        if present := [value for value in added if value is not None]:
            summed = total([summed, *present] if counted else present)
            counted += len(present)
        return (summed, counted), divide(summed, counted) if counted else None

    return Aggregation(result_type, number, lambda values, frame: resume(None, values)[1], resume)


def _divider(result_type: SqlType) -> Callable[[Value, Value], Value]:
    if result_type.family is Family.FLOAT:
        return operator.truediv
    is_whole = result_type.family is Family.INTEGER
    return arithmetic.divide_whole if is_whole else arithmetic.decimal_divider(result_type)


def _extreme(function: str, pick: Callable[..., Value], value: Compiled) -> Aggregation:
    if value.type.family in (Family.BIT, Family.XML):
        raise wrong_argument_type(function, value.type, 8117)
    key = sort_key(value.type)
    return of_any_part(value.type, value, lambda values: pick(values, key=key))


@AGGREGATES.define("MIN", help="The smallest value.")
def min_(rules: Rules, value: Compiled) -> Aggregation:
    return _extreme("MIN", min, value)


@AGGREGATES.define("MAX", help="The largest value.")
def max_(rules: Rules, value: Compiled) -> Aggregation:
    return _extreme("MAX", max, value)


@AGGREGATES.define("bool_and", help="Whether every value is true.")
def bool_and(rules: Rules, truth: Compiled) -> Aggregation:
    return _of_present(BOOLEAN, convert(truth, BOOLEAN, rules), all)


@AGGREGATES.define("bool_or", help="Whether any value is true.")
def bool_or(rules: Rules, truth: Compiled) -> Aggregation:
    return _of_present(BOOLEAN, convert(truth, BOOLEAN, rules), any)


@AGGREGATES.define("CHECKSUM_AGG", help="A number that changes if the values do; not SQL Server's.")
def checksum_agg(rules: Rules, number: Compiled) -> Aggregation:
    return of_any_part(INT, convert(number, INT, rules), partial(reduce, operator.xor))


@AGGREGATES.define("STRING_AGG", help="The values as one string, with a separator between them.")
def string_agg(rules: Rules, value: Compiled, separator: Compiled) -> Aggregation:
    text, separator = as_string(value, rules), as_string(separator, rules)
    kind = text.type if value.type.family is Family.STRING else NVARCHAR_MAX
    longest = MAX if text.type.length == MAX else 4000 if kind.is_unicode else 8000

    def join(values: list[Value], frame: Frame) -> str | None:
        present = [each for each in values if each is not None]
        if not present:
            return None
        between: str = separator.evaluate(frame) or ""
        length = sum(map(len, present)) + len(between) * (len(present) - 1)
        check_length(length)
        if longest != MAX and length > longest:
            message = "the result of STRING_AGG is longer than 8,000 bytes"
            raise SqlError(9829, message, sqlstate="22001", hint="CAST the value to nvarchar(max).")
        return between.join(present)

    return Aggregation(varying(kind, longest), text, join)


def _define_spread(name: str, help: str, *, of_sample: bool, root: bool) -> None:
    fit = numbers.fitter(FLOAT)

    def spread(values: list[float]) -> Value:
        if len(values) == of_sample:
            return None
        mean = sum(values) / len(values)
        squares = sum((value - mean) * (value - mean) for value in values)
        variance = fit(squares / (len(values) - of_sample))
        return math.sqrt(variance) if root else variance

    AGGREGATES.define(name, help=help)(
        lambda rules, number: _of_present(FLOAT, convert(number, FLOAT, rules), spread)
    )


_define_spread("VAR", "The variance of a sample.", of_sample=True, root=False)
_define_spread("VARP", "The variance of a population.", of_sample=False, root=False)
_define_spread("STDEV", "The standard deviation of a sample.", of_sample=True, root=True)
_define_spread("STDEVP", "The standard deviation of a population.", of_sample=False, root=True)
