"""The table of PostgreSQL's casts: where each is allowed, and what it does to a value."""

from collections.abc import Callable
from decimal import Decimal
from enum import IntEnum, auto
from functools import partial
from itertools import permutations
from typing import NamedTuple

from dialogsql.interpreter.values import json_text
from dialogsql.interpreter.values.display import postgres_displayer
from dialogsql.interpreter.values.postgres import moments, numbers
from dialogsql.interpreter.values.postgres.intervals import Interval, parts_of
from dialogsql.interpreter.values.postgres.reading import reader
from dialogsql.interpreter.values.postgres.types import (
    BUILT_INS,
    OBJECT_IDENTIFIERS,
    category,
    failure,
    is_unknown,
    shown,
    typname,
)
from dialogsql.interpreter.values.types import MAX, Family, SqlType, Value

Step = Callable[[Value], Value]


class Context(IntEnum):
    """Where a cast is wanted. Each allows all that those before it do."""

    IMPLICIT = auto()  # an operand or an argument
    ASSIGNMENT = auto()  # a column's value
    VARIABLE = auto()  # PL/pgSQL's assignment, which goes by way of text if it must
    EXPLICIT = auto()


class Cast(NamedTuple):
    context: Context
    step: Step | None  # never sees NULL. None leaves the value as it is


_NUMBERS = (
    "int2",
    "int4",
    "int8",
    "numeric",
    "float4",
    "float8",
)  # each casts implicitly to the later
_STRINGS = ("text", "varchar", "bpchar", "name")
_MOMENTS = ("date", "timestamp", "timestamptz")


def _between_numbers(source: str, target: str) -> Step | None:
    exact = numbers.widened if source == "float4" else float
    if target.startswith("int"):
        fit = numbers.integer_fitter(BUILT_INS[target].type)
        if source == "numeric":
            return lambda number: fit(int(numbers.rounded(number)))
        if source.startswith("float"):
            return lambda number: fit(round(exact(number)))
        return None if source < target else fit
    if target == "numeric":
        digits = {"float4": ".6g", "float8": ".15g"}.get(source)
        if digits is None:
            return Decimal
        return lambda number: numbers.numeric(Decimal(format(exact(number), digits)))
    if source == "numeric":
        return lambda number: numbers.read_float(str(number), is_single=target == "float4")
    if target == "float4":
        return lambda number: numbers.single(float(number))
    return exact


def _from_jsonb(target: str) -> Step:
    wanted = bool if target == "bool" else Decimal
    convert = None if target in ("bool", "numeric") else _between_numbers("numeric", target)

    def step(document: str) -> Value:
        value = json_text.load(document)
        if value is not None and not isinstance(value, wanted):
            raise failure("22023", f"cannot cast this jsonb to type {BUILT_INS[target].shown}")
        return convert(value) if convert and value is not None else value

    return step


def _from_bytes(size: int, data: bytes) -> int:
    if len(data) > size:
        raise failure("22003", "integer out of range")
    return int.from_bytes(data.rjust(size, b"\0"), signed=True)


def _from_bits(size: int, bits: str) -> int:
    if len(bits) > 8 * size:
        raise failure("22003", "integer out of range")
    return _from_bytes(size, int(bits or "0", 2).to_bytes(size))


