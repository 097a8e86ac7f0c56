"""FROM and WHERE.

Each part of WHERE is tested as soon as the rows that it reads are known, unless a later outer join
could still turn those rows into NULLs. `join_order` and `access` then choose how to read them.
In the `postgres` dialect, a pure part that reads none of the rows is tested once, before the scan.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from dialogsql.engine.errors import SqlError, limit_exceeded
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.purity import is_pure
from dialogsql.interpreter.compiler.queries import joins, using
from dialogsql.interpreter.compiler.queries.access import Input, choose_access, equalities_on
from dialogsql.interpreter.compiler.queries.conditions import (
    Condition,
    all_hold,
    compile_conditions,
)
from dialogsql.interpreter.compiler.queries.join_order import (
    KEEP_LEFT,
    KEEP_RIGHT,
    JoinOrder,
    JoinStep,
    Route,
    Wanted,
)
from dialogsql.interpreter.compiler.queries.sources import exposed_name, relation_for
from dialogsql.interpreter.compiler.query_scopes import Memo, QueryScope, Source, SubqueryValues
from dialogsql.interpreter.compiler.relations import (
    PLAIN_READING,
    AccessPath,
    Bookmark,
    Reading,
    ReadRequest,
    Scan,
    bookmark,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Evaluate
from dialogsql.interpreter.values.types import Value

MAX_JOINED_TABLES = 256

# Adds the later stages of a query to a scan, given whether that is in the order wanted.
Finish = Callable[[Scan, bool], Scan]
_APPLIES = ("CROSS APPLY", "OUTER APPLY")


class Plan:
    """The combinations of rows that FROM gives and WHERE keeps."""

    def __init__(
        self,
        scope: QueryScope,
        steps: Sequence[JoinStep],
        last_tests: Sequence[Condition],
        memo: Memo,
        first_tests: Sequence[Condition] = (),
    ) -> None:
        self.scope = scope
        self._steps = steps
        self._first_tests = first_tests
        self._last_tests = last_tests
        self._memo = memo
        self.slots = [source.slot for source in scope.sources]
        self.locks = [
            (source.slot, source.relation.lock) for source in scope.sources if source.relation.lock
        ]

    def read(self, wanted: Wanted, finish: Finish = lambda scan, is_ordered: scan) -> AccessPath:
        """A path whose rows are the rounds of a scan. Ask only once all the query is compiled."""
        if not self._steps:
            only_round = joins.filtered(lambda frame: (None,), all_hold(self._last_tests))
            return AccessPath(finish(only_round, False), lambda frame: 1)
        orders = JoinOrder(self._steps, wanted, self.scope, self._memo)

        @cache
        def scan_from(start: int) -> Scan:
            route = orders.starting_with(start)
            return finish(self._tested(route), route.start.is_ordered)

        fixed = orders.looked_up_start() if orders.has_choice else 0
        route = orders.starting_with(fixed or 0)
        is_direct = route.is_direct and not self._memo.slots
        path = route.start._replace(rows=scan_from(fixed or 0), is_direct=is_direct)
        if fixed is not None:
            return path
        return path._replace(
            rows=lambda frame: scan_from(orders.best_start(frame))(frame),
            estimate=lambda frame: orders.starting_with(orders.best_start(frame)).start.estimate(
                frame
            ),
        )

    def read_in_order(
        self, wanted: Wanted, finish: Finish = lambda scan, is_ordered: scan
    ) -> AccessPath | None:
        """As `read`, but only if every run will give the order wanted."""
        if len(self._steps) != 1:  # a join may do better to start elsewhere
            return None
        route = JoinOrder(self._steps, wanted, self.scope, self._memo).starting_with(0)
        if not route.start.is_ordered:
            return None
        is_direct = route.is_direct and not self._memo.slots
        return route.start._replace(rows=finish(self._tested(route), True), is_direct=is_direct)

    def _tested(self, route: Route) -> Scan:
        scan = with_memo(joins.filtered(route.scan, all_hold(self._last_tests)), self._memo)
        if (test := all_hold(self._first_tests)) is None:
            return scan
        return lambda frame: scan(frame) if test(frame) else ()

    @property
    def count(self) -> Callable[[Frame], int] | None:
        """Counts the rows without reading them, if they are simply all of one source's."""
        if len(self.slots) != 1 or self._steps[0].on or self._first_tests or self._last_tests:
            return None
        return self.scope.sources[0].relation.row_count

    def correlated_values(self) -> list[SubqueryValues]:
        """In `EXISTS (... WHERE inner.a = outer.b)`, b must be one of the values of a."""
        found = []
        for step in self._steps:
            if step.input.reads or any(each.is_outer for each in self._steps):
                continue
            local = [each for each in step.on if each.reads <= set(step.input.slots)]
            for _, own, sought in equalities_on(step.input, step.on):
                if sought.reference and sought.reference.source not in self.scope.sources:
                    request = ReadRequest(step.input.sources[0].used)
                    access = choose_access(step.input, local, request, None, self.scope)
                    values = partial(
                        _values_of, own.value.evaluate, joins.first_input(step.input, access)
                    )
                    found.append(
                        SubqueryValues(
                            sought.reference, own.value.type, values, access.path.estimate
                        )
                    )
        return found

    def save(self, frame: Frame) -> Bookmark:
        return bookmark(frame, self.slots)

    def restore(self, frame: Frame, saved: Bookmark) -> None:
        frame.rows.update(zip(self.slots, saved, strict=True))

    def lock(self, frame: Frame) -> bool:
        """Take the locks that hints ask for on the current rows. False means: scan again."""
        rows = frame.rows
        return all(rows[slot][-1] is None or lock(frame, rows[slot]) for slot, lock in self.locks)


