"""How to find the rows of one input that may meet some conditions.

In order of preference: look them up by a key; probe a hash table, built once, if the input is
searched again and again; or read them all.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Row
from dialogsql.interpreter.queries.conditions import Condition, Operand, all_hold
from dialogsql.interpreter.queries.limits import held
from dialogsql.interpreter.queries.relations import Key, Rows
from dialogsql.interpreter.queries.scopes import Memo, Source
from dialogsql.interpreter.queries.sorting import tuple_of
from dialogsql.interpreter.values.comparisons import comparable, comparison_type
from dialogsql.interpreter.values.compiled import Evaluate, Rules
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.keys import equality_key, ignores_case, sort_key
from dialogsql.interpreter.values.types import Family, SqlType, Value

_EXACT_NUMBERS = {Family.BIT, Family.INTEGER, Family.DECIMAL, Family.MONEY}


class Input(NamedTuple):
    """One side of a join: a source, or a join in parentheses, whose rows are bookmarks."""

    sources: Sequence[Source]
    rows: Rows
    reads: frozenset[int]  # the rows outside it on which it depends
    keys: Sequence[Key] = ()

    @property
    def slots(self) -> list[int]:
        return [source.slot for source in self.sources]

    def binder(self, frame: Frame) -> Callable[[Row], None]:
        """A function that makes one of this input's rows the current one."""
        if len(self.sources) == 1:
            return partial(frame.rows.__setitem__, self.sources[0].slot)
        slots = self.slots
        return lambda rows: frame.rows.update(zip(slots, rows, strict=True))


class Equality(NamedTuple):
    """A condition that equates a value of the input with one that is known before it is read."""

    condition: Condition
    own: Operand
    sought: Operand


class Access(NamedTuple):
    candidates: Rows
    test: Evaluate | None  # what is left to check of each


class HashKeys(NamedTuple):
    own: Evaluate
    sought: Evaluate


def choose_access(
    source: Input, conditions: Sequence[Condition], memo: Memo | None, rules: Rules
) -> Access:
    """`memo` is given if the input is searched repeatedly, and lasts while it stays the same."""
    equalities = equalities_on(source, conditions)
    if look_up := _by_key(source, equalities, rules):
        return Access(look_up, all_hold(conditions))
    if memo is None:
        candidates = _by_listed_keys(source, conditions, rules) or source.rows
        return Access(candidates, all_hold(conditions))

    own_slots = frozenset(source.slots)
    local_test = all_hold([each for each in conditions if each.reads <= own_slots])
    hashed = [each for each in equalities if each.sought.reads]
    settled = {each.condition for each in hashed}
    test = all_hold([each for each in conditions if each.reads - own_slots and each not in settled])
    width = sum(len(each.columns) for each in source.sources)

    def useful_rows(frame: Frame) -> list[Row]:
        return held(passing(frame, source, source.rows(frame), local_test), width)

    if not hashed:
        return Access(memo.once(useful_rows), test)
    keys = hash_keys(hashed, rules)
    table = memo.once(lambda frame: hash_table(frame, source, useful_rows(frame), keys))

    def probe(frame: Frame) -> Iterable[Row]:
        buckets = table(frame)
        return buckets.get(keys.sought(frame), ()) if buckets else ()

    return Access(probe, test)


def passing(
    frame: Frame, source: Input, rows: Iterable[Row], test: Evaluate | None
) -> Iterator[Row]:
    """Make each row current, and give those that pass the test."""
    step = frame.session.engine.scheduler.scan_step
    bind = source.binder(frame)
    for row in rows:
        step()
        bind(row)
        if test is None or test(frame):
            yield row


def equalities_on(source: Input, conditions: Sequence[Condition]) -> list[Equality]:
    slots = frozenset(source.slots)
    return [
        Equality(condition, own, sought)
        for condition in conditions
        if condition.equated
        for own, sought in (condition.equated, condition.equated[::-1])
        if own.reads and own.reads <= slots and not sought.reads & slots
    ]


def hash_keys(equalities: Sequence[Equality], rules: Rules) -> HashKeys:
    pairs = [comparable(each.own.value, each.sought.value, rules) for each in equalities]
    return HashKeys(
        tuple_of([own.evaluate for own, _ in pairs]),
        tuple_of([sought.evaluate for _, sought in pairs]),
    )


def hash_table(
    frame: Frame, source: Input, rows: Iterable[Row], keys: HashKeys
) -> dict[Value, list[Row]]:
    table: dict[Value, list[Row]] = {}
    for row in passing(frame, source, rows, None):
        if None not in (key := keys.own(frame)):  # NULL equals nothing
            table.setdefault(key, []).append(row)
    return table


def _by_key(source: Input, equalities: Sequence[Equality], rules: Rules) -> Rows | None:
    known: dict[int, Evaluate] = {}
    for _, own, sought in equalities if source.keys else ():
        if own.reference and (value := _as_key_value(own, sought, rules)):
            known.setdefault(own.reference.position, value)
    key = next((key for key in source.keys if known.keys() >= set(key.positions)), None)
    if key is None:
        return None
    find, key_values = key.find, tuple_of([known[position] for position in key.positions])

    def look_up(frame: Frame) -> Iterable[Row]:
        values = key_values(frame)
        for value in values:
            if value is None:
                return ()
            if _has_other_spelling(value):
                return source.rows(frame)
        return find(frame, values)

    return look_up


def _by_listed_keys(source: Input, conditions: Sequence[Condition], rules: Rules) -> Rows | None:
    """`key IN (list)` is a look-up for each different value, in ascending order."""
    slots = frozenset(source.slots)
    for own, *listed in (each.listed for each in conditions if each.listed):
        if own.reference is None or own.reads != slots or any(e.reads & slots for e in listed):
            continue
        position = own.reference.position
        key = next((key for key in source.keys if key.positions == (position,)), None)
        values = [value for each in listed if (value := _as_key_value(own, each, rules))]
        if key is not None and len(values) == len(listed):
            return partial(_look_up_each, source, key, values, own.value.type)
    return None


def _look_up_each(
    source: Input, key: Key, listed: Sequence[Evaluate], key_type: SqlType, frame: Frame
) -> Iterable[Row]:
    values = [value for each in listed if (value := each(frame)) is not None]
    if any(map(_has_other_spelling, values)):
        return source.rows(frame)
    folded = equality_key(key_type) or (lambda value: value)
    different = {folded(value): value for value in values}.values()
    ordered = sorted(different, key=sort_key(key_type))
    return [row for value in ordered for row in key.find(frame, (value,))]


def _has_other_spelling(value: Value) -> bool:
    """`=` knows another spelling of a system name, and no index does."""
    return isinstance(value, str) and value.startswith("https://schemas.microsoft.com/")


def _as_key_value(column: Operand, sought: Operand, rules: Rules) -> Evaluate | None:
    """The value to look up, if the column's index finds every row that `=` would."""
    stored, given = column.value.type, sought.value.type
    if {stored.family, given.family} <= _EXACT_NUMBERS:
        return sought.value.evaluate
    compared = comparison_type(stored, given)
    if compared.family is not stored.family:
        return None
    if compared.collation is not stored.collation and not ignores_case(stored):
        return None
    if given.family is stored.family:
        return sought.value.evaluate
    return convert(sought.value, compared, rules).evaluate
