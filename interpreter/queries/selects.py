"""One SELECT, as a pipeline of scans.

The select list is evaluated last, once for each row that comes out. So `pg_notify` runs only for
those rows and in their order, and `@text += name` follows ORDER BY. Only the values that DISTINCT
or ORDER BY needs are worked out earlier, and then not again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_condition
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries import grouping, ordering
from dialogsql.interpreter.queries.joins import filtered
from dialogsql.interpreter.queries.limits import held
from dialogsql.interpreter.queries.order_by import resolve_order
from dialogsql.interpreter.queries.planner import Plan, plan_in
from dialogsql.interpreter.queries.relations import Origin, Reading, Rows, Scan, bookmark, revisit
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.select_list import Selected, compile_items, select_list_of
from dialogsql.interpreter.queries.selection import HAVING, ORDER_BY, Selection
from dialogsql.interpreter.queries.sorting import row_key, sort_key_for, tuple_of
from dialogsql.interpreter.queries.windows import windowed
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled


class CompiledQuery(NamedTuple):
    columns: Sequence[Column]
    rows: Rows  # does its work as the rows are taken
    selected: Sequence[Selected] = ()  # of its first SELECT, if it has one
    assigns: bool = False
    origin: Origin | None = None
    rounds: Scan | None = None  # one for each row, without evaluating the select list


def compile_select(
    select: nodes.Select, query: nodes.Query, outer: Scope, reading: Reading, *, is_outermost: bool
) -> CompiledQuery:
    """`query` supplies ORDER BY, OFFSET and FETCH. SET ROWCOUNT cuts only the outermost."""
    if select.into is not None:
        message = "INTO is only allowed in the first SELECT of a statement"
        raise compile_error(select.into, 196, message, "42601", severity=15)
    scope = QueryScope(outer)
    scope.aliases = [i.alias for i in select.items if isinstance(i, nodes.SelectItem) and i.alias]
    plan = plan_in(scope, select.source, select.where, reading)
    group_by = grouping.group_expressions(select, scope)
    group_key = grouping.compile_group_key(group_by, scope) if group_by else None

    selection = scope.selection = Selection(scope)
    selected = compile_items(select.items, scope)
    selection.clause = HAVING
    having = compile_condition(select.having, scope).evaluate if select.having else None
    selection.clause = ORDER_BY
    order = [
        resolve_order(item.expression, selected, scope, is_distinct=select.distinct)
        for item in query.order_by
    ]
    scope.selection = None

    is_grouped = bool(group_by or having or selection.aggregates)
    if is_grouped:
        clauses = [*select.items, *query.order_by, *([select.having] if select.having else [])]
        grouping.check_grouped_columns(clauses, group_by, selection, scope)
    # Unless each row that comes out stands on its own stored rows, all that were read are locked.
    merges_rows = is_grouped or select.distinct or bool(selection.expansions)

    pipeline = _Pipeline(plan, selected)
    if merges_rows:
        pipeline.lock()
    if is_grouped:
        groups = grouping.grouped(pipeline.scan, plan.slots, group_key, selection)
        pipeline.add(filtered(groups, having), selection.aggregate_slot)
    if selection.windows:
        pipeline.add(windowed(pipeline.scan, pipeline.slots, selection), selection.window_slot)
    if selection.expansions:
        pipeline.add(_expanded(pipeline.scan, selection), selection.expansion_slot)
    if select.distinct:
        pipeline.merge_duplicates(select)
    cuts = compile_cuts(select.top, query, outer, is_outermost=is_outermost)
    pipeline.sort_and_cut(query, order, cuts, counts_all=bool(select.top and select.top.percent))
    if not merges_rows:
        pipeline.lock()
    return pipeline.finish(traced=reading.traced and not merges_rows)


def compile_cuts(
    top: nodes.Top | None, query: nodes.Query, scope: Scope, *, is_outermost: bool
) -> list[ordering.Cut]:
    cuts = []
    if top is not None:
        if query.offset is not None or query.limit is not None:
            message = "TOP cannot be used together with OFFSET, FETCH or LIMIT"
            raise compile_error(top, 10741, message, "42601", severity=15)
        cuts.append(ordering.top_cut(top, scope, is_ordered=bool(query.order_by)))
    if query.offset is not None:
        cuts.append(ordering.offset_cut(query.offset, scope))
    if query.limit is not None:
        cuts.append(ordering.limit_cut(query.limit, scope))
    if is_outermost:
        cuts.append(ordering.row_limit)
    return cuts


class _Pipeline:
    """The stages so far. Each reads the scan before it, and may fill one more slot."""

    def __init__(self, plan: Plan, selected: Sequence[Selected]) -> None:
        self._plan = plan
        self._scope = plan.scope
        self._selected = list(selected)
        self._evaluated: set[int] = set()
        self.scan = plan.scan
        self.slots = plan.slots

    def add(self, scan: Scan, slot: int) -> None:
        self.scan = scan
        self.slots = [*self.slots, slot]

    def merge_duplicates(self, select: nodes.Select) -> None:
        types = [each.value.type for each in self._selected]
        self._evaluate_now(range(len(types)))
        self.scan = ordering.distinct(self.scan, self.slots[-1], row_key(types, select), len(types))

    def sort_and_cut(
        self,
        query: nodes.Query,
        order: Sequence[int | Compiled],
        cuts: Sequence[ordering.Cut],
        *,
        counts_all: bool,
    ) -> None:
        if not order and not counts_all:
            self.scan = ordering.cut_short(self.scan, cuts)
            return
        listed = {each for each in order if isinstance(each, int)} - self._evaluated
        self._evaluate_now([each for each in listed if self._selected[each].reference is None])
        keys = [
            sort_key_for(item, self._selected[each].value if isinstance(each, int) else each)
            for item, each in zip(query.order_by, order, strict=True)
        ]
        self.scan = ordering.ordered(self.scan, self.slots, keys, cuts)

    def lock(self) -> None:
        """Lock the rows that have come this far, and start again if that took a wait."""
        plan, scan, slots = self._plan, self.scan, self.slots

        def scan_locked(frame: Frame) -> Iterator[None]:
            while True:
                found = held(bookmark(frame, slots) for _ in scan(frame))
                if all(plan.lock(frame) for _ in revisit(frame, slots, found)):
                    return revisit(frame, slots, found)
                if plan.scope.statement_memo is not None:
                    plan.scope.statement_memo.forget(frame)

        if plan.locks:
            self.scan = scan_locked

    def finish(self, *, traced: bool) -> CompiledQuery:
        scan = self.scan
        columns, assigns, row = select_list_of(self._selected, self._scope)
        origin = self._origin() if traced else None
        if origin is not None:
            row = _ending_with(self._plan.slots[0], row)

        def rows(frame: Frame) -> Iterable[Row]:
            return (row(frame) for _ in scan(frame))

        return CompiledQuery(columns, rows, self._selected, assigns, origin, scan)

    def _evaluate_now(self, positions: Sequence[int]) -> None:
        if not positions:
            return
        scan, slot = self.scan, next(self._scope.row_slots)
        values = tuple_of([self._selected[position].value.evaluate for position in positions])
        for index, position in enumerate(positions):
            each = self._selected[position]
            stored = self._scope.read_slot(slot, index, each.value.type)
            self._selected[position] = each._replace(value=stored)
        self._evaluated.update(positions)

        def scan_evaluated(frame: Frame) -> Iterator[None]:
            for _ in scan(frame):
                frame.rows[slot] = values(frame)
                yield

        self.add(scan_evaluated, slot)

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


def _ending_with(slot: int, row: Callable[[Frame], Row]) -> Callable[[Frame], Row]:
    return lambda frame: (*row(frame), frame.rows[slot])


def _expanded(scan: Scan, selection: Selection) -> Scan:
    """Table functions in the select list run side by side, as in PostgreSQL."""

    def scan_expanded(frame: Frame) -> Iterator[None]:
        for _ in scan(frame):
            for rows in zip_longest(*(expand(frame) for expand in selection.expansions)):
                frame.session.engine.scheduler.scan_step()
                frame.rows[selection.expansion_slot] = rows
                yield

    return scan_expanded
