"""Numbers: fitting them to a type, reading them from text and writing them as text.

A fit function returns a value that its type can hold, or raises. Halves round away from zero.
"""

import math
import re
import struct
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal

from dialogsql.interpreter.values.failures import overflow, unconvertible
from dialogsql.interpreter.values.types import (
    BIGINT,
    BIT,
    BOOLEAN,
    INT,
    INTEGER_RANGES,
    MAX_PRECISION,
    MONEY,
    REAL,
    Family,
    SqlType,
    Value,
)

# Wide enough that nothing is rounded before a result is fitted to its type.
EXACT = Context(prec=400, rounding=ROUND_HALF_UP, traps=[])

_INTEGER = re.compile(r"([+-]?) *([0-9]*)")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)")
_FLOAT = re.compile(_DECIMAL.pattern + r"(?:[eE][+-]?[0-9]+)?")
_TRUTHS = dict.fromkeys(("t", "true", "y", "yes", "on", "1"), True) | dict.fromkeys(
    ("f", "false", "n", "no", "off", "0"), False
)


def unit(scale: int) -> Decimal:
    """The smallest step of a number with this scale."""
    return Decimal((0, (1,), -scale))


def fitter(target: SqlType) -> Callable[[Value], Value]:
    """From an int, a Decimal or a float to a value of the numeric type `target`."""
    if target.family is Family.INTEGER:
        return _integer_fitter(target)
    if target.family is Family.FLOAT:
        return _float_fitter(target)
    return _decimal_fitter(target)


def _integer_fitter(target: SqlType) -> Callable[[Value], int]:
    low, high = INTEGER_RANGES[target.name]

    def fit(number: Value) -> int:
        whole = int(number)
        if low <= whole <= high:
            return whole
        raise overflow(target, 220 if high < 2**16 and isinstance(number, int) else 8115)

    return fit


def _float_fitter(target: SqlType) -> Callable[[Value], float]:
    largest = 3.4028235e38 if target.name == REAL.name else 1.7976931348623157e308

    def fit(number: Value) -> float:
        result = float(number)
        if not -largest <= result <= largest:
            raise overflow(target)
        return nearest_real(result) if target.name == REAL.name else result + 0.0  # never -0.0

    return fit


def nearest_real(number: float) -> float:
    """The real nearest to a number, as the shortest float that stands for it."""
    packed = struct.pack("f", number)
    (exact,) = struct.unpack("f", packed)
    shortened = (float(f"{exact:.{digits}g}") for digits in range(1, 10))
    return next(
        each for each in shortened if abs(each) < 3.40282356e38 and struct.pack("f", each) == packed
    )


def _decimal_fitter(target: SqlType) -> Callable[[Value], Decimal]:
    if target.family is Family.MONEY:
        bound = Decimal(2**63 if target == MONEY else 2**31).scaleb(-4)
    else:
        bound = Decimal(10 ** ((target.precision or MAX_PRECISION) - (target.scale or 0)))
    floor = bound.copy_negate()
    step = unit(MAX_PRECISION if target.scale is None else target.scale)

    def fit(number: Value) -> Decimal:
        result = Decimal(repr(number) if isinstance(number, float) else number)
        if result.is_finite() and (target.scale is not None or scale_of(result) > MAX_PRECISION):
            result = EXACT.quantize(result, step)
        if not (result.is_finite() and floor < result < bound):
            raise overflow(target)
        return result if result else result.copy_abs()  # never -0

    return fit


