"""MERGE: join the source to the target, and let the first clause that fits decide each pair.

As UPDATE does, it finds and locks its rows first, and starts again after any wait. Then all its
inserts, updates and deletes go to the table together, so keys are judged by the end result.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dialogsql.engine.errors import Aborts, SqlError, unsupported
from dialogsql.engine.rows import StoredRow
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.tables import Storage
from dialogsql.interpreter.compiler.expressions.dispatch import compile_condition
from dialogsql.interpreter.compiler.queries.compiler import with_common_tables
from dialogsql.interpreter.compiler.queries.join_order import Wanted
from dialogsql.interpreter.compiler.queries.joins import is_absent
from dialogsql.interpreter.compiler.queries.ordering import compile_top
from dialogsql.interpreter.compiler.queries.planner import plan_rows
from dialogsql.interpreter.compiler.query_scopes import QueryScope, Source
from dialogsql.interpreter.compiler.relations import Bookmark
from dialogsql.interpreter.dml.changing import Assignments
from dialogsql.interpreter.dml.inserting import Inserter
from dialogsql.interpreter.dml.outputs import OutputClause, OutputRun
from dialogsql.interpreter.dml.targets import Target, refuse_queue, target_behind
from dialogsql.interpreter.dml.triggers import RowChange
from dialogsql.interpreter.dml.writing import Report
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Column, Row, nvarchar

_JOINS = {
    (False, False): "INNER",
    (True, False): "LEFT",
    (False, True): "RIGHT",
    (True, True): "FULL",
}
_ACTION = Column("$action", nvarchar(10), nullable=False)


class _Clause:
    """One WHEN, compiled in a scope that has only the rows that exist in its case."""

    def __init__(self, node: nodes.MergeClause, target: Target, scope: Scope) -> None:
        self.action = node.action
        self.test = node.condition and compile_condition(node.condition, scope).evaluate
        self.columns: Collection[int] = ()
        self.inserter: Inserter | None = None
        self._assignments: Assignments | None = None
        if node.action == "UPDATE":
            written = [_qualified(each, target) for each in node.assignments]
            self._assignments = Assignments(written, target, scope)
            self.columns = self._assignments.positions
        elif node.action == "INSERT":
            self.inserter = Inserter(target, None if node.values is None else node.columns, node)
            self._values = self.inserter.values_row(node.values, scope) if node.values else []
            self.columns = range(len(target.stored.shape.columns))

    def change(self, frame: Frame, storage: Storage, row: StoredRow | None) -> RowChange:
        if self.inserter is not None:
            values = [evaluate(frame) for evaluate in self._values]
            return self.inserter.change(frame, values, self.inserter.counter_in(storage))
        assert row is not None
        assert row.pending is not None
        new = self._assignments.new_row(frame, row.pending) if self._assignments else None
        return RowChange(row, row.pending, new)


def _qualified(node: nodes.SetColumn | nodes.Assignment, target: Target) -> Any:
    """In `n += 1`, n is the target's even if the source has one too."""
    if not isinstance(node, nodes.SetColumn) or len(node.column.parts) > 1:
        return node
    own = nodes.Column(node.column.span, (target.name, node.column.name))
    value = nodes.rewritten(node.value, lambda part: own if part is node.column else None)
    return replace(node, value=value)


class _Pair(NamedTuple):
    clause: _Clause
    read: Row | None  # the target's row, with its handle
    saved: Bookmark


