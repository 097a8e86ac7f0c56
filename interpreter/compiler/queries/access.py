"""How to find the rows of one input that may meet some conditions.

In order of preference: let the input narrow them down, as by an index; probe a hash table, built
once, if the input is searched again and again; or read them all.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler import relations
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries.conditions import Condition, Operand, all_hold
from dialogsql.interpreter.compiler.queries.restrictions import (
    restrictions_on,
    subquery_restriction,
)
from dialogsql.interpreter.compiler.query_scopes import Memo, QueryScope, Source
from dialogsql.interpreter.compiler.relations import AccessPath, ReadRequest, Rows
from dialogsql.interpreter.compiler.sorting import tuple_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.comparisons import comparable
from dialogsql.interpreter.values.compiled import Evaluate, Rules
from dialogsql.interpreter.values.keys import ignores_case
from dialogsql.interpreter.values.types import Family, Row, Value

_LOOK_UPS_BEFORE_HASHING = 8


class Input(NamedTuple):
    """One side of a join: a source, or a join in parentheses, whose rows are bookmarks."""

    sources: Sequence[Source]
    read: Callable[[ReadRequest], AccessPath]
    reads: frozenset[int]  # the rows outside it on which it depends

    @property
    def slots(self) -> list[int]:
        return [source.slot for source in self.sources]

    @property
    def width(self) -> int:
        return sum(len(source.columns) for source in self.sources)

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
    path: AccessPath
    test: Evaluate | None  # what is left to check of each row


class HashKeys(NamedTuple):
    own: Evaluate
    sought: Evaluate


def choose_access(
    source: Input,
    conditions: Sequence[Condition],
    wanted: ReadRequest,
    memo: Memo | None,
    scope: QueryScope,
) -> Access:
    """`memo` is given if the input is searched repeatedly, and lasts while it stays the same."""
    test = all_hold(conditions)
    if memo is None:
        return Access(_path(source, conditions, wanted, scope), test)
    own_slots = frozenset(source.slots)
    local = [each for each in conditions if each.reads <= own_slots]
    hashed = [each for each in equalities_on(source, conditions) if each.sought.reads]
    path = _path(source, conditions, wanted, scope, uses_subqueries=False)
    is_look_up = any(each.varies and (each.is_equality or not hashed) for each in path.used)
    if is_look_up and path.is_direct:
        return Access(path, test)

    whole = _path(source, local, ReadRequest(wanted.columns), scope)
    kept = _kept_rows(source, whole.rows, all_hold(local), hashed, memo, scope.rules)
    if not is_look_up:
        settled = [*local, *(each.condition for each in hashed)]
        return Access(
            AccessPath(kept, whole.estimate),
            all_hold([each for each in conditions if each not in settled]),
        )

    # A look-up through a complex view may cost as much as reading it, so only a few are tried.
    tries = memo.once(lambda frame: count())

    def rows(frame: Frame) -> Iterable[Row]:
        return path.rows(frame) if next(tries(frame)) < _LOOK_UPS_BEFORE_HASHING else kept(frame)

    return Access(path._replace(rows=rows, is_ordered=False), test)


def _path(
    source: Input,
    conditions: Sequence[Condition],
    wanted: ReadRequest,
    scope: QueryScope,
    *,
    uses_subqueries: bool = True,
) -> AccessPath:
    if len(source.sources) > 1:
        return source.read(wanted)
    only = source.sources[0]
    request = wanted._replace(
        restrictions=[*restrictions_on(only, conditions, scope), *wanted.restrictions],
        conditions=[
            each.node
            for each in conditions
            if each.reads == {only.slot} and not _may_mean_more(each.node, only, scope)
        ],
    )
    path = source.read(request)
    for shown in (each for one in conditions if uses_subqueries for each in one.subquery_values()):
        if shown.reference.source is only:
            listed = subquery_restriction(shown, next(scope.row_slots), scope.rules)
            if listed is not None:
                sought = source.read(request._replace(restrictions=[listed], order=()))
                path = _shorter(path, sought, shown.estimate) if sought.used else path
    return path


def _may_mean_more(node: nodes.Node, source: Source, scope: QueryScope) -> bool:
    """In PL/pgSQL a name may be a variable, and strings compare exactly whatever their table."""
    if not scope.dialect.compares_text_exactly:
        return False
    for part in nodes.walk(node):
        if isinstance(part, nodes.Column):
            types = (source.columns[each].type for each in source.positions_of(part.name))
            is_text = any(each.family is Family.STRING and ignores_case(each) for each in types)
            if is_text or part.parts[0].lower() in scope.locals:
                return True
    return False


def _shorter(plain: AccessPath, sought: AccessPath, look_ups: Callable[[Frame], int]) -> AccessPath:
    """Look up the values of a subquery whenever they are much fewer than the rows to read."""
    if plain.is_ordered:
        return plain

    def choose(frame: Frame) -> AccessPath:
        return sought if is_much_smaller(look_ups(frame), plain.estimate(frame)) else plain

    return plain._replace(
        rows=lambda frame: choose(frame).rows(frame),
        estimate=lambda frame: plain.estimate(frame) if choose(frame) is plain else look_ups(frame),
        is_direct=False,
    )


def is_much_smaller(rows: int, others: int) -> bool:
    return others > relations.FEW_ROWS and 4 * rows < others


def _kept_rows(
    source: Input,
    rows: Rows,
    test: Evaluate | None,
    hashed: Sequence[Equality],
    memo: Memo,
    rules: Rules,
) -> Rows:
    """The rows that pass the test, read once, and then found by their hash keys."""

    def useful_rows(frame: Frame) -> list[Row]:
        return held(passing(frame, source, rows(frame), test), source.width)

    if not hashed:
        return memo.once(useful_rows)
    keys = hash_keys(hashed, rules)
    table = memo.once(lambda frame: hash_table(frame, source, useful_rows(frame), keys))

    def probe(frame: Frame) -> Iterable[Row]:
        buckets = table(frame)
        return buckets.get(keys.sought(frame), ()) if buckets else ()

    return probe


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
        Equality(condition, own, others[0])
        for condition in conditions
        for own, operator, others in condition.bounds
        if operator == "=" and own.reads and own.reads <= slots and not others[0].reads & slots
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
