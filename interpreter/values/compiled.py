"""Expressions compiled to closures.

All that depends on types alone is decided once, here; the closure does only the work.
"""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple, cast

from dialogsql.engine.errors import Aborts, SqlError, SqlWarning
from dialogsql.interpreter.values.inference import string_literal_type, type_of
from dialogsql.interpreter.values.types import INT, SqlType, Value

if TYPE_CHECKING:
    from dialogsql.interpreter.frames import Frame

Evaluate = Callable[["Frame"], Value]
Warn = Callable[[SqlWarning], None]
Emit = Callable[[object], None]


class Rules(NamedTuple):
    """The instance's settings that compiled code depends on."""

    strict: bool
    warn: Warn
    emit: Emit | None = None  # tells observers of an event
    is_postgres: bool = False  # where the dialects disagree, this code means what PostgreSQL does


class Compiled(NamedTuple):
    """An expression that is ready to run. A constant one never reads its frame, and never fails."""

    type: SqlType
    evaluate: Evaluate
    constant: bool = False

    @property
    def value(self) -> Value:
        """The value of a constant."""
        return self.evaluate(cast("Frame", None))


class RowSource(NamedTuple):
    """A call that gives rows, ready to run."""

    columns: Sequence[tuple[str, SqlType]]
    rows: Callable[["Frame"], Iterable[tuple[Value, ...]]]


class OutputColumn(NamedTuple):
    """A column of a query, as FOR XML and FOR JSON see it."""

    name: str  # empty if it has none
    type: SqlType
    table: str | None = None  # the alias it comes from, by which AUTO nests


def constant(value: Value, value_type: SqlType) -> Compiled:
    return Compiled(value_type, lambda frame: value, True)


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


def derived(result_type: SqlType, evaluate: Evaluate, operands: Iterable[Compiled]) -> Compiled:
    """An expression that depends on its operands alone, worked out now if they are constant."""
    result = Compiled(result_type, evaluate)
    if all(operand.constant for operand in operands):
        try:
            return constant(result.value, result_type)
        except SqlError:
            pass  # it must fail when it runs, and only if it does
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

    def of_many(frame: "Frame") -> Value:
        values = [evaluate(frame) for evaluate in evaluators]
        return None if None in values else function(*values)

    return of_many


def _of_two(function: Callable[..., Value], left: Compiled, right: Compiled) -> Evaluate:
    first, second = left.evaluate, right.evaluate
    if right.constant and (fixed := right.value) is not None:
        return lambda frame: None if (value := first(frame)) is None else function(value, fixed)
    if left.constant and (fixed := left.value) is not None:
        return lambda frame: None if (value := second(frame)) is None else function(fixed, value)

    def evaluate(frame: "Frame") -> Value:
        one, other = first(frame), second(frame)
        return None if one is None or other is None else function(one, other)

    return evaluate
