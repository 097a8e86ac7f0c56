"""Functions that both dialects have, as PostgreSQL means them."""

from dialogsql.interpreter.builtins.functions import aggregates, dates, mathematics, strings
from dialogsql.interpreter.compiler.functions import AGGREGATES, SCALARS, Aggregation
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, literal
from dialogsql.interpreter.values.conversions import as_text, convert
from dialogsql.interpreter.values.dialect import POSTGRES_IN_AUTO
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


@SCALARS.define("CURRENT_TIMESTAMP", POSTGRES_IN_AUTO, help="The same as now().")
def current_timestamp(rules: Rules) -> Compiled:
    return Compiled(TIMESTAMPTZ, dates.now)


@SCALARS.define("LOCALTIMESTAMP", POSTGRES_IN_AUTO, help="now(), without its zone.")
def localtimestamp(rules: Rules) -> Compiled:
    return convert(current_timestamp(rules), TIMESTAMP, rules)


@SCALARS.define("LEFT", POSTGRES_IN_AUTO, help="A negative count leaves out the last characters.")
def left(rules: Rules, text: Compiled, count: Compiled) -> Compiled:
    operands = convert(text, TEXT, rules), convert(count, INT, rules)
    return apply(lambda whole, kept: whole[:kept], TEXT, *operands)


@SCALARS.define("RIGHT", POSTGRES_IN_AUTO, help="A negative count leaves out the first characters.")
def right(rules: Rules, text: Compiled, count: Compiled) -> Compiled:
    operands = convert(text, TEXT, rules), convert(count, INT, rules)
    return apply(lambda whole, kept: whole[-kept:] if kept else "", TEXT, *operands)


@SCALARS.define(
    "CONCAT", POSTGRES_IN_AUTO, help="Numbers and times are written as in a cast to text."
)
def concat(rules: Rules, value: Compiled, *more: Compiled) -> Compiled:
    return concat_ws(rules, literal(""), value, *more)


@SCALARS.define("CONCAT_WS", POSTGRES_IN_AUTO, help="A NULL separator gives NULL.")
def concat_ws(rules: Rules, separator: Compiled, value: Compiled, *more: Compiled) -> Compiled:
    values = [
        as_text(each, rules) if each.type.is_number or each.type.is_temporal else each
        for each in (value, *more)
    ]
    between = convert(separator, TEXT, rules)
    return apply(lambda _, text: text, TEXT, between, strings.concat_ws(rules, between, *values))


@SCALARS.define(
    "ROUND", POSTGRES_IN_AUTO, help="With exactly so many places. A float's half goes to even."
)
def round_(rules: Rules, number: Compiled, places: Compiled | None = None) -> Compiled:
    if number.type.family is Family.FLOAT and places is None:
        return apply(lambda value: float(round(value)), FLOAT, number)
    return mathematics.round_(rules, convert(number, NUMERIC, rules), places or literal(0))


@SCALARS.define("POWER", POSTGRES_IN_AUTO, help="A power of a whole number is a float.")
def power(rules: Rules, number: Compiled, exponent: Compiled) -> Compiled:
    if number.type.family is Family.INTEGER:
        number = convert(number, FLOAT, rules)
    return mathematics.power(rules, number, exponent)


@SCALARS.define("LOG", POSTGRES_IN_AUTO, help="To base 10, unless a base comes first.")
def log(rules: Rules, first: Compiled, second: Compiled | None = None) -> Compiled:
    function = SCALARS.find("LOG" if second else "LOG10")
    assert function is not None
    return function.compile([second, first] if second else [first], rules)


@SCALARS.define("SIGN", POSTGRES_IN_AUTO, help="With no fraction.")
def sign(rules: Rules, number: Compiled) -> Compiled:
    return convert(mathematics.sign(rules, number), INT, rules)


@AGGREGATES.define("SUM", POSTGRES_IN_AUTO, help="The total of whole numbers is a bigint.")
def sum_(rules: Rules, number: Compiled) -> Aggregation:
    is_whole = number.type.family is Family.INTEGER
    return aggregates.sum_(rules, convert(number, BIGINT, rules) if is_whole else number)


@AGGREGATES.define("AVG", POSTGRES_IN_AUTO, help="The mean of whole numbers has a fraction.")
def avg(rules: Rules, number: Compiled) -> Aggregation:
    is_exact = number.type.family in (Family.INTEGER, Family.DECIMAL)
    return aggregates.avg(rules, convert(number, NUMERIC, rules) if is_exact else number)
