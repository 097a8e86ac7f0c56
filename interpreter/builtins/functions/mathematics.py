"""Number functions. Those that keep their argument's type can overflow it, as operators do."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.compiler.functions import ANY, SCALARS, scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values import numbers
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, literal
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.failures import overflow
from dialogsql.interpreter.values.numbers import EXACT
from dialogsql.interpreter.values.operators import binary
from dialogsql.interpreter.values.types import (
    FLOAT,
    INT,
    MAX_PRECISION,
    NUMERIC,
    SMALLINT,
    TINYINT,
    Family,
    SqlType,
    Value,
    varchar,
)


def _number(value: Compiled, rules: Rules) -> Compiled:
    if value.type in (TINYINT, SMALLINT):
        return convert(value, INT, rules)
    is_exact = value.type.is_number and value.type.family is not Family.FLOAT
    return value if is_exact else convert(value, FLOAT, rules)


def _fitted(function: Callable[..., Value], result_type: SqlType, *operands: Compiled) -> Compiled:
    fit = numbers.fitter(result_type)
    return apply(lambda *values: fit(function(*values)), result_type, *operands)


def _whole(number_type: SqlType) -> SqlType:
    is_scaled = number_type.family is Family.DECIMAL and number_type != NUMERIC
    return replace(number_type, scale=0) if is_scaled else number_type


@SCALARS.define("ABS", help="The absolute value.")
def abs_(rules: Rules, number: Compiled) -> Compiled:
    number = _number(number, rules)
    return _fitted(lambda value: EXACT.abs(Decimal(value)), number.type, number)


@SCALARS.define("SIGN", help="-1, 0 or 1.")
def sign(rules: Rules, number: Compiled) -> Compiled:
    number = _number(number, rules)
    return _fitted(lambda value: (value > 0) - (value < 0), number.type, number)


@SCALARS.define("ceil", help="The same as CEILING.")
@SCALARS.define("CEILING", help="The smallest whole number that is not less.")
def ceiling(rules: Rules, number: Compiled) -> Compiled:
    number = _number(number, rules)
    return _fitted(math.ceil, _whole(number.type), number)


@SCALARS.define("FLOOR", help="The largest whole number that is not greater.")
def floor(rules: Rules, number: Compiled) -> Compiled:
    number = _number(number, rules)
    return _fitted(math.floor, _whole(number.type), number)


@SCALARS.define("ROUND", help="Rounded to some places, or cut if the third argument is not 0.")
def round_(
    rules: Rules, number: Compiled, places: Compiled | None = None, cut: Compiled | None = None
) -> Compiled:
    def rounded(value: Value, digits: int, cuts: int) -> Decimal:
        if abs(digits) > 2 * MAX_PRECISION:
            return Decimal(value if digits > 0 else 0)
        rounding = ROUND_DOWN if cuts else ROUND_HALF_UP
        return Decimal(value).quantize(numbers.unit(digits), rounding, EXACT)

    number = _number(number, rules)
    options = [convert(each or literal(0), INT, rules) for each in (places, cut)]
    # T-SQL requires the places, so a call without them is PostgreSQL's.
    return _fitted(rounded, number.type if places else _whole(number.type), number, *options)


def _defined(function: Callable[..., float], *values: float) -> float:
    try:
        result = function(*values)
    except OverflowError:
        raise overflow(FLOAT) from None
    except (ValueError, ZeroDivisionError):
        shown = ", ".join(map(numbers.shortest_float_text, values))
        raise SqlError(3623, f"the function is not defined for {shown}", sqlstate="22003") from None
    if not math.isfinite(result):
        raise overflow(FLOAT)
    return result


@SCALARS.define("POWER", help="A number raised to a power, in the number's type.")
def power(rules: Rules, number: Compiled, exponent: Compiled) -> Compiled:
    def raised(base: Value, times: float) -> Value:
        estimate = _defined(math.pow, float(base), times)
        if isinstance(base, float) or not times.is_integer() or not 0 < times < 200:
            return estimate
        return EXACT.power(base, int(times))

    number = _number(number, rules)
    result_type = number.type
    if result_type.family is Family.DECIMAL and result_type != NUMERIC:
        result_type = replace(result_type, precision=MAX_PRECISION)
    return _fitted(raised, result_type, number, convert(exponent, FLOAT, rules))


@SCALARS.define("mod", help="The remainder, as with %.")
def mod(rules: Rules, dividend: Compiled, divisor: Compiled) -> Compiled:
    return binary("%", dividend, divisor, rules)


def _define_on_float(name: str, function: Callable[[float], float], help: str) -> None:
    scalar(name, FLOAT, returns=FLOAT, help=help)(lambda number: _defined(function, number))


_define_on_float("SQRT", math.sqrt, "The square root.")
_define_on_float("SQUARE", lambda number: number * number, "The square.")
_define_on_float("EXP", math.exp, "e raised to a power.")
_define_on_float("LOG10", math.log10, "The logarithm to base 10.")
_define_on_float("SIN", math.sin, "The sine of an angle in radians.")
_define_on_float("COS", math.cos, "The cosine of an angle in radians.")
_define_on_float("TAN", math.tan, "The tangent of an angle in radians.")
_define_on_float("COT", lambda angle: 1 / math.tan(angle), "The cotangent of an angle in radians.")
_define_on_float("ASIN", math.asin, "The angle with this sine.")
_define_on_float("ACOS", math.acos, "The angle with this cosine.")
_define_on_float("ATAN", math.atan, "The angle with this tangent.")


@SCALARS.define("DEGREES", help="Radians as degrees, in the same type.")
def degrees(rules: Rules, angle: Compiled) -> Compiled:
    return _angle(math.degrees, _number(angle, rules))


@SCALARS.define("RADIANS", help="Degrees as radians, in the same type.")
def radians(rules: Rules, angle: Compiled) -> Compiled:
    return _angle(math.radians, _number(angle, rules))


def _angle(function: Callable[[float], float], angle: Compiled) -> Compiled:
    result_type = angle.type
    if result_type.family is Family.DECIMAL:
        result_type = replace(result_type, precision=MAX_PRECISION, scale=18)
    return _fitted(lambda value: _defined(function, float(value)), result_type, angle)


@scalar("ATN2", FLOAT, returns=FLOAT, help="The angle of the point (x, y), in radians.")
def atn2(y: float, x: float) -> float:
    return math.atan2(y, x)


@scalar("LOG", FLOAT, returns=FLOAT, help="The natural logarithm, or that to another base.")
def log(number: float, base: float | None = None) -> float:
    return _defined(math.log, number) if base is None else _defined(math.log, number, base)


@scalar("PI", returns=FLOAT, help="The number pi.")
def pi() -> float:
    return math.pi


@scalar("random", INT, returns=FLOAT, help="The same as RAND.")
@scalar("RAND", INT, returns=FLOAT, help="A random number from 0 up to 1.")
def rand(frame: Frame, seed: int | None = None) -> float:
    source = frame.session.engine.guids.random
    # A seed must not reset the shared source, or GUIDs would repeat.
    return float((source if seed is None else type(source)(seed)).random())


@scalar("STR", FLOAT, INT, returns=varchar(8000), help="A number as text, aligned to the right.")
def str_(number: float, length: int = 10, places: int = 0) -> str | None:
    if not 1 <= length <= 8000 or places < 0:
        return None
    for kept in range(min(places, 16), -1, -1):
        text = numbers.decimal_text(EXACT.quantize(Decimal(number), numbers.unit(kept)))
        if len(text) <= length:
            return text.rjust(length)
    return "*" * length


@scalar("ISNUMERIC", ANY, returns=INT, help="1 if it can be read as a number.", takes_nulls=True)
def isnumeric(value: Value) -> int:
    if isinstance(value, str):
        return int(numbers.looks_numeric(value))
    return int(isinstance(value, int | float | Decimal))