class Merger:
    def __init__(self, node: nodes.Merge, outer: Scope) -> None:
        scope = with_common_tables(node.with_clause, outer)
        refuse_queue(node.target, scope)
        cases = {clause.case for clause in node.clauses}
        kind = _JOINS["NOT MATCHED" in cases, "NOT MATCHED BY SOURCE" in cases]
        join = nodes.Join(node.span, kind, node.target, node.condition)
        joined = nodes.Joined(node.span, node.source, (join,))
        self._plan = plan_rows(joined, None, scope, traced=True)
        *self._sources, self._own = self._plan.scope.sources
        self._target = target_behind(self._own, node.target, scope)
        self._top = compile_top(node.top, scope)

        self._clauses: dict[str, list[_Clause]] = {}
        self._events: dict[str, Collection[int]] = {}
        for written in node.clauses:
            clause = self._compile(written)
            self._clauses.setdefault(written.case, []).append(clause)
            self._events[clause.action] = {*self._events.get(clause.action, ()), *clause.columns}
        self._events = {
            event: self._events[event]
            for event in ("INSERT", "UPDATE", "DELETE")
            if event in self._events
        }
        self._check_triggers(node)

        shown = self._seeing(self._sources)
        self._action_slot = shown.add_source("", [_ACTION]).slot
        self._outputs = [OutputClause(each, "MERGE", self._target, shown) for each in node.outputs]
        self._scan = self._plan.read(Wanted()).rows

    def run(self, frame: Frame) -> int:
        writer, storage = self._target.writer, self._target.stored.storage(frame)
        changes: list[RowChange] = []
        joined: dict[int, Bookmark] = {}
        pairs = self._locked_pairs(frame, self._target.open(storage))
        for clause, read, saved in frame.session.engine.scheduler.paced(pairs):
            self._plan.restore(frame, saved)
            changes.append(clause.change(frame, storage, read[-1] if read else None))
            joined[id(changes[-1])] = saved

        def restore(change: RowChange) -> None:
            self._plan.restore(frame, joined[id(change)])
            frame.rows[self._action_slot] = (change.event,)

        outputs = OutputRun(self._outputs, restore)
        report: Report | None = outputs.report
        for clause in self._clauses.get("NOT MATCHED", ()):
            assert clause.inserter is not None
            report = clause.inserter.noting_identity(clause.inserter.counter_in(storage), report)
        count = writer.apply(frame, storage, changes, self._events, report)
        outputs.show()
        return count

    def _seeing(self, sources: Sequence[Source]) -> QueryScope:
        scope = self._plan.scope.without_sources()
        scope.sources = list(sources)
        return scope

    def _compile(self, node: nodes.MergeClause) -> _Clause:
        if node.case == "MATCHED":
            return _Clause(node, self._target, self._plan.scope)
        is_of_source = node.case == "NOT MATCHED"
        return _Clause(
            node, self._target, self._seeing(self._sources if is_of_source else [self._own])
        )

    def _check_triggers(self, node: nodes.Merge) -> None:
        writer, name = self._target.writer, self._target.stored.name
        if len({writer.is_replaced(event) for event in self._events}) > 1:
            message = f'table "{name}" has an INSTEAD OF trigger for only some of these actions'
            raise compile_error(node.target, 5316, message, "0A000")
        for output in node.outputs:
            if output.into is None and any(map(writer.has_triggers, self._events)):
                message = f'table "{name}" has a trigger, so OUTPUT needs INTO'
                raise compile_error(output, 334, message, "0A000")
            if writer.postgres is not None and writer.postgres.has_before_row:
                raise at(output.span, unsupported("the OUTPUT of a MERGE under a BEFORE trigger"))

    def _locked_pairs(self, frame: Frame, transaction: Transaction) -> list[_Pair]:
        while True:
            pairs = list(self._top(frame, self._pairs(frame)))
            reads = [pair.read for pair in pairs if pair.read is not None]
            if not self._target.stored.lock(transaction, reads) and self._lock_hinted(frame, pairs):
                return pairs

    def _lock_hinted(self, frame: Frame, pairs: Sequence[_Pair]) -> bool:
        for pair in pairs if self._plan.locks else ():
            self._plan.restore(frame, pair.saved)
            if not self._plan.lock(frame):
                return False
        return True

    def _pairs(self, frame: Frame) -> Iterator[_Pair]:
        origin = self._own.relation.origin
        assert origin is not None
        done: dict[StoredRow, str] = {}
        for _ in self._scan(frame):
            read = origin.stored_row(frame.rows[self._own.slot])
            clauses = self._clauses.get(self._case(frame, read), ())
            clause = next((each for each in clauses if not each.test or each.test(frame)), None)
            if clause is None:
                continue
            if read is not None:
                if done.get(read[-1]) == clause.action == "DELETE":
                    continue  # deleting a row twice leaves no doubt about the result
                if read[-1] in done:
                    raise _changed_twice(self._target.stored.name)
                done[read[-1]] = clause.action
            yield _Pair(clause, read, self._plan.save(frame))

    def _case(self, frame: Frame, read: Row | None) -> str:
        if read is None:
            return "NOT MATCHED"
        lacks_source = all(is_absent(source, frame) for source in self._sources)
        return "NOT MATCHED BY SOURCE" if lacks_source else "MATCHED"


def _changed_twice(table: str) -> SqlError:
    return SqlError(
        8672,
        f'MERGE would change one row of "{table}" twice, since two source rows match it',
        sqlstate="21000",
        hint="Group the source, or narrow ON, so that each target row has one source row.",
        aborts=Aborts.TRANSACTION,
    )