def scale_of(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


def leading_group(number: Decimal) -> tuple[int, int]:
    """PostgreSQL counts in groups of four digits: the first one's weight, and its value."""
    weight = number.adjusted() // 4 if number else 0
    _, digits, exponent = number.as_tuple()
    return weight, int(Decimal((0, digits, int(exponent) - 4 * weight)))


def quotient_scale(one: Decimal, other: Decimal) -> int:
    """PostgreSQL's, which keeps at least sixteen digits."""
    (one_weight, one_lead), (other_weight, other_lead) = leading_group(one), leading_group(other)
    weight = one_weight - other_weight - (one_lead <= other_lead)
    return max(16 - 4 * weight, scale_of(one), scale_of(other))


def reader(target: SqlType) -> Callable[[str], Value]:
    """From text to the numeric type `target`."""
    fit = fitter(target)
    if target.family is Family.INTEGER:
        return lambda text: _read_integer(text, target)

    def read(text: str) -> Value:
        digits = text.strip(" ")
        if target.family is Family.MONEY:
            digits = re.sub("[$£¥€,]", "", digits)
        if not digits and target.family is not Family.DECIMAL:
            return fit(0)
        if target.family is Family.FLOAT and _FLOAT.fullmatch(digits):
            return fit(float(digits))
        if _DECIMAL.fullmatch(digits):
            return fit(Decimal(digits))
        raise unconvertible(235 if target.family is Family.MONEY else 8114, text, target)

    return read


def strict_reader(target: SqlType) -> Callable[[str], Value]:
    """PostgreSQL's `reader`, to which a blank string is no number."""
    read = reader(target)

    def read_strictly(text: str) -> Value:
        if not text.strip():
            raise unconvertible(8114, text, target)
        return read(text)

    return read_strictly


def _read_integer(text: str, target: SqlType) -> int:
    match = _INTEGER.fullmatch(text.strip(" "))
    if match is None:
        raise unconvertible(8114 if target == BIGINT else 245, text, target)
    number = int(match[1] + "0" + match[2].lstrip("0")[:20])  # 20 digits overflow any type
    low, high = INTEGER_RANGES[target.name]
    if low <= number <= high:
        return number
    if target == BIGINT:
        raise overflow(target)
    hint = f"{target} holds {low} to {high}."
    raise unconvertible(248 if target == INT else 244, text, target, hint)


def read_bit(text: str) -> int:
    word = text.strip(" ").lower()
    if word in ("true", "false"):
        return int(word == "true")
    if match := _INTEGER.fullmatch(word):
        return int(bool(match[2].strip("0")))
    raise unconvertible(245, text, BIT)


def read_boolean(text: str) -> bool:
    truth = _TRUTHS.get(text.strip().lower())
    if truth is None:
        raise unconvertible(245, text, BOOLEAN)
    return truth


def looks_numeric(text: str) -> bool:
    digits = text.strip()
    if _FLOAT.fullmatch(digits):
        return math.isfinite(float(digits))
    return bool(digits) and bool(re.fullmatch(r"[+-]?[$£¥€]?[0-9,]*(\.[0-9]*)?", digits))


def decimal_text(number: Decimal) -> str:
    return format(number, "f")


def shortest_float_text(number: float, exponent_from: float = 1e15) -> str:
    """The fewest digits that read back as the same float."""
    if exponent_from <= abs(number) < 1e16:
        digits, _, exponent = format(Decimal(repr(number)).normalize(), "e").partition("e")
        return f"{digits}e{int(exponent):+03}"
    return repr(number).removesuffix(".0")


def postgres_float_text(number: float, *, is_single: bool) -> str:
    """PostgreSQL avoids digits that lie just halfway to the next float, as those of 1e23 do."""
    bits, exponent_from = (24, 1e6) if is_single else (53, 1e15)
    if abs(number) < 2**bits:
        return shortest_float_text(number, exponent_from)
    exact = int(struct.unpack("f", struct.pack("f", number))[0] if is_single else number)
    half_step = 1 << abs(exact).bit_length() - bits - 1
    is_power = abs(exact).bit_count() == 1  # below which the steps are half as long
    texts = (f"{exact:.{places}e}" for places in range(17))
    return next(
        each
        for each in texts
        if -half_step / (1 + is_power) < abs(int(Decimal(each))) - abs(exact) < half_step
    )


def float_text(number: float, style: int) -> str:
    """As CONVERT writes a float: six digits unless the style asks for more."""
    text = format(number, {1: ".7e", 2: ".15e", 3: ".16e", 126: ".15e"}.get(style, ".6g"))
    digits, _, exponent = text.partition("e")
    return f"{digits}e{int(exponent):+04}" if exponent else digits


def money_text(amount: Decimal, style: int) -> str:
    if style in (2, 126):
        return decimal_text(amount)
    return format(EXACT.quantize(amount, unit(2)), ",f" if style == 1 else "f")
