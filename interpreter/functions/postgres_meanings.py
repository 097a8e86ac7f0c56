"""Functions that both dialects have, as PostgreSQL means them. PL/pgSQL finds these first."""

from dialogsql.interpreter.functions import aggregates, dates, mathematics, strings
from dialogsql.interpreter.functions.registry import (
    POSTGRES_AGGREGATES,
    POSTGRES_SCALARS,
    SCALARS,
    Aggregation,
)
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, literal
from dialogsql.interpreter.values.conversions import as_text, convert
from dialogsql.interpreter.values.types import (
    BIGINT,
    FLOAT,
    INT,
    NUMERIC,
    TEXT,
    TIMESTAMP,
    TIMESTAMPTZ,
    Family,
)


@POSTGRES_SCALARS.define("CURRENT_TIMESTAMP", help="The same as now().")
def current_timestamp(rules: Rules) -> Compiled:
    return Compiled(TIMESTAMPTZ, dates.now)


@POSTGRES_SCALARS.define("LOCALTIMESTAMP", help="now(), without its zone.")
def localtimestamp(rules: Rules) -> Compiled:
    return convert(current_timestamp(rules), TIMESTAMP, rules)


@POSTGRES_SCALARS.define("LEFT", help="A negative count leaves out the last characters.")
def left(rules: Rules, text: Compiled, count: Compiled) -> Compiled:
    operands = convert(text, TEXT, rules), convert(count, INT, rules)
    return apply(lambda whole, kept: whole[:kept], TEXT, *operands)


@POSTGRES_SCALARS.define("RIGHT", help="A negative count leaves out the first characters.")
def right(rules: Rules, text: Compiled, count: Compiled) -> Compiled:
    operands = convert(text, TEXT, rules), convert(count, INT, rules)
    return apply(lambda whole, kept: whole[-kept:] if kept else "", TEXT, *operands)


@POSTGRES_SCALARS.define("CONCAT", help="Numbers and times are written as in a cast to text.")
def concat(rules: Rules, value: Compiled, *more: Compiled) -> Compiled:
    return concat_ws(rules, literal(""), value, *more)


@POSTGRES_SCALARS.define("CONCAT_WS", help="A NULL separator gives NULL.")
def concat_ws(rules: Rules, separator: Compiled, value: Compiled, *more: Compiled) -> Compiled:
    values = [
        as_text(each, rules) if each.type.is_number or each.type.is_temporal else each
        for each in (value, *more)
    ]
    between = convert(separator, TEXT, rules)
    return apply(lambda _, text: text, TEXT, between, strings.concat_ws(rules, between, *values))


@POSTGRES_SCALARS.define("ROUND", help="With exactly so many places. A float's half goes to even.")
def round_(rules: Rules, number: Compiled, places: Compiled | None = None) -> Compiled:
    if number.type.family is Family.FLOAT and places is None:
        return apply(lambda value: float(round(value)), FLOAT, number)
    return mathematics.round_(rules, convert(number, NUMERIC, rules), places or literal(0))


@POSTGRES_SCALARS.define("POWER", help="A power of a whole number is a float.")
def power(rules: Rules, number: Compiled, exponent: Compiled) -> Compiled:
    if number.type.family is Family.INTEGER:
        number = convert(number, FLOAT, rules)
    return mathematics.power(rules, number, exponent)


@POSTGRES_SCALARS.define("LOG", help="To base 10, unless a base comes first.")
def log(rules: Rules, first: Compiled, second: Compiled | None = None) -> Compiled:
    function = SCALARS.find("LOG" if second else "LOG10")
    assert function is not None
    return function.compile([second, first] if second else [first], rules)


@POSTGRES_SCALARS.define("SIGN", help="With no fraction.")
def sign(rules: Rules, number: Compiled) -> Compiled:
    return convert(mathematics.sign(rules, number), INT, rules)


@POSTGRES_AGGREGATES.define("SUM", help="The total of whole numbers is a bigint.")
def sum_(rules: Rules, number: Compiled) -> Aggregation:
    is_whole = number.type.family is Family.INTEGER
    return aggregates.sum_(rules, convert(number, BIGINT, rules) if is_whole else number)


@POSTGRES_AGGREGATES.define("AVG", help="The mean of whole numbers has a fraction.")
def avg(rules: Rules, number: Compiled) -> Aggregation:
    is_exact = number.type.family in (Family.INTEGER, Family.DECIMAL)
    return aggregates.avg(rules, convert(number, NUMERIC, rules) if is_exact else number)
