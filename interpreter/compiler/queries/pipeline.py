"""The stages of one SELECT after FROM and WHERE. Each reads the scan before it.

The select list is evaluated last, once for each row that comes out. So `pg_notify` runs only for
those rows and in their order, and `@text += name` follows ORDER BY. Only the values that DISTINCT
or ORDER BY needs are worked out earlier, and then not again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import zip_longest

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.purity import is_pure
from dialogsql.interpreter.compiler.queries import grouping, grouping_sets, ordering, totals
from dialogsql.interpreter.compiler.queries.join_order import Wanted
from dialogsql.interpreter.compiler.queries.joins import filtered
from dialogsql.interpreter.compiler.queries.planner import Plan
from dialogsql.interpreter.compiler.queries.select_list import (
    CompiledQuery,
    Selected,
    select_list_of,
)
from dialogsql.interpreter.compiler.relations import AccessPath, Origin, Scan, bookmark, revisit
from dialogsql.interpreter.compiler.selection import Selection
from dialogsql.interpreter.compiler.sorting import row_key, sort_key_for, tuple_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.compiled import Compiled, Evaluate
from dialogsql.interpreter.values.types import Row

Stage = Callable[[Scan], Scan]


class Pipeline:
    def __init__(self, plan: Plan, selected: Sequence[Selected]) -> None:
        self._plan = plan
        self._scope = plan.scope
        self._selected = list(selected)
        self._evaluated: set[int] = set()
        # Each stage, and what takes its place if the rows already come in order.
        self._stages: list[tuple[Stage, Stage]] = []
        self._totals: Selection | None = None  # set if all the rows make one group
        self._row: Callable[[Frame], Row] = tuple_of([])
        self.slots = plan.slots

    def add(self, stage: Stage, slot: int) -> None:
        """Add a stage that fills one more slot."""
        self._stages.append((stage, stage))
        self.slots = [*self.slots, slot]

    def group(self, key: Evaluate | None, selection: Selection, having: Evaluate | None) -> None:
        if key is None and not self._plan.locks:
            self._totals = selection
        self.add(
            partial(grouping.grouped, slots=self.slots, key_of=key, selection=selection),
            selection.aggregate_slot,
        )
        self._stages.append((partial(filtered, test=having),) * 2)

    def group_in_sets(
        self, sets: grouping_sets.Sets, selection: Selection, having: Evaluate | None
    ) -> None:
        self.add(partial(sets.grouped, slots=self.slots, selection=selection), sets.slot)
        self.add(partial(filtered, test=having), selection.aggregate_slot)
        for source in self._scope.sources:
            source.is_optional = True  # a total has NULL even in a NOT NULL column

    def merge_duplicates(self, select: nodes.Select) -> None:
        types = [each.value.type for each in self._selected]
        self._evaluate_now(range(len(types)))
        stage = partial(
            ordering.distinct, slot=self.slots[-1], key_of=row_key(types, select), width=len(types)
        )
        self._stages.append((stage, stage))

    def evaluate_pure_values(self) -> None:
        """PostgreSQL does so for every row that DISTINCT ON sees, so one that it drops may fail."""
        self._evaluate_now(
            [
                position
                for position, each in enumerate(self._selected)
                if each.reference is None and is_pure(each.node, self._scope)
            ]
        )

    def sort_and_cut(
        self,
        query: nodes.Query,
        order: Sequence[int | Compiled],
        cuts: Sequence[ordering.Cut],
        *,
        counts_all: bool,
    ) -> None:
        cut_short = partial(ordering.cut_short, cuts=cuts)
        if not order and not counts_all:
            self._stages.append((cut_short, cut_short))
            return
        listed = {each for each in order if isinstance(each, int)} - self._evaluated
        self._evaluate_now([each for each in listed if self._selected[each].reference is None])
        keys = [
            sort_key_for(item, self._selected[each].value if isinstance(each, int) else each)
            for item, each in zip(query.order_by, order, strict=True)
        ]
        if (differences := self._scope.session.owned.differences) is not None:
            keys = [
                key._replace(evaluate=differences.sort_key(item, key.evaluate, self._scope))
                for item, key in zip(query.order_by, keys, strict=True)
            ]
        self._stages.append(
            (partial(ordering.ordered, slots=self.slots, keys=keys, cuts=cuts), cut_short)
        )

    def lock(self) -> None:
        """Lock the rows that have come this far, and start again if that took a wait."""
        plan, slots = self._plan, self.slots

        def scan_locked(scan: Scan, frame: Frame) -> Iterator[None]:
            while True:
                found = held(bookmark(frame, slots) for _ in scan(frame))
                if _lock_all(plan, frame, revisit(frame, slots, found)):
                    return revisit(frame, slots, found)
                if plan.scope.statement_memo is not None:
                    plan.scope.statement_memo.forget(frame)

        if plan.locks:
            self._stages.append((lambda scan: partial(scan_locked, scan),) * 2)

    def finish(self, *, traced: bool) -> CompiledQuery:
        columns, assigns, self._row = select_list_of(self._selected, self._scope)
        origin = self._origin() if traced else None
        if origin is not None:
            self._row = _ending_with(self._plan.slots[0], self._row)
        return CompiledQuery(
            columns,
            lambda request: self.with_select_list(self.read(Wanted())),
            self._selected,
            assigns,
            origin,
        )

    def read(self, wanted: Wanted) -> AccessPath:
        """A path to the rounds that come out of the last stage."""
        if self._totals is None:
            return self._plan.read(wanted, self._after)
        if counted := totals.counted(self._plan, self._totals):
            return AccessPath(self._after(counted, False, first_stage=1), lambda frame: 1)
        if extremes := totals.extreme_rows(self._plan, self._totals):
            return AccessPath(self._after(extremes, False), lambda frame: 1)
        return self._plan.read(wanted, self._after)

    def read_in_order(self, wanted: Wanted) -> AccessPath | None:
        """For a reader that would sort, if the rows can come in its order without that."""
        return self._plan.read_in_order(wanted, self._after)

    def with_select_list(self, rounds: AccessPath) -> AccessPath:
        scan, row = rounds.rows, self._row
        return rounds._replace(rows=lambda frame: (row(frame) for _ in scan(frame)))

    def _after(self, scan: Scan, is_ordered: bool, first_stage: int = 0) -> Scan:
        for usual, if_ordered in self._stages[first_stage:]:
            scan = if_ordered(scan) if is_ordered else usual(scan)
        return scan

    def _evaluate_now(self, positions: Sequence[int]) -> None:
        if not positions:
            return
        slot = next(self._scope.row_slots)
        values = tuple_of([self._selected[position].value.evaluate for position in positions])
        for index, position in enumerate(positions):
            each = self._selected[position]
            stored = self._scope.read_slot(slot, index, each.value.type)
            self._selected[position] = each._replace(value=stored)
        self._evaluated.update(positions)

        def scan_evaluated(scan: Scan, frame: Frame) -> Iterator[None]:
            for _ in scan(frame):
                frame.rows[slot] = values(frame)
                yield

        self.add(lambda scan: partial(scan_evaluated, scan), slot)

    def _origin(self) -> Origin | None:
        sources = self._scope.sources
        if len(sources) != 1 or (inner := sources[0].relation.origin) is None:
            return None
        positions = [
            inner.positions[each.reference.position]
            if each.reference and each.reference.source is sources[0]
            else None
            for each in self._selected
        ]
        return Origin(inner.table, positions, inner.depth + 1)


def _lock_all(plan: Plan, frame: Frame, rounds: Iterator[None]) -> bool:
    """False means: scan again. PostgreSQL keeps to its rows, so it locks the rest first."""
    session, is_settled = frame.session, True
    for _ in rounds:
        if not plan.lock(frame):
            is_settled = False
            if session.isolation.statement_snapshot(len(session.calls)) is None:
                break
    return is_settled


def _ending_with(slot: int, row: Callable[[Frame], Row]) -> Callable[[Frame], Row]:
    return lambda frame: (*row(frame), frame.rows[slot])


def expanded(scan: Scan, selection: Selection) -> Scan:
    """Table functions in the select list run side by side, as in PostgreSQL."""

    def scan_expanded(frame: Frame) -> Iterator[None]:
        for _ in scan(frame):
            for rows in zip_longest(*(expand(frame) for expand in selection.expansions)):
                frame.session.engine.scheduler.scan_step()
                frame.rows[selection.expansion_slot] = rows
                yield

    return scan_expanded