def _values_of(value: Evaluate, scan: Scan, frame: Frame) -> list[Value]:
    return held(value(frame) for _ in scan(frame))


def plan_rows(
    source: nodes.TableSource | None,
    where: nodes.Expression | None,
    scope: Scope,
    *,
    traced: bool = False,
) -> Plan:
    """If `traced`, each source's `Relation.origin` leads to the stored rows."""
    return plan_in(QueryScope(scope), source, where, Reading(traced))


def plan_in(
    scope: QueryScope,
    source: nodes.TableSource | None,
    where: nodes.Expression | None,
    reading: Reading = PLAIN_READING,
    on_bad_where: Callable[[], None] = lambda: None,
) -> Plan:
    """Add the sources to a new, empty scope. `on_bad_where` may raise an error that comes first."""
    memo = Memo(scope)  # lasts for one scan
    if source is not None and scope.statement_memo is None:
        scope.statement_memo = memo
    steps = [] if source is None else _compile_steps(source, scope, reading)
    try:
        conditions = compile_conditions(where, scope)
    except SqlError:
        on_bad_where()
        raise
    if not steps:
        return Plan(scope, (), conditions, memo)
    slots = {slot for step in steps for slot in step.input.slots}
    first_tests, last_tests = [], []
    for each in conditions:
        if scope.is_postgres and slots.isdisjoint(each.reads) and is_pure(each.node, scope):
            first_tests.append(each)
        elif not _place(each, steps):
            last_tests.append(each)
    return Plan(scope, steps, last_tests, memo, first_tests)


def with_memo(scan: Scan, memo: Memo) -> Scan:
    def remembering(frame: Frame) -> Iterator[object]:
        memo.forget(frame)
        try:
            yield from scan(frame)
        finally:
            memo.forget(frame)

    return lambda frame: remembering(frame) if memo.slots else scan(frame)


