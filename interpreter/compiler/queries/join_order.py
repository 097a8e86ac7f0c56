"""Puts the inputs of one FROM in order, and joins them.

They are joined as written, unless the first is large and another is much smaller. Then the join
starts from that one, and looks up the rest. Sizes change while a statement stays compiled, so this
is decided at each run.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from dialogsql.interpreter.compiler import relations
from dialogsql.interpreter.compiler.queries import joins
from dialogsql.interpreter.compiler.queries.access import (
    Input,
    choose_access,
    equalities_on,
    is_much_smaller,
)
from dialogsql.interpreter.compiler.queries.conditions import Condition, all_hold
from dialogsql.interpreter.compiler.query_scopes import Memo, QueryScope, Source
from dialogsql.interpreter.compiler.relations import (
    AccessPath,
    ReadRequest,
    Restriction,
    Scan,
    SortColumn,
)
from dialogsql.interpreter.runtime.frames import Frame

KEEP_LEFT = ("LEFT", "FULL", "OUTER APPLY")
KEEP_RIGHT = ("RIGHT", "FULL")


class JoinStep(NamedTuple):
    kind: str
    input: Input
    on: list[Condition]
    after: list[Condition]  # parts of WHERE that must see the NULLs of this outer join

    @property
    def is_outer(self) -> bool:
        return self.kind in KEEP_LEFT or self.kind in KEEP_RIGHT


class Wanted(NamedTuple):
    """What the reader of a join can say of the rows that it will use."""

    restrictions: Sequence[tuple[Source, Restriction]] = ()
    order: Sequence[tuple[Source, SortColumn]] = ()
    stops_early: bool = False
    columns: Mapping[Source, Collection[int]] | None = None  # if fewer than the query names
    sorted_by: Sequence[tuple[Source, SortColumn]] = ()  # all of ORDER BY, if it is plain columns
    ignores_order: bool = False  # as COUNT and EXISTS do


class Route(NamedTuple):
    """One order of the inputs. `start` is the path to the rows of the first."""

    scan: Scan
    start: AccessPath
    is_direct: bool
    looked_up: Collection[Source] = ()


class JoinOrder:
    def __init__(
        self, steps: Sequence[JoinStep], wanted: Wanted, scope: QueryScope, memo: Memo
    ) -> None:
        self._steps = steps
        self._wanted = wanted
        self._scope = scope
        self._memo = memo
        self._routes: dict[int, Route] = {}
        # Inner joins can come in any order, up to the first that is outer or reads its neighbours.
        slots = {slot for step in steps for slot in step.input.slots}
        self._free = list(
            takewhile(lambda step: not step.is_outer and slots.isdisjoint(step.input.reads), steps)
        )
        if any(step.kind in KEEP_RIGHT for step in steps):
            self._wanted = wanted._replace(order=())

    @property
    def has_choice(self) -> bool:
        return len(self._free) > 1

    def starting_with(self, number: int) -> Route:
        if number not in self._routes:
            self._routes[number] = self._join(self._reordered(number) if number else self._steps)
        return self._routes[number]

    def looked_up_start(self) -> int | None:
        """An input that is narrowed by a value from the reader's own current row."""
        if not any(each.varies for _, each in self._wanted.restrictions):
            return None
        starts = range(len(self._free))
        return next((each for each in starts if is_look_up(self.starting_with(each).start)), None)

    def best_start(self, frame: Frame) -> int:
        written = self._cost(self.starting_with(0), frame)
        if not is_much_smaller(0, written):
            return 0
        first = self._steps[0].input.sources[0]
        best, least = 0, written
        for number in range(1, len(self._free)):
            route = self.starting_with(number)
            # Rows that differ at each run are best read first, so that the rest are hashed once.
            if first in route.looked_up or self._steps[number].input.reads:
                cost = self._cost(route, frame)
                if cost < least and is_much_smaller(cost, written):
                    best, least = number, cost
        return best

    def _cost(self, route: Route, frame: Frame) -> int:
        rows = route.start.estimate(frame)
        return min(rows, relations.FEW_ROWS + 1) if route.start.is_ordered else rows

    def _reordered(self, start: int) -> list[JoinStep]:
        """After the start, prefer an input that some condition ties to those before it."""
        waiting = [step.input for step in self._free]
        conditions = [each for step in self._free for each in step.on]
        ordered: list[JoinStep] = []
        chosen = waiting[start]
        while True:
            waiting.remove(chosen)
            unknown = {slot for each in waiting for slot in each.slots}
            on = [each for each in conditions if unknown.isdisjoint(each.reads)]
            conditions = [each for each in conditions if not unknown.isdisjoint(each.reads)]
            ordered.append(JoinStep("INNER", chosen, on, []))
            if not waiting:
                return [*ordered, *self._steps[len(ordered) :]]
            chosen = next(
                (each for each in waiting if _is_tied(each, conditions, unknown)), waiting[0]
            )

    def _join(self, steps: Sequence[JoinStep]) -> Route:
        first, *others = steps
        scope, statement_memo = self._scope, self._scope.statement_memo
        # The first input is read once a scan, but a correlated subquery is scanned for each row.
        is_correlated = any(each.reads.difference(first.input.slots) for each in first.on)
        is_repeated = is_correlated and statement_memo is not self._memo and not first.input.reads
        request = self._request(first.input, is_first=True)
        start = choose_access(
            first.input, first.on, request, statement_memo if is_repeated else None, scope
        )
        scan, is_direct = joins.first_input(first.input, start), start.path.is_direct
        left = list(first.input.sources)
        looked_up: list[Source] = []
        for kind, added, on, after in others:
            keeps_left, request = kind in KEEP_LEFT, self._request(added, is_first=False)
            if kind in KEEP_RIGHT:
                rows = added.read(request).rows
                scan = joins.join_keeping_right(
                    scan, left, added, rows, on, scope.rules, keeps_left=keeps_left
                )
                is_direct = False
            else:
                lasting = self._memo if added.reads else statement_memo
                is_lateral = any(source.slot in added.reads for source in left)
                access = choose_access(added, on, request, None if is_lateral else lasting, scope)
                scan = joins.join(scan, added, access, keeps_left=keeps_left)
                looked_up += added.sources if is_look_up(access.path) else []
                is_direct &= is_look_up(access.path) and access.path.is_direct
            scan = joins.filtered(scan, all_hold(after))
            left += added.sources
        return Route(scan, start.path, is_direct, looked_up)

    def _request(self, added: Input, *, is_first: bool) -> ReadRequest:
        source, wanted = added.sources[0], self._wanted
        columns = source.used if wanted.columns is None else wanted.columns[source]
        request = ReadRequest(columns, sorted_by=columns if wanted.ignores_order else None)
        if not is_first or len(added.sources) > 1:
            return request
        if wanted.sorted_by and len(self._steps) == 1:
            request = request._replace(sorted_by=[each.position for _, each in wanted.sorted_by])
        restrictions = [each for owner, each in wanted.restrictions if owner is source]
        if not all(owner is source for owner, _ in wanted.order):
            return request._replace(restrictions=restrictions)
        order = [each for _, each in wanted.order]
        return request._replace(
            restrictions=restrictions, order=order, stops_early=wanted.stops_early
        )


def is_look_up(path: AccessPath) -> bool:
    return any(each.varies for each in path.used)


def _is_tied(added: Input, conditions: Sequence[Condition], unknown: set[int]) -> bool:
    """Whether a value of the input equals one of the inputs that are joined already."""
    others = unknown.difference(added.slots)
    ready = [each for each in conditions if others.isdisjoint(each.reads)]
    return any(each.sought.reads for each in equalities_on(added, ready))
