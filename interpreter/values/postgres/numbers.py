"""PostgreSQL's numbers. A numeric keeps its own digits, and NaN and the infinities are refused."""

import math
import re
import struct
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_UP, Context, Decimal

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.values import numbers
from dialogsql.interpreter.values.failures import division_by_zero
from dialogsql.interpreter.values.numbers import leading_group, quotient_scale, scale_of, unit
from dialogsql.interpreter.values.postgres.types import failure, shown
from dialogsql.interpreter.values.types import INTEGER_RANGES, SqlType, Value

EXACT = Context(MAX_PREC, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX, traps=[])
_MOST_DIGITS = 4000  # on either side of the point
_MOST_SHOWN = 1000  # places that a division or a root works out
_SIGNIFICANT = 16
_OID_RANGE = (0, 2**32 - 1)
_SPACE = " \t\r\n\v\f"

_DIGITS = "[0-9](?:_?[0-9])*"
_INTEGER = re.compile(rf"[+-]?(?:{_DIGITS}|0[xXoObB](?:_?[0-9a-fA-F])+)")
_NUMERIC = re.compile(rf"[+-]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][+-]?[0-9]+)?")


def invalid(text: str, kind: SqlType | str, sqlstate: str = "22P02") -> SqlError:
    name = kind if isinstance(kind, str) else shown(kind)
    cut = text if len(text) <= 200 else text[:197] + "..."
    return failure(sqlstate, f'invalid input syntax for type {name}: "{cut}"')


def integer_fitter(kind: SqlType) -> Callable[[int], int]:
    low, high = INTEGER_RANGES.get(kind.name, _OID_RANGE)

    def fit(number: int) -> int:
        if low <= number <= high:
            return number
        raise failure("22003", f"{shown(kind)} out of range")

    return fit


def read_integer(text: str, kind: SqlType) -> int:
    digits = text.strip(_SPACE)
    if not _INTEGER.fullmatch(digits):
        raise invalid(text, kind)
    low, high = INTEGER_RANGES.get(kind.name, _OID_RANGE)
    try:
        number = int(digits, 0) if re.search("[xob]", digits.lower()) else int(Decimal(digits[:99]))
    except ValueError:
        raise invalid(text, kind) from None
    if not low <= number <= high:
        raise failure("22003", f'value "{digits[:99]}" is out of range for type {shown(kind)}')
    return number


def _digits_of(text: str, kind: str) -> str:
    digits = text.strip(_SPACE)
    if digits.lower().lstrip("+-") in ("nan", "inf", "infinity"):
        raise unsupported(f"the number {digits}")
    if not _NUMERIC.fullmatch(digits) or (kind != "numeric" and "_" in digits):
        raise invalid(text, kind)
    return digits


def read_numeric(text: str) -> Decimal:
    digits = _digits_of(text, "numeric")
    if len(digits.lower().partition("e")[2]) > 9:
        raise failure("22003", "value overflows numeric format")
    return numeric(Decimal(digits))


def read_float(text: str, *, is_single: bool) -> float:
    name = "real" if is_single else "double precision"
    digits = _digits_of(text, name)
    number = float(digits)
    is_lost = not number and bool(digits.lower().partition("e")[0].strip("+-0."))
    if math.isinf(number) or is_lost:
        raise failure("22003", f'"{digits[:99]}" is out of range for type {name}')
    return single(number) if is_single else number


def double(number: float, *, may_be_zero: bool = True) -> float:
    if not math.isfinite(number) or not (number or may_be_zero):
        raise failure("22003", f"value out of range: {'overflow' if number else 'underflow'}")
    return number


def single(number: float) -> float:
    """A real is kept as the shortest float that stands for it."""
    double(math.inf if abs(number) >= 3.4028235677973366e38 else number)
    return double(numbers.nearest_real(number), may_be_zero=not number)


def widened(real: float) -> float:
    exact: float = struct.unpack("f", struct.pack("f", real))[0]
    return exact


def numeric(number: Decimal) -> Decimal:
    """With no exponent and no minus zero."""
    if number.adjusted() > _MOST_DIGITS or scale_of(number) > _MOST_DIGITS:
        raise unsupported(f"a number of more than {_MOST_DIGITS} digits")
    if not scale_of(number):
        number = EXACT.quantize(number, 1)
    return number if number else number.copy_abs()


def rounded(number: Decimal, places: int = 0, rounding: str = ROUND_HALF_UP) -> Decimal:
    places = max(-_MOST_DIGITS - 2, min(places, _MOST_DIGITS + 1))
    return numeric(number.quantize(unit(places), rounding, EXACT))


