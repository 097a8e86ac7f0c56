"""Operators that give a value: arithmetic, bits, concatenation and JSON's arrows.

The operand of lower precedence is converted to the other's type, and NULL gives NULL.
So `'1' + 2` is 3, while `'1' || 2` is '12'.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from decimal import Context

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.values import (
    arithmetic,
    datetimes,
    json_operators,
    numbers,
    regular_expressions,
)
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, constant
from dialogsql.interpreter.values.conversions import as_text, convert
from dialogsql.interpreter.values.failures import (
    LONGEST_VALUE,
    check_length,
    date_overflow,
    type_error,
)
from dialogsql.interpreter.values.inference import common_type, higher_type, varying
from dialogsql.interpreter.values.seventh_digit import (
    seventh_digit,
    with_seventh_digit,
)
from dialogsql.interpreter.values.types import (
    DATETIME,
    FLOAT,
    INT,
    INTERVAL,
    JSONB,
    MAX,
    NVARCHAR_MAX,
    SMALLDATETIME,
    SMALLINT,
    TEXT,
    TIMESTAMP,
    TINYINT,
    Family,
    SqlType,
    Value,
)

_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_OF_BOTH_DIALECTS = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")
_LINKS_PER_STAGE = 32


def binary(symbol: str, left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    if symbol == "||":
        return _pipes(left, right, rules)
    if symbol not in _OF_BOTH_DIALECTS:
        return _of_postgres(symbol, left, right, rules)
    if symbol == "^" and rules.dialect.caret_is_power:
        raise unsupported("PostgreSQL's operator ^", "Write power(base, exponent).")
    if symbol == "-" and left.type == JSONB:
        return json_operators.without(left, right, rules)
    winner = higher_type(left.type, right.type)
    if winner.family is Family.NULL:
        return constant(None, INT)
    if winner.family in (Family.STRING, Family.BINARY) and symbol == "+":
        return _concatenation(left, right, rules)
    if winner.is_number and symbol in arithmetic.SYMBOLS:
        return arithmetic.calculate(symbol, left, right, rules)
    if winner.family in (Family.INTEGER, Family.BIT) and symbol in _BITWISE:
        operands = convert(left, winner, rules), convert(right, winner, rules)
        return apply(_BITWISE[symbol], winner, *operands)
    if left.type.family is Family.INTEGER and symbol in ("<<", ">>"):
        return arithmetic.shift(left, convert(right, INT, rules), to_left=symbol == "<<")
    is_time = winner.is_temporal or winner == INTERVAL
    if is_time and symbol in ("+", "-") and (result := _with_time(symbol, left, right, rules)):
        return result
    if is_time and (result := _with_count(symbol, left, right, rules)):
        return result
    number = 8117 if left.type.name == right.type.name else 402
    message = f"operator {symbol} does not apply to {left.type.name} and {right.type.name}"
    hint = "Use DATEADD or DATEDIFF." if is_time else "CAST the operands to a type that it takes."
    raise type_error(number, message, hint)


def _of_postgres(symbol: str, left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    match symbol:
        case "->" | "->>":
            return json_operators.member(left, right, rules, as_text=symbol == "->>")
        case "#>" | "#>>":
            return json_operators.at_path(left, right, rules, as_text=symbol == "#>>")
        case "?":
            return json_operators.has_key(left, right, rules)
        case "@>":
            return json_operators.contains(left, right, rules)
        case "<@":
            return json_operators.contains(right, left, rules)
    return regular_expressions.match(symbol, left, right, rules)


def chain(
    first: Compiled,
    links: Iterable[tuple[str, Compiled]],
    operate: Callable[[str, Compiled, Compiled], Compiled],
) -> Compiled:
    """Apply operators from left to right. A long chain runs in stages, to keep the stack flat."""
    stages = []
    carried: list[Value] = []  # each stage reads this first, before anything can give way
    result = first
    for position, (symbol, operand) in enumerate(links, 1):
        result = operate(symbol, result, operand)
        if position % _LINKS_PER_STAGE == 0 and not result.constant:
            stages.append(result.evaluate)
            result = Compiled(result.type, lambda frame: carried.pop())
    if not stages:
        return result
    last = result.evaluate

    def evaluate(frame: Context) -> Value:
        for stage in stages:
            carried.append(stage(frame))
        return last(frame)

    return Compiled(result.type, evaluate)


def unary(symbol: str, operand: Compiled, rules: Rules) -> Compiled:
    given = operand.type
    if symbol == "+" or given.family is Family.NULL:
        return operand
    if symbol == "-" and (given.is_number or given.family is Family.BIT):
        result_type = SMALLINT if given == TINYINT or given.family is Family.BIT else given
        fit = numbers.fitter(result_type)
        negate = numbers.EXACT.minus if arithmetic.is_decimal(given) else operator.neg
        return apply(lambda number: fit(negate(number)), result_type, operand)
    if symbol == "~" and given.family in (Family.INTEGER, Family.BIT):
        mask = {"bit": 1, "tinyint": 0xFF}.get(given.name, -1)
        return apply(lambda number: ~number & mask, given, operand)
    raise type_error(8117, f"operator {symbol} does not apply to {given.name}")


def _concatenation(left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    """Unless one side is (max), the result is cut at 8,000 bytes, as in SQL Server."""
    winner = common_type([left.type, right.type])
    if {left.type.family, right.type.family} - {winner.family, Family.NULL}:
        message = f"operator + does not apply to {left.type.name} and {right.type.name}"
        raise type_error(402, message, "CAST both to varchar or nvarchar first.")
    lengths = left.type.length or 1, right.type.length or 1
    if MAX in lengths:
        return _joined(left, right, varying(winner, MAX))
    longest = 4000 if winner.is_unicode else 8000
    if sum(lengths) <= longest:
        return apply(operator.add, varying(winner, sum(lengths)), left, right)
    return apply(lambda one, other: (one + other)[:longest], varying(winner, longest), left, right)


def _joined(left: Compiled, right: Compiled, result_type: SqlType) -> Compiled:
    def join(one: Value, other: Value) -> Value:
        if len(one) + len(other) > LONGEST_VALUE:
            check_length(len(one) + len(other))
        return one + other

    return apply(join, result_type, left, right)


def _pipes(left: Compiled, right: Compiled, rules: Rules) -> Compiled:
    if left.type.family is right.type.family is Family.BINARY:
        return _joined(left, right, varying(left.type, MAX))
    if json_operators.are_jsonb(left, right):
        return json_operators.merge(left, right, rules)
    result_type = TEXT
    if left.type.is_unicode or right.type.is_unicode:
        result_type = NVARCHAR_MAX
    return _joined(as_text(left, rules), as_text(right, rules), result_type)


def _with_time(symbol: str, left: Compiled, right: Compiled, rules: Rules) -> Compiled | None:
    combine: Callable[[Value, Value], Value] = operator.add if symbol == "+" else operator.sub
    winner = higher_type(left.type, right.type)
    if symbol == "+" and left.type == INTERVAL and right.type.is_temporal:
        return _with_time(symbol, right, left, rules)
    if left.type.is_temporal and right.type == INTERVAL:
        target = TIMESTAMP if left.type.family is Family.DATE else left.type
        return _in_range(
            lambda start, length: datetimes.fit_moment(
                with_seventh_digit(
                    combine(datetimes.as_datetime(start), length), seventh_digit(start)
                ),
                target,
            ),
            target,
            (left, right),
        )
    if winner in (DATETIME, SMALLDATETIME) and all(_is_days(side.type) for side in (left, right)):
        return _in_range(
            lambda one, other: datetimes.fit_moment(
                combine(one, other - datetimes.DAY_ZERO), winner
            ),
            winner,
            (convert(left, winner, rules), convert(right, winner, rules)),
        )
    if winner == INTERVAL or (symbol == "-" and winner.name in ("timestamp", "timestamptz")):
        operands = convert(left, winner, rules), convert(right, winner, rules)
        return _in_range(combine, INTERVAL, operands)
    return None


def _with_count(symbol: str, left: Compiled, right: Compiled, rules: Rules) -> Compiled | None:
    """PostgreSQL's multiples of an interval, and its counting of days."""
    if symbol in ("*", "+") and left.type.is_number:
        left, right = right, left
    match symbol, left.type.family, right.type.family:
        case "*", Family.INTERVAL, _ if right.type.is_number:
            return _in_range(operator.mul, INTERVAL, (left, convert(right, FLOAT, rules)))
        case "+" | "-", Family.DATE, Family.INTEGER if rules.dialect.dates_count_days:
            day = timedelta(days=1 if symbol == "+" else -1)
            return _in_range(lambda start, count: start + count * day, left.type, (left, right))
        case "-", Family.DATE, Family.DATE if rules.dialect.dates_count_days:
            return apply(lambda end, start: (end - start).days, INT, left, right)
    return None


def _is_days(operand_type: SqlType) -> bool:
    return operand_type.family not in (Family.DATE, Family.TIME)


def _in_range(
    function: Callable[[Value, Value], Value], target: SqlType, operands: Sequence[Compiled]
) -> Compiled:
    def checked(one: Value, other: Value) -> Value:
        try:
            return function(one, other)
        except OverflowError:
            raise date_overflow(target, 8115) from None

    return apply(checked, target, *operands)
