"""Arithmetic on numbers.

A result that does not fit its type is an error, never a wider type. Division cuts toward zero.
A decimal result has the precision and scale that SQL Server derives from its operands'.
"""

import operator
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_DOWN, Context, Decimal

from dialogsql.interpreter.values.binary import FIXED_SIZES
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, derived
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.failures import division_by_zero, overflow, type_error
from dialogsql.interpreter.values.inference import higher_type
from dialogsql.interpreter.values.numbers import EXACT, fitter, quotient_scale, unit
from dialogsql.interpreter.values.types import (
    INTEGER_RANGES,
    MAX_PRECISION,
    NUMERIC,
    Family,
    SqlType,
    Value,
)

Operation = Callable[[Value, Value], Value]

SYMBOLS = ("+", "-", "*", "/", "%")


def divide_whole(dividend: int, divisor: int) -> int:
    if divisor == 0:
        raise division_by_zero()
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def _remainder_whole(dividend: int, divisor: int) -> int:
    return dividend - divisor * divide_whole(dividend, divisor)


def _dividing(operation: Operation) -> Operation:
    def divide(dividend: Value, divisor: Value) -> Value:
        if not divisor:
            raise division_by_zero()
        return operation(dividend, divisor)

    return divide


_ON_ANY: dict[str, Operation] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ON_INTEGERS = _ON_ANY | {"/": divide_whole, "%": _remainder_whole}
_ON_FLOATS = _ON_ANY | {"/": _dividing(operator.truediv)}
_ON_DECIMALS: dict[str, Operation] = {
    "+": EXACT.add,
    "-": EXACT.subtract,
    "*": EXACT.multiply,
    "%": _dividing(EXACT.remainder),
}


def is_decimal(number_type: SqlType) -> bool:
    return number_type.family in (Family.DECIMAL, Family.MONEY)


def calculate(symbol: str, left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    """At least one operand is a number."""
    result_type = higher_type(left.type, right.type)
    if not left.type.is_number:
        left = convert(left, result_type, rules)
    if not right.type.is_number:
        right = convert(right, result_type, rules)
    if result_type.family is Family.INTEGER:
        return _on_integers(_ON_INTEGERS[symbol], result_type, left, right)
    if result_type.family is Family.FLOAT:
        if symbol == "%":
            raise type_error(402, f"operator % does not apply to {result_type}")
        operation = _ON_FLOATS[symbol]
        left, right = convert(left, result_type, rules), convert(right, result_type, rules)
    else:
        if result_type.family is Family.DECIMAL and rules.dialect.has_unbounded_numeric:
            result_type = NUMERIC
        elif result_type.family is Family.DECIMAL:
            result_type = _decimal_result(symbol, result_type, left, right)
        operation = decimal_divider(result_type) if symbol == "/" else _ON_DECIMALS[symbol]
    fit = fitter(result_type)
    return apply(lambda one, other: fit(operation(one, other)), result_type, left, right)


def _on_integers(
    operation: Operation, result_type: SqlType, left: Compiled, right: Compiled
) -> Compiled:
    """Loops count with this, so it is one closure with no call that it can avoid."""
    low, high = INTEGER_RANGES[result_type.name]
    first, second = left.evaluate, right.evaluate
    fixed = right.value if right.constant else None

    def evaluate(frame: Context) -> Value:
        one = first(frame)
        other = second(frame) if fixed is None else fixed
        if one is None or other is None:
            return None
        result = operation(one, other)
        if low <= result <= high:
            return result
        raise overflow(result_type)

    return derived(result_type, evaluate, (left, right))


def decimal_divider(result_type: SqlType) -> Operation:
    if result_type.scale is None:
        return _dividing(_divide_as_postgres)
    step = unit(result_type.scale)
    return _dividing(lambda one, other: EXACT.divide(one, other).quantize(step, ROUND_DOWN, EXACT))


def _divide_as_postgres(dividend: Value, divisor: Value) -> Decimal:
    one, other = Decimal(dividend), Decimal(divisor)
    return EXACT.quantize(EXACT.divide(one, other), unit(quotient_scale(one, other)))


def _digits(operand: Compiled) -> tuple[int, int]:
    """Precision and scale. A whole constant counts only the digits that it has."""
    if operand.constant and operand.type.family is Family.INTEGER:
        return len(str(abs(operand.value or 0))), 0
    return operand.type.precision or 0, operand.type.scale or 0


def _decimal_result(symbol: str, winner: SqlType, left: Compiled, right: Compiled) -> SqlType:
    if NUMERIC in (left.type, right.type):
        return NUMERIC
    (left_precision, left_scale), (right_precision, right_scale) = _digits(left), _digits(right)
    left_whole, right_whole = left_precision - left_scale, right_precision - right_scale
    scale = max(left_scale, right_scale)
    if symbol in ("+", "-"):
        whole = max(left_whole, right_whole) + 1
        scale = min(scale, MAX_PRECISION - whole + 1)
    elif symbol == "%":
        whole = min(left_whole, right_whole)
    else:
        if symbol == "*":
            whole, scale = left_whole + right_whole + 1, left_scale + right_scale
        else:
            whole, scale = left_whole + right_scale, max(6, left_scale + right_precision + 1)
        scale = min(scale, max(6, MAX_PRECISION - whole))
    return replace(winner, precision=min(whole + scale, MAX_PRECISION), scale=scale)


def shift(number: Compiled, places: Compiled, *, to_left: bool) -> Compiled:
    """`<<` and `>>`, which fill with zeros and never overflow."""
    width = 8 * FIXED_SIZES[number.type.name]
    mask = (1 << width) - 1
    _, high = INTEGER_RANGES[number.type.name]

    def shifted(value: int, count: int) -> int:
        distance = min(abs(count), width)
        bits = value & mask
        bits = (bits << distance) & mask if to_left == (count >= 0) else bits >> distance
        return bits if bits <= high else bits - mask - 1

    return apply(shifted, number.type, number, places)
