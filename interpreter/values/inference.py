"""The type of a value, and the type that results where two types meet."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache

from dialogsql.engine.errors import Aborts, SqlError, unsupported
from dialogsql.interpreter.values.types import (
    BIGINT,
    BOOLEAN,
    BY_PRECEDENCE,
    DATE,
    DATETIME2,
    DATETIMEOFFSET,
    FLOAT,
    INT,
    LONGEST,
    MAX,
    MAX_PRECISION,
    NAMED,
    NULL_TYPE,
    NUMERIC,
    NVARCHAR_MAX,
    TIME,
    VARBINARY_MAX,
    VARCHAR_MAX,
    XML,
    Collation,
    Family,
    SqlType,
    Value,
)

_PRECEDENCE = {each.name: rank for rank, each in enumerate(BY_PRECEDENCE)}


def varying(like: SqlType, length: int) -> SqlType:
    """The varchar, nvarchar or varbinary that goes with `like`; (max) if it has to be."""
    if like.name in ("text", "bytea"):
        return like
    name = "varchar"
    if like.family is Family.BINARY:
        name = "varbinary"
    elif like.is_unicode:
        name = "nvarchar"
    length = MAX if length == MAX or length > LONGEST[name] else max(length, 1)
    return _sized(name, length, like.collation)


@lru_cache(maxsize=1024)  # every string literal asks
def _sized(name: str, length: int, collation: Collation) -> SqlType:
    return replace(NAMED[name], length=length, collation=collation)


def higher_type(first: SqlType, second: SqlType) -> SqlType:
    """Whichever has the higher precedence."""
    return max(first, second, key=lambda each: _PRECEDENCE.get(each.name, -1))


def common_type(types: Iterable[SqlType]) -> SqlType:
    """The type that CASE, COALESCE and UNION give. Converting to it may still be refused."""
    result = NULL_TYPE
    for each in types:
        if result.family is Family.NULL:
            result = each
        elif each.family is not Family.NULL and each != result:
            result = _covering(result, each)
    return result


def _covering(first: SqlType, second: SqlType) -> SqlType:
    winner = higher_type(first, second)
    if winner.family is Family.XML:
        return XML  # a schema holds for one of the two only
    if winner.name in LONGEST and first.length is not None and second.length is not None:
        length = MAX if MAX in (first.length, second.length) else max(first.length, second.length)
        result = replace(winner, collation=max(first.collation, second.collation))
        if winner.is_padded and first.is_padded and second.is_padded and length <= 4000:
            return replace(result, length=length)
        return varying(result, length)
    if winner.family is Family.DECIMAL and first.is_number and second.is_number:
        if first.precision is None or second.precision is None:
            return NUMERIC
        whole = max(first.precision - (first.scale or 0), second.precision - (second.scale or 0))
        scale = min(max(first.scale or 0, second.scale or 0), MAX_PRECISION - whole)
        return replace(winner, precision=whole + scale, scale=scale)
    if first.name == second.name and winner.is_temporal:
        return replace(winner, scale=max(first.scale or 0, second.scale or 0))
    return winner


def string_literal_type(text: str, *, unicode: bool = False) -> SqlType:
    return varying(NVARCHAR_MAX if unicode else VARCHAR_MAX, len(text))


def type_of(value: Value) -> SqlType:
    """The type of a literal, a parameter or an sql_variant that holds this Python value."""
    match value:
        case None:
            return NULL_TYPE
        case bool():
            return BOOLEAN
        case int():
            if -(2**31) <= value < 2**31:
                return INT
            return BIGINT if -(2**63) <= value < 2**63 else _type_of_decimal(Decimal(value))
        case Decimal():
            return _type_of_decimal(value)
        case float():
            return FLOAT
        case str():
            return string_literal_type(value, unicode=True)
        case bytes():
            return varying(VARBINARY_MAX, len(value))
        case datetime():
            return DATETIME2 if value.tzinfo is None else DATETIMEOFFSET
        case date():
            return DATE
        case time():
            return TIME
    raise unsupported(f"a value of Python type {type(value).__name__}")


def _type_of_decimal(value: Decimal) -> SqlType:
    _, digits, exponent = value.as_tuple()
    if isinstance(exponent, int):
        scale = max(-exponent, 0)
        precision = max(len(digits) + max(exponent, 0), scale)
        if precision <= MAX_PRECISION:
            return replace(NUMERIC, precision=precision, scale=scale)
    message = f"a number can have at most {MAX_PRECISION} digits"
    raise SqlError(1007, message, sqlstate="22003", severity=15, aborts=Aborts.SCOPE)