def numeric_fitter(kind: SqlType) -> Callable[[Decimal], Decimal]:
    precision, scale = kind.precision or 0, kind.scale or 0

    def fit(number: Decimal) -> Decimal:
        result = rounded(number, scale)
        if result and result.adjusted() >= precision - scale:
            error = failure("22003", "numeric field overflow")
            error.detail = f"A field with precision {precision}, scale {scale} cannot hold it."
            raise error
        return result

    return fit


def _places(wanted: int, *operands: Decimal) -> int:
    return min(max(wanted, *map(scale_of, operands)), _MOST_SHOWN)


def _worked_out(work: Callable[[Context], Decimal], whole_digits: int, places: int) -> Decimal:
    context = Context(max(whole_digits, 0) + places + 30, traps=[], Emax=MAX_EMAX, Emin=MIN_EMIN)
    return rounded(work(context), places)


def divide(one: Decimal, other: Decimal) -> Decimal:
    if not other:
        raise division_by_zero()
    places = min(quotient_scale(one, other), _MOST_SHOWN)
    cut = EXACT.divide_int(EXACT.scaleb(one, places + 1), other)
    return rounded(EXACT.scaleb(cut, -places - 1), places)


def remainder(one: Decimal, other: Decimal) -> Decimal:
    if not other:
        raise division_by_zero()
    return rounded(EXACT.remainder(one, other), max(scale_of(one), scale_of(other)))


def _check_power(base: Value, exponent: Value) -> None:
    if not base and exponent < 0:
        raise failure("2201F", "zero raised to a negative power is undefined")
    if base < 0 and exponent != int(exponent):
        raise failure(
            "2201F", "a negative number raised to a non-integer power yields a complex result"
        )


def float_power(base: float, exponent: float) -> float:
    _check_power(base, exponent)
    try:
        return double(math.pow(base, exponent), may_be_zero=not base)
    except OverflowError:
        return double(math.inf)


def power(base: Decimal, exponent: Decimal) -> Decimal:
    _check_power(base, exponent)
    weight = float(exponent) * float(base.copy_abs().log10()) if base else 0.0
    if weight > _MOST_DIGITS:
        raise unsupported(f"a number of more than {_MOST_DIGITS} digits")
    places = _places(_SIGNIFICANT - int(max(weight, -_MOST_DIGITS)), base, exponent)
    if not exponent or not base:
        is_whole = exponent == int(exponent) and abs(exponent) < 2**31
        return rounded(Decimal(not exponent), places if is_whole else _SIGNIFICANT)
    return _worked_out(lambda context: context.power(base, exponent), int(weight), places)


def check_root(number: Value) -> Value:
    if number < 0:
        raise failure("2201F", "cannot take square root of a negative number")
    return number


def root(number: Decimal) -> Decimal:
    weight = leading_group(check_root(number))[0] * 2 + 1
    return _worked_out(number.sqrt, weight, _places(_SIGNIFICANT - weight, number))


def check_logarithm(number: Value) -> Value:
    if number <= 0:
        raise failure(
            "2201E", f"cannot take logarithm of {'a negative number' if number else 'zero'}"
        )
    return number


def _weight_of_logarithm(number: Decimal) -> int:
    """About how many digits its natural logarithm has before the point."""
    if Decimal("0.9") <= check_logarithm(number) <= Decimal("1.1"):
        return EXACT.subtract(number, 1).adjusted() if number != 1 else 0
    return int(math.log10(abs(number.ln())))


def logarithm(number: Decimal) -> Decimal:
    return _worked_out(number.ln, 10, _places(_SIGNIFICANT - _weight_of_logarithm(number), number))


def logarithm_to(base: Decimal, number: Decimal) -> Decimal:
    weight = _weight_of_logarithm(number) - _weight_of_logarithm(base)
    if base == 1:
        raise division_by_zero()
    places = _places(_SIGNIFICANT - weight, base, number)
    return _worked_out(lambda c: c.divide(c.ln(number), c.ln(base)), weight + 10, places)


def exponential(number: Decimal) -> Decimal:
    if abs(number) > _MOST_DIGITS:
        raise unsupported(f"exp of a numeric beyond {_MOST_DIGITS}")
    weight = int(float(number) * math.log10(math.e))
    return _worked_out(number.exp, weight, _places(_SIGNIFICANT - weight, number))
