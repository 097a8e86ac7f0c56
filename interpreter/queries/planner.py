"""FROM and WHERE.

Tables are joined in the order written. Each part of WHERE is tested as soon as the rows that it
reads are known, unless a later outer join could still turn those rows into NULLs.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dialogsql.engine.errors import limit_exceeded
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.queries import joins
from dialogsql.interpreter.queries.access import Input, choose_access
from dialogsql.interpreter.queries.conditions import Condition, all_hold, compile_conditions
from dialogsql.interpreter.queries.relations import PLAIN_READING, Bookmark, Reading, Scan, bookmark
from dialogsql.interpreter.queries.scopes import Memo, QueryScope, Source
from dialogsql.interpreter.queries.sources import exposed_name, relation_for
from dialogsql.interpreter.scopes import Scope

MAX_JOINED_TABLES = 256

_APPLIES = ("CROSS APPLY", "OUTER APPLY")
_KEEP_LEFT = ("LEFT", "FULL", "OUTER APPLY")
_KEEP_RIGHT = ("RIGHT", "FULL")


class Plan:
    """The combinations of rows that FROM gives and WHERE keeps."""

    def __init__(self, scope: QueryScope, scan: Scan) -> None:
        self.scope = scope
        self.scan = scan
        self.slots = [source.slot for source in scope.sources]
        self.locks = [
            (source.slot, source.relation.lock) for source in scope.sources if source.relation.lock
        ]

    def save(self, frame: Frame) -> Bookmark:
        return bookmark(frame, self.slots)

    def restore(self, frame: Frame, saved: Bookmark) -> None:
        frame.rows.update(zip(self.slots, saved, strict=True))

    def lock(self, frame: Frame) -> bool:
        """Take the locks that hints ask for on the current rows. False means: scan again."""
        rows = frame.rows
        return all(rows[slot][-1] is None or lock(frame, rows[slot]) for slot, lock in self.locks)


class _Step(NamedTuple):
    kind: str
    input: Input
    on: list[Condition]
    after: list[Condition]  # parts of WHERE that must see the NULLs of this outer join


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
) -> Plan:
    """Add the sources to a new, empty scope."""
    if source is None:
        test = all_hold(compile_conditions(where, scope))
        return Plan(scope, joins.filtered(lambda frame: (None,), test))

    memo = Memo(scope)  # lasts for one scan
    is_outermost = scope.statement_memo is None
    if is_outermost:
        scope.statement_memo = memo
    steps = _compile_steps(source, scope, reading)
    last_tests = [each for each in compile_conditions(where, scope) if not _place(each, steps)]
    joined = _join_all(steps, scope, memo, is_outermost=is_outermost)
    return Plan(scope, with_memo(joins.filtered(joined, all_hold(last_tests)), memo))


def with_memo(scan: Scan, memo: Memo) -> Scan:
    def remembering(frame: Frame) -> Iterator[object]:
        memo.forget(frame)
        try:
            yield from scan(frame)
        finally:
            memo.forget(frame)

    return lambda frame: remembering(frame) if memo.slots else scan(frame)


def _compile_steps(node: nodes.TableSource, scope: QueryScope, reading: Reading) -> list[_Step]:
    first, links = (node.first, node.joins) if isinstance(node, nodes.Joined) else (node, ())
    if len(links) >= MAX_JOINED_TABLES:
        raise at(node.span, limit_exceeded("the number of joined tables", MAX_JOINED_TABLES, 106))
    steps = [_Step("CROSS", _add_input(first, scope, reading, sees_left=False), [], [])]
    for link in links:
        # As in PostgreSQL, a function's arguments may use the tables before it without APPLY.
        is_call = isinstance(link.source, nodes.FunctionTable) and link.kind not in _KEEP_RIGHT
        added = _add_input(link.source, scope, reading, sees_left=is_call or link.kind in _APPLIES)
        steps.append(_Step(link.kind, added, compile_conditions(link.condition, scope), []))
    return steps


def _add_input(
    node: nodes.TableSource, scope: QueryScope, reading: Reading, *, sees_left: bool
) -> Input:
    around = scope if sees_left else scope.without_sources()
    mark = scope.mark()
    if isinstance(node, nodes.Joined) and not node.joins:
        return _add_input(node.first, scope, reading, sees_left=sees_left)
    if isinstance(node, nodes.Joined):
        inner = plan_in(QueryScope(around), node, None, reading)
        scope.sources += inner.scope.sources
        _check_names(scope.sources, node)
        return Input(
            inner.scope.sources,
            lambda frame: (inner.save(frame) for _ in inner.scan(frame)),
            scope.reads_since(mark),
        )
    relation = relation_for(node, around, reading)
    reads = scope.reads_since(mark)
    source = scope.add_source(exposed_name(node), relation.columns)
    source.node, source.relation = node, relation
    _check_names(scope.sources, node)
    return Input([source], relation.rows, reads, relation.keys)


def _check_names(sources: Sequence[Source], node: nodes.TableSource) -> None:
    seen = set()
    for source in sources:
        if source.name and source.name.lower() in seen:
            number = 1011 if getattr(source.node, "alias", None) else 1013
            message = f'two tables in FROM are both called "{source.name}"'
            raise compile_error(node, number, message, "42712", "Give each an alias of its own.")
        seen.add(source.name.lower())


def _place(condition: Condition, steps: Sequence[_Step]) -> bool:
    """Give a part of WHERE to the earliest step that can test it, if there is one."""
    for step in reversed(steps):
        if step.kind in _KEEP_RIGHT:
            step.after.append(condition)
            return True
        if not condition.reads.isdisjoint(step.input.slots):
            (step.after if step.kind in _KEEP_LEFT else step.on).append(condition)
            return True
    return False


def _join_all(steps: Sequence[_Step], scope: QueryScope, memo: Memo, *, is_outermost: bool) -> Scan:
    first, *others = steps
    # The first input is read once a scan, but a correlated subquery is scanned for each outer row.
    is_correlated = any(each.reads.difference(first.input.slots) for each in first.on)
    is_repeated = is_correlated and not is_outermost and not first.input.reads
    lasting = scope.statement_memo if is_repeated else None
    scan = joins.first_input(
        first.input, choose_access(first.input, first.on, lasting, scope.rules)
    )
    left = list(first.input.sources)
    for kind, added, on, after in others:
        keeps_left = kind in _KEEP_LEFT
        if kind in _KEEP_RIGHT:
            scan = joins.join_keeping_right(
                scan, left, added, on, scope.rules, keeps_left=keeps_left
            )
        else:
            lasting = memo if added.reads else scope.statement_memo
            is_lateral = any(source.slot in added.reads for source in left)
            access = choose_access(added, on, None if is_lateral else lasting, scope.rules)
            scan = joins.join(scan, added, access, keeps_left=keeps_left)
        scan = joins.filtered(scan, all_hold(after))
        left += added.sources
    return scan
