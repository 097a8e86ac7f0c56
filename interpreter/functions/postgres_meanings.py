"""Functions that both dialects have, as PostgreSQL means them. PL/pgSQL finds these first."""

from dialogsql.interpreter.functions import aggregates, dates, mathematics
from dialogsql.interpreter.functions.registry import (
    POSTGRES_AGGREGATES,
    POSTGRES_SCALARS,
    Aggregation,
)
from dialogsql.interpreter.values.compiled import Compiled, Rules, apply, literal
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import FLOAT, INT, NUMERIC, TEXT, TIMESTAMPTZ, Family


@POSTGRES_SCALARS.define("CURRENT_TIMESTAMP", help="The same as now().")
def current_timestamp(rules: Rules) -> Compiled:
    return Compiled(TIMESTAMPTZ, dates.now)


@POSTGRES_SCALARS.define("LEFT", help="A negative count leaves out the last characters.")
def left(rules: Rules, text: Compiled, count: Compiled) -> Compiled:
    operands = convert(text, TEXT, rules), convert(count, INT, rules)
    return apply(lambda whole, kept: whole[:kept], TEXT, *operands)


@POSTGRES_SCALARS.define("RIGHT", help="A negative count leaves out the first characters.")
def right(rules: Rules, text: Compiled, count: Compiled) -> Compiled:
    operands = convert(text, TEXT, rules), convert(count, INT, rules)
    return apply(lambda whole, kept: whole[-kept:] if kept else "", TEXT, *operands)


@POSTGRES_SCALARS.define("ROUND", help="With exactly so many places. A float's half goes to even.")
def round_(rules: Rules, number: Compiled, places: Compiled | None = None) -> Compiled:
    if number.type.family is Family.FLOAT and places is None:
        return apply(lambda value: float(round(value)), FLOAT, number)
    return mathematics.round_(rules, convert(number, NUMERIC, rules), places or literal(0))


@POSTGRES_AGGREGATES.define("AVG", help="The mean of whole numbers has a fraction.")
def avg(rules: Rules, number: Compiled) -> Aggregation:
    is_exact = number.type.family in (Family.INTEGER, Family.DECIMAL)
    return aggregates.avg(rules, convert(number, NUMERIC, rules) if is_exact else number)