def _table() -> dict[tuple[str, str], Cast]:
    implicit, assignment, explicit = Context.IMPLICIT, Context.ASSIGNMENT, Context.EXPLICIT
    casts = {
        ("int4", "bool"): Cast(explicit, bool),
        ("bool", "int4"): Cast(explicit, int),
        ("json", "jsonb"): Cast(assignment, reader(BUILT_INS["jsonb"].type)),
        ("jsonb", "json"): Cast(assignment, None),
        ("char", "text"): Cast(implicit, None),
        ("text", "char"): Cast(assignment, lambda text: text[:1]),
        ("time", "interval"): Cast(implicit, lambda t: Interval(0, 0, moments.microseconds_of(t))),
        ("interval", "time"): Cast(assignment, lambda length: moments.time_of(parts_of(length)[2])),
    }
    for ordered in (_NUMBERS, _MOMENTS):
        for source, target in permutations(ordered, 2):
            context = implicit if ordered.index(source) < ordered.index(target) else assignment
            as_moment = partial(moments.as_type, kind=BUILT_INS[target].type)
            step = as_moment if ordered is _MOMENTS else _between_numbers(source, target)
            casts[source, target] = Cast(context, step)
    for source in _MOMENTS[1:]:
        casts[source, "time"] = Cast(
            assignment, partial(moments.as_type, kind=BUILT_INS["time"].type)
        )
    for source, target in permutations(_STRINGS, 2):
        context = assignment if source == "name" and target != "text" else implicit
        step = reader(BUILT_INS["name"].type) if target == "name" else None
        casts[source, target] = Cast(
            context, (lambda t: t.rstrip(" ")) if source == "bpchar" else step
        )
    for target in _STRINGS[:3]:
        casts["bool", target] = Cast(assignment, lambda truth: "true" if truth else "false")
    for target in ("bool", *_NUMBERS):
        casts["jsonb", target] = Cast(explicit, _from_jsonb(target))
    for integer in _NUMBERS[:3]:
        size = int(integer[-1])
        casts[integer, "bytea"] = Cast(explicit, partial(int.to_bytes, length=size, signed=True))
        casts["bytea", integer] = Cast(explicit, partial(_from_bytes, size))
    for integer in _NUMBERS[1:3]:
        casts["bit", integer] = Cast(explicit, partial(_from_bits, int(integer[-1])))
        casts[integer, "bit"] = Cast(explicit, None)  # `_fit_bits` knows the length
    for identifier in ("oid", *OBJECT_IDENTIFIERS):
        for integer in _NUMBERS[:3]:
            casts[integer, identifier] = Cast(implicit, lambda number: number % 2**32)
        casts[identifier, "int8"] = casts[identifier, "int4"] = Cast(assignment, int.__index__)
        casts[identifier, "oid"] = casts["oid", identifier] = Cast(implicit, int.__index__)
    casts["text", "regclass"] = casts["varchar", "regclass"] = Cast(implicit, None)
    return casts


CASTS = _table()


def context_of(source: SqlType, target: SqlType) -> Context | None:
    """The first context in which this cast is allowed. VARIABLE means only there."""
    names = typname(source), typname(target)
    if names[0] == names[1] or is_unknown(source):
        return Context.IMPLICIT
    if source.element is not None and target.element is not None:
        return context_of(source.element, target.element)
    if source.family is target.family is Family.RECORD and "record" in names:
        return Context.IMPLICIT
    if names in CASTS:
        return CASTS[names].context
    if category(target) == "S":
        return Context.ASSIGNMENT
    return Context.EXPLICIT if category(source) == "S" else None


def is_implicit(source: SqlType, target: SqlType) -> bool:
    return context_of(source, target) is Context.IMPLICIT


def as_text(source: SqlType) -> Step:
    show = postgres_displayer(source)
    return (lambda guid: guid.lower()) if source.family is Family.GUID else show


def cast_to_text(source: SqlType) -> Step:
    """As `as_text`, but for a boolean and a char(n), whose casts write something else."""
    own = CASTS.get((typname(source), "text"))
    return (own and own.step) or as_text(source)


def fitting(target: SqlType, context: Context) -> Step | None:
    """What makes a value of the right type fit its length or precision."""
    if target.family is Family.STRING and target.length not in (None, MAX):
        fit = _fit_bits if typname(target) == "bit" else _fit_string
        return partial(fit, target, context is Context.EXPLICIT)
    if target.family is Family.DECIMAL and target.precision is not None:
        return numbers.numeric_fitter(target)
    if target.is_temporal and target.scale is not None and (digits := target.scale) < 6:
        return moments.in_range(partial(moments.with_precision, digits=digits))
    return None


def _fit_string(target: SqlType, cuts: bool, text: str) -> str:
    length = target.length or 0
    if not cuts and text[length:].strip(" "):
        raise failure("22001", f"value too long for type {shown(target)}({length})")
    return text[:length].ljust(length if target.is_padded else 0)


def _fit_bits(target: SqlType, cuts: bool, bits: str | int) -> str:
    """A number keeps its last bits, and a string its first."""
    length = target.length or 0
    if isinstance(bits, int):
        return f"{bits % 2**length:0{length}b}"
    if not cuts and len(bits) != length:
        raise failure("22026", f"bit string length {len(bits)} does not match type bit({length})")
    return bits[:length].ljust(length, "0")
