"""Choosing among overloads, and finding the type that several values share.

The steps are those of the chapter "Type Conversion" in PostgreSQL's manual.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dialogsql.interpreter.values.postgres.casts import is_implicit
from dialogsql.interpreter.values.postgres.types import (
    PREFERRED,
    PSEUDO_TYPES,
    array_of,
    category,
    is_enum,
    is_unknown,
    oid_of,
    typname,
    unsized,
)
from dialogsql.interpreter.values.types import TEXT, Family, SqlType, record

Types = Sequence[SqlType]


def shared_type(types: Types) -> SqlType | tuple[SqlType, SqlType]:
    """The type of a CASE or a UNION of these, or else two of them that do not go together."""
    known = [each for each in types if not is_unknown(each)]
    if not known:
        return TEXT
    if len(known) == len(types) and all(each == known[0] for each in known):
        return known[0]
    chosen = known[0]
    for other in known[1:]:
        if category(other) != category(chosen):
            return chosen, other
        gives_way = is_implicit(chosen, other) and not is_implicit(other, chosen)
        if gives_way and typname(chosen) not in PREFERRED:
            chosen = other
    return unsized(replace(chosen, domain=None))


def best_candidates(given: Types, candidates: Sequence[Types], *, is_operator: bool) -> list[int]:
    """The positions of those that fit best: none, one, or several if the call is ambiguous."""
    names = [typname(each) for each in given]
    sought = names
    if is_operator and len(names) == 2 and names.count("unknown") == 1:
        sought = [next(name for name in names if name != "unknown")] * 2
    for position, wanted in enumerate(candidates):
        if [typname(each) for each in wanted] == sought:
            return [position]

    left = [at for at, wanted in enumerate(candidates) if _accepts(wanted, given)]

    def keep_best(score: Callable[[SqlType, SqlType], bool]) -> list[int]:
        scores = {
            at: sum(
                score(*pair)
                for pair in zip(given, candidates[at], strict=True)
                if not is_unknown(pair[0])
            )
            for at in left
        }
        return [at for at in left if scores[at] == max(scores.values())]

    left = keep_best(lambda one, wanted: typname(one) == typname(wanted))
    left = keep_best(
        lambda one, wanted: (
            typname(one) == typname(wanted)
            or (typname(wanted) in PREFERRED and category(wanted) == category(one))
        )
    )
    if len(left) > 1 and "unknown" in names:
        left = _by_categories(given, candidates, left) or left
    known = {typname(each): each for each in given if not is_unknown(each)}
    if len(left) > 1 and "unknown" in names and len(known) == 1:
        assumed = list(known.values()) * len(given)
        fitting = [at for at in left if _accepts(candidates[at], assumed)]
        return fitting if len(fitting) == 1 else left
    return left


def _by_categories(given: Types, candidates: Sequence[Types], left: list[int]) -> list[int]:
    """A literal is taken for a string if it can be, and else for its category's preferred type."""
    kept = left
    for position in (at for at, each in enumerate(given) if is_unknown(each)):
        offered = {at: candidates[at][position] for at in left}
        categories = {category(each) for each in offered.values()}
        if "S" not in categories and len(categories) > 1:
            return []
        chosen = "S" if "S" in categories else categories.pop()
        fitting = [at for at, each in offered.items() if category(each) == chosen]
        preferred = [at for at in fitting if typname(offered[at]) in PREFERRED]
        kept = [at for at in kept if at in (preferred or fitting)]
    return kept


def is_pseudo(kind: SqlType) -> bool:
    return kind.name in PSEUDO_TYPES and kind.family is Family.VARIANT


def _accepts(wanted: Types, given: Types) -> bool:
    pairs = list(zip(given, wanted, strict=True))
    if not all(is_pseudo(parameter) or is_implicit(each, parameter) for each, parameter in pairs):
        return False
    return not any(map(is_pseudo, wanted)) or _elements(wanted, given) is not None


def _elements(wanted: Types, given: Types) -> dict[bool, SqlType | None] | None:
    """What anyelement (False) and anycompatible (True) stand for. None if the arguments clash."""
    found: dict[bool, list[SqlType]] = {False: [], True: []}
    for each, parameter in zip(given, wanted, strict=True):
        name = parameter.name
        if not is_pseudo(parameter) or name == "any" or is_unknown(each):
            continue
        takes_array = name in ("anyarray", "anycompatiblearray")
        if (takes_array and each.element is None) or (name == "anynonarray" and each.element):
            return None
        if name == "anyenum" and not is_enum(each):
            return None
        found["compatible" in name].append(each.element if takes_array and each.element else each)

    shared = shared_type(found[True])
    if isinstance(shared, tuple) or not all(is_implicit(each, shared) for each in found[True]):
        return None
    if len({oid_of(each) for each in found[False]}) > 1:
        return None
    return {False: next(iter(found[False]), None), True: shared}


def specific(wanted: Types, given: Types, returns: SqlType) -> list[SqlType] | None:
    """The parameters and then the result, with no pseudo-type. None if nothing decides one."""
    if not any(map(is_pseudo, wanted)):
        return [*wanted, returns]
    elements = _elements(wanted, given) or {}
    types = []
    for parameter, each in zip([*wanted, returns], [*given, returns], strict=True):
        if not is_pseudo(parameter) or parameter.name == "any":
            types.append(each if is_pseudo(parameter) else parameter)
        elif (element := elements.get("compatible" in parameter.name)) is None:
            return None
        else:
            is_array = parameter.name in ("anyarray", "anycompatiblearray")
            types.append(array_of(unsized(element)) if is_array else unsized(element))
    if any(is_pseudo(kind) for _, kind in returns.fields):  # from OUT parameters
        fields = [(name, specific(wanted, given, kind)) for name, kind in returns.fields]
        types[-1] = record((name, (found or [returns])[-1]) for name, found in fields)
    return types
