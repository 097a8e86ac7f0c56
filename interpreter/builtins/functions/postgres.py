"""PostgreSQL's functions that triggers, and the scripts around them, tend to call."""

import re
from datetime import date, timedelta
from decimal import Decimal
from io import StringIO
from itertools import islice

from dialogsql.engine.errors import unsupported
from dialogsql.interpreter.builtins.functions import dates, mathematics
from dialogsql.interpreter.builtins.functions.formatting import quote_literal
from dialogsql.interpreter.compiler.functions import ANY, SCALARS, call_with_nulls, scalar
from dialogsql.interpreter.values import regular_expressions
from dialogsql.interpreter.values.compiled import Compiled, Rules, literal
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.failures import bounded, check_length, date_overflow, excerpt
from dialogsql.interpreter.values.types import (
    BOOLEAN,
    FLOAT,
    INT,
    INTERVAL,
    NUMERIC,
    TEXT,
    Family,
    Value,
)


@scalar("make_interval", *[INT] * 6, FLOAT, returns=INTERVAL, help="An interval, as in days => 2.")
def make_interval(
    years: int = 0,
    months: int = 0,
    weeks: int = 0,
    days: int = 0,
    hours: int = 0,
    mins: int = 0,
    secs: float = 0,
) -> timedelta:
    if years or months:
        raise unsupported("an interval of months or years", "Use DATEADD.")
    try:
        return timedelta(weeks=weeks, days=days, hours=hours, minutes=mins, seconds=secs)
    except OverflowError:
        raise date_overflow(INTERVAL) from None


@scalar("extract", TEXT, ANY, returns=NUMERIC, help="extract(part FROM moment), as numeric.")
def extract(part: str, moment: Value) -> Decimal:
    has_fraction = part in ("epoch", "second") and type(moment) is not date
    return Decimal(f"{dates.date_part_(part, moment):.{6 if has_fraction else 0}f}")


@SCALARS.define("trunc", help="Cut to a whole number, or to some places.")
def trunc(rules: Rules, number: Compiled, places: Compiled | None = None) -> Compiled:
    if number.type.family is not Family.FLOAT:
        number = convert(number, NUMERIC, rules)
    return mathematics.round_(rules, number, places or literal(0), literal(1))


@scalar("position", TEXT, TEXT, returns=INT, help="position(sought IN text): from 1, or 0.")
def position(sought: str, text: str) -> int:
    return text.find(sought) + 1


@scalar("starts_with", TEXT, TEXT, returns=BOOLEAN, help="Whether the text begins so.")
def starts_with(text: str, prefix: str) -> bool:
    return text.startswith(prefix)


@scalar("initcap", TEXT, returns=TEXT, help="With a capital at the start of each word only.")
def initcap(text: str) -> str:
    return bounded(re.sub(r"[^\W_]+", lambda word: word[0].capitalize(), text))


@SCALARS.define("quote_nullable", help="As quote_literal, but NULL becomes the word NULL.")
def quote_nullable(rules: Rules, value: Compiled) -> Compiled:
    return call_with_nulls(lambda quoted: quoted or "NULL", TEXT, quote_literal(rules, value))


@scalar("regexp_replace", TEXT, returns=TEXT, help="Replaces the first match, or with 'g' all.")
def regexp_replace(text: str, pattern: str, replacement: str, flags: str = "") -> str:
    if others := set(flags) - set("gi"):
        raise unsupported(f"the regular expression flag {excerpt(min(others))}")
    found = regular_expressions.matches(pattern, text, ignores_case="i" in flags)
    template = re.split(r"\\([1-9&\\])", replacement)  # plain text and references, in turn
    result, end = StringIO(), 0
    for match in islice(found, None if "g" in flags else 1):
        result.write(text[end : match.start()])
        end = match.end()
        groups = {str(number): each for number, each in enumerate(match.groups(""), 1)}
        meanings = groups | {"&": match[0], "\\": "\\"}
        for place, piece in enumerate(template):
            result.write(meanings.get(piece, "") if place % 2 else piece)
            check_length(result.tell())
    return bounded(result.getvalue() + text[end:])
