"""Operators and functions on numbers."""

import math
import operator
from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, Decimal
from functools import partial

from dialogsql.interpreter.builtins.functions.series import check_rows
from dialogsql.interpreter.compiler.postgres.overloads import (
    Resolved,
    define,
    function,
    generic,
    strictly,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values import arithmetic
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.failures import division_by_zero
from dialogsql.interpreter.values.postgres import numbers
from dialogsql.interpreter.values.postgres.numbers import EXACT, double, numeric, rounded, widened
from dialogsql.interpreter.values.postgres.types import failure
from dialogsql.interpreter.values.types import SqlType, Value

Operation = Callable[..., Value]

INTEGERS = "int2|int4|int8"


def _on_integers(signature: str, operation: Operation) -> None:
    """The result has the type of the widest operand, and must fit in it."""

    def build(call: Resolved) -> Compiled:
        widest = max((each.type for each in call.given), key=lambda kind: kind.precision or 0)
        fit = numbers.integer_fitter(widest)
        return strictly(lambda *values: fit(operation(*values)), widest, *call.given)

    define(signature, "scalar", build, is_pure=True)


def _on_floats(symbol: str, operation: Operation) -> None:
    def checked(one: float, other: float) -> float:
        if symbol == "/" and not other:
            raise division_by_zero()
        return double(operation(one, other), may_be_zero=symbol in "+-" or not (one and other))

    function(f"{symbol}(float8, float8) float8")(checked)
    function(f"{symbol}(float4, float8) float8")(lambda one, other: checked(widened(one), other))
    function(f"{symbol}(float8, float4) float8")(lambda one, other: checked(one, widened(other)))
    function(f"{symbol}(float4, float4) float4")(
        lambda one, other: numbers.single(checked(widened(one), widened(other)))
    )


def _remainder(dividend: int, divisor: int) -> int:
    return dividend - divisor * arithmetic.divide_whole(dividend, divisor)


for _symbol, _operation in (("+", operator.add), ("-", operator.sub), ("*", operator.mul)):
    _on_integers(f"{_symbol}({INTEGERS}, {INTEGERS}) int8", _operation)
    _on_floats(_symbol, _operation)
_on_integers(f"/({INTEGERS}, {INTEGERS}) int8", arithmetic.divide_whole)
_on_floats("/", operator.truediv)
_on_integers(f"% mod({INTEGERS}, same) same", _remainder)
_on_integers(f"&({INTEGERS}, same) same", operator.and_)
_on_integers(f"|({INTEGERS}, same) same", operator.or_)
_on_integers(f"#({INTEGERS}, same) same", operator.xor)
_on_integers(f"~({INTEGERS}) same", operator.invert)
_on_integers(f"-({INTEGERS}) same", operator.neg)
_on_integers(f"@ abs({INTEGERS}) same", abs)
_on_integers("gcd(int4|int8, same) same", math.gcd)

function("+(numeric, numeric) numeric")(lambda one, other: numeric(EXACT.add(one, other)))
function("-(numeric, numeric) numeric")(lambda one, other: numeric(EXACT.subtract(one, other)))
function("*(numeric, numeric) numeric")(lambda one, other: numeric(EXACT.multiply(one, other)))
function("/(numeric, numeric) numeric")(numbers.divide)
function("% mod(numeric, numeric) numeric")(numbers.remainder)
function("^ power pow(numeric, numeric) numeric")(numbers.power)
function("^ power pow(float8, float8) float8")(numbers.float_power)
function(f"+({INTEGERS}|float4|float8|numeric) same")(lambda number: number)
function("-(float4|float8) same")(operator.neg)
function("-(numeric) numeric")(lambda number: numeric(number.copy_negate()))
function("@ abs(float4|float8) same")(abs)
function("@ abs(numeric) numeric")(Decimal.copy_abs)


def _shifter(kind: SqlType, _: SqlType, *, to_left: bool) -> Operation:
    width = {"smallint": 16, "int": 32, "bigint": 64}[kind.name]

    def shift(number: int, places: int) -> int:
        places %= max(width, 32)
        shifted = number << places if to_left else number >> places
        return (shifted + (1 << width - 1)) % (1 << width) - (1 << width - 1)

    return shift


generic(f"<<({INTEGERS}, int4) same")(partial(_shifter, to_left=True))
generic(f">>({INTEGERS}, int4) same")(partial(_shifter, to_left=False))


def _whole(name: str, on_floats: Operation, rounding: str) -> None:
    function(f"{name}(float8) float8")(lambda number: math.copysign(on_floats(number), number))
    function(f"{name}(numeric) numeric")(lambda number: rounded(number, 0, rounding))


_whole("ceil ceiling", math.ceil, ROUND_CEILING)
_whole("floor", math.floor, ROUND_FLOOR)
_whole("trunc", math.trunc, ROUND_DOWN)
_whole("round", round, EXACT.rounding)
function("round(numeric, int4) numeric")(rounded)
function("trunc(numeric, int4) numeric")(lambda number, places: rounded(number, places, ROUND_DOWN))
function("sign(float8) float8")(lambda number: float((number > 0) - (number < 0)))
function("sign(numeric) numeric")(lambda number: Decimal((number > 0) - (number < 0)))
function("sqrt(float8) float8")(lambda number: math.sqrt(numbers.check_root(number)))
function("sqrt(numeric) numeric")(numbers.root)
function("ln(float8) float8")(lambda number: math.log(numbers.check_logarithm(number)))
function("log log10(float8) float8")(lambda number: math.log10(numbers.check_logarithm(number)))
function("ln(numeric) numeric")(numbers.logarithm)
function("log log10(numeric) numeric")(lambda number: numbers.logarithm_to(Decimal(10), number))
function("log(numeric, numeric) numeric")(numbers.logarithm_to)
function("exp(numeric) numeric")(numbers.exponential)
function("pi() float8")(lambda: math.pi)
function("to_hex(int4) text")(lambda number: format(number % 2**32, "x"))
function("to_hex(int8) text")(lambda number: format(number % 2**64, "x"))


@function("exp(float8) float8")
def exp(number: float) -> float:
    return double(math.exp(number) if number < 709.78 else math.inf, may_be_zero=False)


@function("div(numeric, numeric) numeric")
def div(one: Decimal, other: Decimal) -> Decimal:
    if not other:
        raise division_by_zero()
    return numeric(EXACT.divide_int(one, other))


@function("random() float8")
def random(frame: Frame) -> float:
    return frame.session.engine.guids.random.random()


@function("random(int4|int8, same) same")
def random_between(frame: Frame, low: int, high: int) -> int:
    if low > high:
        raise failure("22023", "lower bound must be less than or equal to upper bound")
    return frame.session.engine.guids.random.randint(low, high)


@function("generate_series(int4|int8|numeric, same, same?) same", kind="rows")
def generate_series(start: Value, stop: Value, step: Value = 1) -> Iterator[Value]:
    if not step:
        raise failure("22023", "step size cannot equal zero")
    strides = EXACT.subtract(stop, start)
    count = int(EXACT.divide_int(strides, step)) + 1 if strides * step >= 0 else 0
    check_rows("generate_series", count)
    for index in range(count):
        if isinstance(start, int):
            yield start + index * step
        else:
            yield numeric(EXACT.fma(index, step, start)) if index else start
