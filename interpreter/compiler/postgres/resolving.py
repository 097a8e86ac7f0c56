"""From a call as it is written to one overload, with its arguments converted and in order."""

from collections.abc import Sequence
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.catalog.postgres_types import conversions_of
from dialogsql.interpreter.compiler.functions import OVERLOADS
from dialogsql.interpreter.compiler.postgres.absent import AMBIGUOUS_FOR_LITERALS
from dialogsql.interpreter.compiler.postgres.overloads import Overload, Resolved
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.postgres.conversions import NO_OPERATOR_HINT
from dialogsql.interpreter.values.postgres.resolution import best_candidates, is_pseudo, specific
from dialogsql.interpreter.values.postgres.types import (
    PSEUDO_TYPES,
    array_of,
    failure,
    is_unknown,
    shown,
    typname,
    unsized,
)
from dialogsql.interpreter.values.types import Family, SqlType


class Written(NamedTuple):
    """The arguments of a call. Those that have names come last."""

    values: Sequence[Compiled]
    names: Sequence[str] = ()
    has_array: bool = False  # VARIADIC


class _Candidate(NamedTuple):
    overload: Overload
    positions: Sequence[int]  # of the parameter that takes each argument
    types: Sequence[SqlType]


def resolve(
    overloads: Sequence[Overload], written: Written, scope: Scope, *, is_operator: bool = False
) -> tuple[Overload, Resolved] | int:
    """Gives how many overloads fit equally well, unless that is one."""
    candidates = _candidates(overloads, written)
    given = [each.type for each in written.values]
    best = best_candidates(given, [each.types for each in candidates], is_operator=is_operator)
    if len(best) != 1:
        return len(best)
    overload, positions, wanted = candidates[best[0]]
    types = specific(wanted, given, overload.returns)
    if types is None:
        raise failure(
            "42804", "could not determine polymorphic type because input has type unknown"
        )

    conversions = conversions_of(scope)
    arguments: list[Compiled | None] = [None] * max(len(overload.parameters), len(given))
    for value, position, kind, declared in zip(
        written.values, positions, types, wanted, strict=False
    ):
        is_kept = declared.name == "any" or (kind.family is Family.RECORD and not kind.fields)
        arguments[position] = value if is_kept else conversions.convert(value, unsized(kind))
    return overload, Resolved(arguments, types[-1], conversions, written.has_array)


def _candidates(overloads: Sequence[Overload], written: Written) -> list[_Candidate]:
    """Of two that take the same types, one that is not variadic hides the other."""
    found = [each for overload in overloads if (each := _candidate(overload, written))]
    plain = {tuple(map(typname, each.types)) for each in found if not each.overload.is_variadic}
    return [
        each
        for each in found
        if not each.overload.is_variadic or tuple(map(typname, each.types)) not in plain
    ]


def _candidate(overload: Overload, written: Written) -> _Candidate | None:
    parameters, count = list(overload.parameters), len(written.values)
    if overload.is_variadic and written.has_array:
        last = parameters[-1]
        parameters[-1] = PSEUDO_TYPES["anyarray"] if is_pseudo(last) else array_of(last)
    elif overload.is_variadic:
        parameters += parameters[-1:] * (count - len(parameters))
    required = len(parameters) - overload.optional
    if not required <= count <= len(parameters) or not set(written.names) <= set(overload.names):
        return None
    positions = [*range(count - len(written.names)), *map(overload.names.index, written.names)]
    if len(set(positions)) < count or not set(range(required)) <= set(positions):
        return None
    return _Candidate(overload, positions, [parameters[each] for each in positions])


def is_left_open(name: str, values: Sequence[Compiled]) -> bool:
    """Whether the call is ambiguous in PostgreSQL, whatever overloads are here."""
    are_literals = all(is_unknown(each.type) for each in values)
    return are_literals and (name, len(values)) in AMBIGUOUS_FOR_LITERALS


def operate(symbol: str, operands: Sequence[Compiled], scope: Scope) -> Compiled:
    if is_left_open(symbol, operands):
        raise _no_operator(symbol, operands, is_ambiguous=True)
    found = resolve(OVERLOADS.all().get(symbol, ()), Written(operands), scope, is_operator=True)
    if isinstance(found, int):
        raise _no_operator(symbol, operands, is_ambiguous=found > 1)
    result: Compiled = found[0].build(found[1])
    return result


def _no_operator(symbol: str, operands: Sequence[Compiled], *, is_ambiguous: bool) -> SqlError:
    *left, right = (shown(each.type) for each in operands)
    written = " ".join([*left, symbol, right])
    if symbol in ("@?", "@@", "<->", "|/", "||/"):
        return failure("0A000", f"the operator {symbol} is not supported")
    if is_ambiguous:
        hint = (
            "Could not choose a best candidate operator. You might need to add explicit type casts."
        )
        return failure("42725", f"operator is not unique: {written}", hint)
    return failure("42883", f"operator does not exist: {written}", NO_OPERATOR_HINT)
