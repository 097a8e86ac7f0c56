"""Expressions compiled to closures.

All that depends on types alone is decided once, here; the closure does only the work.
"""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Protocol, TypeAlias

from dialogsql.engine.errors import Aborts, SqlError, SqlWarning
from dialogsql.grammar.nodes import TypeName
from dialogsql.interpreter.values.dialect import AUTO, Dialect
from dialogsql.interpreter.values.inference import string_literal_type, type_of
from dialogsql.interpreter.values.types import INT, SqlType, Value

# The running frame. At this layer a closure never looks inside it, and only hands it on.
Context: TypeAlias = Any
Evaluate = Callable[[Context], Value]
Warn = Callable[[SqlWarning], None]
# Hears that bytes became text of a type whose encoding they do not seem to have.
OnOddText = Callable[[bytes, SqlType], None]


class TypeSystem(Protocol):
    """PostgreSQL's answers about types, which in its dialect take the place of T-SQL's."""

    def named(self, written: TypeName) -> SqlType: ...

    def numbered(self, oid: int) -> SqlType | None: ...

    def convert(self, operand: "Compiled", target: SqlType) -> "Compiled": ...

    def coerce(self, operand: "Compiled", target: SqlType) -> "Compiled": ...

    def cast(self, operand: "Compiled", target: SqlType) -> "Compiled": ...

    def converter(self, source: SqlType, target: SqlType) -> Callable[[Value], Value] | None: ...

    def assigner(self, source: SqlType, target: SqlType) -> Callable[[Value], Value] | None: ...

    def common_type(self, types: Iterable[SqlType], construct: str) -> SqlType: ...

    def unify(self, operands: Sequence["Compiled"], construct: str) -> list["Compiled"]: ...

    def listed(self, sought: SqlType, candidates: Sequence["Compiled"]) -> Sequence["Compiled"]: ...

    def comparison_types(self, symbol: str, left: SqlType, right: SqlType) -> Sequence[SqlType]: ...

    def fits(self, given: SqlType, wanted: SqlType, *, may_cast: bool) -> bool: ...

    def name_of(self, kind: SqlType) -> str: ...


class Rules(NamedTuple):
    """The settings that compiled code depends on."""

    strict: bool
    warn: Warn
    on_odd_text: OnOddText | None = None
    dialect: Dialect = AUTO
    types: TypeSystem | None = None


class Compiled(NamedTuple):
    """An expression that is ready to run. A constant one never reads its frame, and never fails."""

    type: SqlType
    evaluate: Evaluate
    constant: bool = False

    @property
    def value(self) -> Value:
        """The value of a constant."""
        return self.evaluate(None)


class RowSource(NamedTuple):
    """A call that gives rows, ready to run."""

    columns: Sequence[tuple[str, SqlType]]
    rows: Callable[[Context], Iterable[tuple[Value, ...]]]


class OutputColumn(NamedTuple):
    """A column of a query, as FOR XML and FOR JSON see it."""

    name: str  # empty if it has none
    type: SqlType
    table: str | None = None  # the alias it comes from, by which AUTO nests


def constant(value: Value, value_type: SqlType) -> Compiled:
    return Compiled(value_type, lambda frame: value, True)


def is_null(compiled: Compiled) -> bool:
    """Whether it is known to be NULL before it runs."""
    return compiled.constant and compiled.value is None


def literal(value: Value, *, unicode: bool = False) -> Compiled:
    """A constant typed as T-SQL types it: a whole number too big for int is numeric."""
    if isinstance(value, str):
        return constant(value, string_literal_type(value, unicode=unicode))
    if isinstance(value, float) and value - value != 0:
        message = "the number is too large for float"
        raise SqlError(168, message, sqlstate="22003", severity=15, aborts=Aborts.SCOPE)
    if type(value) is int and type_of(value) is not INT:
        value = Decimal(value)
    return constant(value, type_of(value))


class Failing:
    """Evaluates an expression of constants that is known to raise this error."""

    def __init__(self, error: SqlError, evaluate: Evaluate) -> None:
        self.error = error
        self.evaluate = evaluate

    def __call__(self, frame: Context) -> Value:
        return self.evaluate(frame)


def derived(result_type: SqlType, evaluate: Evaluate, operands: Iterable[Compiled]) -> Compiled:
    """An expression that depends on its operands alone, worked out now if they are constant."""
    result = Compiled(result_type, evaluate)
    if all(operand.constant for operand in operands):
        try:
            return constant(result.value, result_type)
        except SqlError as error:  # it must fail when it runs, and only if it does
            return Compiled(result_type, Failing(error, evaluate))
    return result


def apply(function: Callable[..., Value], result_type: SqlType, *operands: Compiled) -> Compiled:
    """Call a pure function on the operands' values. If one is NULL, so is the result."""
    return derived(result_type, null_in_null_out(function, operands), operands)


def null_in_null_out(function: Callable[..., Value], operands: Sequence[Compiled]) -> Evaluate:
    if len(operands) == 1:
        only = operands[0].evaluate
        return lambda frame: None if (value := only(frame)) is None else function(value)
    if len(operands) == 2:
        return _of_two(function, operands[0], operands[1])
    evaluators = [operand.evaluate for operand in operands]

    def of_many(frame: Context) -> Value:
        values = [evaluate(frame) for evaluate in evaluators]
        return None if None in values else function(*values)

    return of_many


def _of_two(function: Callable[..., Value], left: Compiled, right: Compiled) -> Evaluate:
    first, second = left.evaluate, right.evaluate
    if right.constant and (fixed := right.value) is not None:
        return lambda frame: None if (value := first(frame)) is None else function(value, fixed)
    if left.constant and (fixed := left.value) is not None:
        return lambda frame: None if (value := second(frame)) is None else function(fixed, value)

    def evaluate(frame: Context) -> Value:
        one, other = first(frame), second(frame)
        return None if one is None or other is None else function(one, other)

    return evaluate