def _compile_steps(node: nodes.TableSource, scope: QueryScope, reading: Reading) -> list[JoinStep]:
    first, links = (node.first, node.joins) if isinstance(node, nodes.Joined) else (node, ())
    if len(links) >= MAX_JOINED_TABLES:
        raise at(node.span, limit_exceeded("the number of joined tables", MAX_JOINED_TABLES, 106))
    steps = _steps_for(first, "CROSS", scope, reading, sees_left=False)
    for link in links:
        earlier = len(scope.sources)
        sees_left = link.kind in _APPLIES or (
            link.kind not in KEEP_RIGHT
            and scope.dialect.name != "tsql"
            and _is_lateral(link.source)
        )
        steps += _steps_for(link.source, link.kind, scope, reading, sees_left=sees_left)
        for number, source in enumerate(scope.sources):
            source.is_optional |= link.kind in (KEEP_RIGHT if number < earlier else KEEP_LEFT)
        shared = [] if link.using is None else using.shared_columns(link, earlier, scope)
        written = using.equality(link, shared) if shared else link.condition
        for condition in compile_conditions(written, scope):
            # The ON of an inner join is a WHERE on all that has been joined so far.
            if steps[-1].is_outer or not _place(condition, steps):
                steps[-1].on.append(condition)
        if shared and (merged := using.merge(link, shared, scope)):
            steps.append(JoinStep("CROSS APPLY", merged, [], []))
    return steps


def _is_lateral(node: nodes.TableSource) -> bool:
    """As in PostgreSQL, a function's arguments may use the tables before it without APPLY."""
    match node:
        case nodes.Joined():
            parts = (node.first, *(each.source for each in node.joins if each.kind not in _APPLIES))
            return any(map(_is_lateral, parts))
        case nodes.DerivedTable():
            return node.is_lateral
    return isinstance(node, nodes.FunctionTable)


def _steps_for(
    node: nodes.TableSource, kind: str, scope: QueryScope, reading: Reading, *, sees_left: bool
) -> list[JoinStep]:
    around = scope if sees_left else scope.without_sources()
    mark = scope.mark()
    if isinstance(node, nodes.Joined) and not node.joins:
        return _steps_for(node.first, kind, scope, reading, sees_left=sees_left)
    if not isinstance(node, nodes.Joined):
        relation = relation_for(node, around, reading)
        reads = scope.reads_since(mark)
        source = scope.add_source(exposed_name(node), relation.columns)
        source.node, source.relation = node, relation
        _check_names(scope.sources, node)
        return [JoinStep(kind, Input([source], relation.read, reads), [], [])]

    inner = QueryScope(around)
    steps = _compile_steps(node, inner, reading)
    scope.sources += inner.sources
    _check_names(scope.sources, node)
    if kind in ("INNER", "CROSS") and not any(step.is_outer for step in steps):
        return steps  # among inner joins, parentheses mean nothing
    plan = Plan(inner, steps, (), Memo(inner))

    def read(request: ReadRequest) -> AccessPath:
        path = plan.read(Wanted())
        return AccessPath(
            lambda frame: (plan.save(frame) for _ in path.rows(frame)),
            path.estimate,
            is_direct=False,
        )

    return [JoinStep(kind, Input(inner.sources, read, scope.reads_since(mark)), [], [])]


def _check_names(sources: Sequence[Source], node: nodes.TableSource) -> None:
    seen = set()
    for source in sources:
        if source.name and source.name.lower() in seen:
            number = 1011 if getattr(source.node, "alias", None) else 1013
            message = f'two tables in FROM are both called "{source.name}"'
            raise compile_error(node, number, message, "42712", "Give each an alias of its own.")
        seen.add(source.name.lower())


def _place(condition: Condition, steps: Sequence[JoinStep]) -> bool:
    """Give a part of WHERE to the earliest step that can test it, if there is one."""
    for step in reversed(steps):
        if step.kind in KEEP_RIGHT:
            step.after.append(condition)
            return True
        if not condition.reads.isdisjoint(step.input.slots):
            (step.after if step.kind in KEEP_LEFT else step.on).append(condition)
            return True
    return False
