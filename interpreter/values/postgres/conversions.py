"""PostgreSQL's answers to what the shared compiler asks of types: converting and comparing."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import permutations
from typing import Protocol

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.interpreter.values.compiled import Compiled, derived
from dialogsql.interpreter.values.postgres import casts, moments, reading
from dialogsql.interpreter.values.postgres.casts import Context, Step
from dialogsql.interpreter.values.postgres.resolution import best_candidates, shared_type
from dialogsql.interpreter.values.postgres.types import (
    BUILT_INS,
    OBJECT_IDENTIFIERS,
    Named,
    bare,
    failure,
    is_unknown,
    oid_of,
    shown,
    typname,
)
from dialogsql.interpreter.values.types import Collation, Family, SqlType, Undecided, Value, settled

NO_OPERATOR_HINT = (
    "No operator matches the given name and argument types. "
    "You might need to add explicit type casts."
)

_ORDERED = "bool bytea char name int2 int4 int8 text oid float4 float8 bpchar date time timestamp"
_ORDERED += " timestamptz interval numeric uuid jsonb bit"
_ACROSS = (
    ("int2", "int4", "int8"),
    ("float4", "float8"),
    ("date", "timestamp", "timestamptz"),
    ("name", "text"),
)
# For each pair of types that `=` and `<` take, the type in which they are compared.
_COMPARED = {(name, name): name for name in _ORDERED.split()} | {
    pair: max(pair, key=group.index) for group in _ACROSS for pair in permutations(group, 2)
}


class Surroundings(Protocol):
    """What a few conversions need to know of the session."""

    def now(self) -> datetime: ...

    def object_named(self, kind: str, name: str) -> Named:
        """`kind` is regclass or the like."""

    def object_numbered(self, kind: str, oid: int) -> Named: ...


class Conversions:
    def __init__(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings

    def convert(
        self, operand: Compiled, target: SqlType, context: Context = Context.ASSIGNMENT
    ) -> Compiled:
        step = self.converter(operand.type, target, context)
        if step is None:
            return operand._replace(type=target)
        evaluate = operand.evaluate
        if _may_change(operand, target):
            return Compiled(target, lambda frame: step(evaluate(frame)))
        is_literal = operand.constant and is_unknown(operand.type)
        if is_literal and (read := self.converter(operand.type, bare(target))):
            read(operand.value)  # a bad one is a mistake, whether or not a row meets it
        return derived(target, lambda frame: step(evaluate(frame)), [operand])

    def coerce(self, operand: Compiled, target: SqlType) -> Compiled:
        """For an argument of a function that has only one signature."""
        if not casts.is_implicit(operand.type, target):
            message = f"this function takes {shown(target)} here, not {shown(operand.type)}"
            raise failure("42883", message, "You might need to add explicit type casts.")
        return self.convert(operand, bare(target))

    def cast(self, operand: Compiled, target: SqlType) -> Compiled:
        return self.convert(operand, target, Context.EXPLICIT)

    def assigner(self, source: SqlType, target: SqlType) -> Step | None:
        return self.converter(source, target, Context.VARIABLE)

    def converter(
        self, source: SqlType, target: SqlType, context: Context = Context.ASSIGNMENT
    ) -> Step | None:
        """A function that converts one value, even NULL, or None if there is nothing to do."""
        if isinstance(source, Undecided):
            source.wanted.append(target)
        if source == target:
            return None
        steps = [self._change(source, target, context), casts.fitting(target, context)]
        changed = None if source.family is Family.NULL else _in_turn(steps)
        if target.domain is None:
            return changed
        check = target.domain.check
        return (lambda value: check(changed(value))) if changed else check

    def common_type(self, types: Iterable[SqlType], construct: str) -> SqlType:
        given = list(types)
        found = shared_type(given)
        if isinstance(found, tuple):
            raise failure(
                "42804", f"{construct} types {' and '.join(map(shown, found))} cannot be matched"
            )
        for each in given:
            if not casts.is_implicit(each, found):
                raise failure(
                    "42846", f"{construct} could not convert type {shown(each)} to {shown(found)}"
                )
        return found

    def unify(self, operands: Sequence[Compiled], construct: str) -> list[Compiled]:
        target = self.common_type((each.type for each in operands), construct)
        return [self.convert(each, target) for each in operands]

    def listed(self, sought: SqlType, candidates: Sequence[Compiled]) -> Sequence[Compiled]:
        """The constants of an IN list, in the type that they share with what is sought, if any."""
        types = [sought, *(each.type for each in candidates if each.constant)]
        shared = shared_type(types)
        if len(types) < 3 or isinstance(shared, tuple):
            return candidates
        if not all(casts.is_implicit(each, shared) for each in types):
            return candidates
        return [self.convert(each, shared) if each.constant else each for each in candidates]

    def fits(self, given: SqlType, wanted: SqlType, *, may_cast: bool) -> bool:
        """Whether a query's column may be a function's result."""
        if typname(settled(given)) == typname(wanted):
            return True
        context = casts.context_of(settled(given), wanted)
        return may_cast and context is not None and context <= Context.ASSIGNMENT

    def name_of(self, kind: SqlType) -> str:
        return shown(kind)

    def comparison_types(self, symbol: str, left: SqlType, right: SqlType) -> Sequence[SqlType]:
        """What each side becomes, and then the type in which both are compared."""
        found = _comparison(typname(left), typname(right)) or _comparison_of_parts(left, right)
        if found is None:
            message = f"operator does not exist: {shown(left)} {symbol} {shown(right)}"
            raise failure("42883", message, NO_OPERATOR_HINT)
        return found

    def _change(self, source: SqlType, target: SqlType, context: Context) -> Step | None:
        names = typname(source), typname(target)
        allowed = casts.context_of(source, target)
        # T-SQL's strings and bits stand for its literals, which it converts freely.
        is_tsql = source.family is Family.STRING and source.collation is Collation.DEFAULT
        if source.family is Family.BIT and target.family is Family.BOOLEAN:
            return bool
        if source.family is Family.NULL:
            return None
        if (
            context is not Context.VARIABLE
            and not is_tsql
            and (allowed is None or allowed > context)
        ):
            raise _refusal(source, target, context)

        if source.element is not None and target.element is not None:
            each = self.converter(source.element, target.element, context)
            return (lambda items: tuple(map(each, items))) if each else None
        if source.family is target.family is Family.RECORD:
            return self._row_change(source, target, context)
        if names[0] == names[1]:
            return None
        if names[1] in OBJECT_IDENTIFIERS and source.family is Family.INTEGER:
            return partial(self.surroundings.object_numbered, names[1])
        if names in casts.CASTS and names[1] != "regclass" and (allowed or context) <= context:
            return casts.CASTS[names].step
        write = None if source.family is Family.STRING else casts.as_text(source)
        return _in_turn([write, self._reader(target, context)])

    def _row_change(self, source: SqlType, target: SqlType, context: Context) -> Step | None:
        if not target.fields or source.fields == target.fields:
            return None
        if len(source.fields) != len(target.fields):
            raise failure(
                "42846",
                f"cannot cast type {shown(source)} to {shown(target)}",
                "Their numbers of columns differ.",
            )
        pairs = zip(source.fields, target.fields, strict=True)
        steps = [
            self.converter(one, other, max(context, Context.ASSIGNMENT))
            for (_, one), (_, other) in pairs
        ]
        return lambda row: tuple(
            [step(each) if step else each for step, each in zip(steps, row, strict=False)]
        )

    def _reader(self, target: SqlType, context: Context) -> Step | None:
        unknown = BUILT_INS["unknown"].type
        if target.element is not None:
            each = self.converter(unknown, target.element, context) or (lambda item: item)
            return lambda text: tuple(map(each, reading.array_items(text)))
        if target.family is Family.RECORD:
            if target.defined is None:
                raise unsupported("input of anonymous composite types")
            steps = [
                self.converter(unknown, kind) or (lambda item: item) for _, kind in target.fields
            ]
            return lambda text: tuple(
                [
                    step(field)
                    for step, field in zip(steps, reading.row_fields(text, len(steps)), strict=True)
                ]
            )
        if typname(target) in OBJECT_IDENTIFIERS:
            return partial(self.surroundings.object_named, typname(target))
        read = reading.reader(target)
        if target.is_temporal:
            return lambda text: self._relative_moment(text, target) or read(text)
        return None if read is str else read

    def _relative_moment(self, text: str, target: SqlType) -> Value:
        if (word := text.strip().lower()) not in moments.RELATIVE_WORDS:
            return None
        now, days = self.surroundings.now(), moments.RELATIVE_WORDS[word]
        return moments.as_type(now if days is None else now.date() + timedelta(days), target)


def _may_change(operand: Compiled, target: SqlType) -> bool:
    """Whether the same value could convert to another at a later time."""
    if typname(target.element or target) in OBJECT_IDENTIFIERS:
        return True
    is_text = operand.constant and target.is_temporal and isinstance(operand.value, str)
    return is_text and operand.value.strip().lower() in moments.RELATIVE_WORDS


def _in_turn(steps: Iterable[Step | None]) -> Step | None:
    """The steps one after another, for as long as the value is not NULL."""
    kept = [step for step in steps if step is not None]

    def run(value: Value) -> Value:
        for step in kept:
            if value is not None:
                value = step(value)
        return value

    return run if kept else None


def _refusal(source: SqlType, target: SqlType, context: Context) -> SqlError:
    if context is Context.EXPLICIT:
        return failure("42846", f"cannot cast type {shown(source)} to {shown(target)}")
    message = (
        f"a value of type {shown(target)} is needed, but the expression is of type {shown(source)}"
    )
    return failure("42804", message, "You will need to rewrite or cast the expression.")


@lru_cache(maxsize=1024)
def _comparison(left: str, right: str) -> Sequence[SqlType] | None:
    if left not in BUILT_INS or right not in BUILT_INS:
        return None
    candidates = [[BUILT_INS[name].type for name in pair] for pair in _COMPARED]
    given = BUILT_INS[left].type, BUILT_INS[right].type
    found = best_candidates(given, candidates, is_operator=True)
    if len(found) != 1:
        return None
    return [*candidates[found[0]], BUILT_INS[list(_COMPARED.values())[found[0]]].type]


def _comparison_of_parts(left: SqlType, right: SqlType) -> Sequence[SqlType] | None:
    """Enums, arrays and rows compare only with their own kind."""
    known = right if is_unknown(left) else left
    if known.defined is None and known.family not in (Family.ARRAY, Family.RECORD):
        return None
    if is_unknown(left) or is_unknown(right):
        return [bare(known)] * 3
    if left.family is right.family is Family.RECORD:
        pairs = zip(left.fields, right.fields, strict=False)
        is_alike = all(
            typname(a) == typname(b) or is_unknown(a) or is_unknown(b) for (_, a), (_, b) in pairs
        )
        if left.fields and right.fields and (len(left.fields) != len(right.fields) or not is_alike):
            raise failure("42804", "cannot compare rows with different columns")
        return [left if left.fields else right] * 3
    is_alike = typname(left) == typname(right)
    if left.element and right.element:  # an array of a domain is a type of its own
        is_alike = oid_of(left.element) == oid_of(right.element)
    return [bare(known)] * 3 if is_alike else None
