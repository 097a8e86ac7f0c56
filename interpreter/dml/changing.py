"""UPDATE and DELETE.

Both first find their rows and lock them, starting the search again after any wait. Only then do
they evaluate anything else, so assignments, OUTPUT and triggers run once, on settled rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from dialogsql.engine.rows import StoredRow, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.queries.compiler import with_common_tables
from dialogsql.interpreter.compiler.queries.join_order import Wanted
from dialogsql.interpreter.compiler.queries.ordering import compile_top
from dialogsql.interpreter.compiler.queries.planner import plan_rows
from dialogsql.interpreter.compiler.queries.select_list import compile_assignment
from dialogsql.interpreter.compiler.relations import Restriction, Scan
from dialogsql.interpreter.dml.cursors import find_cursor
from dialogsql.interpreter.dml.outputs import OutputClause, OutputRun
from dialogsql.interpreter.dml.targets import Target, place_in_from, refuse_queue, target_behind
from dialogsql.interpreter.dml.triggers import RowChange
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action
from dialogsql.interpreter.runtime.places import compile_error, located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, Evaluate
from dialogsql.interpreter.values.types import Value


class Match(NamedTuple):
    read: Sequence[Any]  # the target's row, with its handle
    saved: Any  # the rows of FROM that go with it


class Search:
    def __init__(self, node: nodes.Update | nodes.Delete, scope: Scope) -> None:
        scope = with_common_tables(node.with_clause, scope)
        part, source = place_in_from(node.target, node.source)
        refuse_queue(part, scope)
        self.plan = plan_rows(source, node.where, scope, traced=True)
        self._source = next(each for each in self.plan.scope.sources if each.node is part)
        self.target = target_behind(self._source, part, scope)
        if (isolated := self.target.stored.isolated) is not None:
            isolated.deletes = isinstance(node, nodes.Delete)
        self._top = compile_top(node.top, scope)
        self._cursor = node.current_of
        # WHERE CURRENT OF finds its row by the values that it has, if an index is on any of them.
        behind = enumerate(self.target.positions) if self._cursor else ()
        by_value = [
            (self._source, Restriction(own, "=", partial(self._current_key, stored)))
            for own, stored in behind
            if stored is not None
        ]
        self._wanted = Wanted(by_value, stops_early=node.top is not None)

    @cached_property
    def _scan(self) -> Scan:
        """Planned at the first run, once SET and OUTPUT have named the columns that they read."""
        return self.plan.read(self._wanted).rows

    def locked_matches(self, frame: Frame, transaction: Transaction) -> list[Match]:
        while True:
            matches = list(self._top(frame, self._matches(frame)))
            if self._lock(frame, transaction, matches):
                return matches

    def _lock(self, frame: Frame, transaction: Transaction, matches: list[Match]) -> bool:
        if self.target.stored.lock(transaction, [match.read for match in matches]):
            return False
        if len(self.plan.scope.sources) == 1:
            return True
        # Other tables may have hints of their own.
        for match in frame.session.engine.scheduler.paced(matches):
            self.plan.restore(frame, match.saved)
            if not self.plan.lock(frame):
                return False
        return True

    def _current_row(self, frame: Frame) -> StoredRow:
        assert self._cursor is not None
        return find_cursor(self._cursor, frame).current_row(self.target.stored.storage(frame).store)

    def _current_key(self, position: int, frame: Frame) -> list[Value] | None:
        values = self._current_row(frame).read(frame.session.transaction)
        return None if values is None or values[position] is None else [values[position]]

    def _matches(self, frame: Frame) -> Iterator[Match]:
        """A row that a join finds twice is changed once."""
        origin, slot = self._source.relation.origin, self._source.slot
        assert origin is not None
        only = None
        if self._cursor is not None:
            only = self._current_row(frame)
        seen: set[StoredRow] = set()
        for _ in self._scan(frame):
            read = origin.stored_row(frame.rows[slot])
            if read is not None and read[-1] not in seen and only in (None, read[-1]):
                seen.add(read[-1])
                yield Match(read, self.plan.save(frame))


def plan_update(node: nodes.Update, scope: Scope) -> Action:
    search = Search(node, scope)
    clauses = _output_clauses("UPDATE", node, search)
    assignments = Assignments(node.assignments, search.target, search.plan.scope)
    return _plan("UPDATE", clauses, search, assignments.new_row, assignments.positions)


def plan_delete(node: nodes.Delete, scope: Scope) -> Action:
    search = Search(node, scope)
    clauses = _output_clauses("DELETE", node, search)
    return _plan("DELETE", clauses, search, lambda frame, old: None, ())


def _output_clauses(
    event: str, node: nodes.Update | nodes.Delete, search: Search
) -> list[OutputClause]:
    return [OutputClause(each, event, search.target, search.plan.scope) for each in node.outputs]


def _plan(
    event: str,
    clauses: Sequence[OutputClause],
    search: Search,
    new_row: Callable[[Frame, Values], Values | None],
    positions: Sequence[int],
) -> Action:
    target, plan = search.target, search.plan

    def run(frame: Frame) -> int:
        storage = target.stored.storage(frame)
        matches = search.locked_matches(frame, target.open(storage))
        changes = []
        for read, saved in frame.session.engine.scheduler.paced(matches):
            plan.restore(frame, saved)
            old = read[-1].pending
            changes.append(RowChange(read[-1], old, new_row(frame, old)))
        events = {event: positions}
        if not clauses:
            return target.writer.apply(frame, storage, changes, events, None)
        joined = {read[-1]: saved for read, saved in matches}
        outputs = OutputRun(clauses, lambda change: plan.restore(frame, joined[change.row]))
        count = target.writer.apply(frame, storage, changes, events, outputs.report)
        outputs.show()
        return count

    return run


def _reject_repeats(columns: Sequence[nodes.SetColumn]) -> None:
    seen = set()
    for each in columns:
        if (name := each.column.name) in seen:
            message = f'multiple assignments to same column "{name}"'
            raise compile_error(each.column, 264, message, "42601")
        seen.add(name)


class Assignments:
    """SET. As in SQL Server, variables are set first, and every value sees the old row."""

    def __init__(
        self, written: Sequence[nodes.SetColumn | nodes.Assignment], target: Target, scope: Scope
    ) -> None:
        self._rules = target.writer.rules
        self._target = target
        columns = [each for each in written if isinstance(each, nodes.SetColumn)]
        for each in columns:
            self._reject_table_as_column(each)
        if scope.is_postgres:
            _reject_repeats(columns)
        self.positions = target.distinct_positions(
            [(each.column.name, each.column) for each in columns]
        )
        self._variables = [
            compile_assignment(each.variable, compile_expression(each.value, scope), scope)
            for each in written
            if isinstance(each, nodes.Assignment)
        ]
        self._values = [
            (position, self._value(each, position, scope))
            for each, position in zip(columns, self.positions, strict=True)
        ]

    def new_row(self, frame: Frame, old: Values) -> Values:
        for assign in self._variables:
            assign(frame)
        values = list(old)
        for position, evaluate in self._values:
            values[position] = evaluate(frame)
        return self._rules.completed(values)

    def _value(self, node: nodes.SetColumn, position: int, scope: Scope) -> Evaluate:
        rules = self._rules
        column = rules.shape.columns[position]
        if column.identity is not None and not column.is_serial:
            message = f'identity column "{column.name}" cannot be updated'
            raise compile_error(node.column, 8102, message, "428C9")
        if column.is_row_version:
            message = f'rowversion column "{column.name}" cannot be updated'
            raise compile_error(node.column, 272, message, "428C9")
        if column.is_always_generated and not isinstance(node.value, nodes.Default):
            message = f'column "{column.name}" can only be updated to DEFAULT'
            raise compile_error(node.column, 8102, message, "428C9")
        self._check_qualifier(node.column)
        if isinstance(node.value, nodes.Default) and column.is_serial:
            storage = self._target.stored.storage
            return lambda frame: rules.next_identity(storage(frame).identity, position)
        if isinstance(node.value, nodes.Default):
            return lambda frame: rules.default(position)
        with located(node.value):
            evaluate = rules.assigned(
                compile_expression(self._of_target(node.value), scope), position
            )
        if node.variable is None:
            return evaluate
        slot = next(scope.row_slots)
        stored = Compiled(column.type, lambda frame: frame.rows[slot][0])
        assign = compile_assignment(node.variable, stored, scope)

        def evaluate_and_assign(frame: Frame) -> Any:
            frame.rows[slot] = (evaluate(frame),)
            assign(frame)
            return frame.rows[slot][0]

        return evaluate_and_assign

    def _of_target(self, value: nodes.Expression) -> nodes.Expression:
        """`SET a[1] = x` keeps the rest of the target's `a`, whatever other table has one."""
        if not isinstance(value, nodes.WithPart):
            return value
        if isinstance(whole := value.whole, nodes.Column):
            return replace(value, whole=replace(whole, parts=(self._target.name, whole.name)))
        return replace(value, whole=self._of_target(whole))

    def _reject_table_as_column(self, node: nodes.SetColumn) -> None:
        """PostgreSQL reads `SET t.a` as the field a of a column t."""
        name = node.column.name.lower()
        if not isinstance(node.value, nodes.WithPart) or name != self._target.name.lower():
            return
        if all(each.name.lower() != name for each in self._rules.shape.columns):
            message = f'column "{node.column.name}" of the table to change does not exist'
            hint = "SET does not take the table's name before a column."
            raise compile_error(node.column, 207, message, "42703", hint)

    def _check_qualifier(self, column: nodes.Column) -> None:
        names = (self._target.name.lower(), self._target.stored.name.lower())
        if len(column.parts) > 1 and column.parts[-2].lower() not in names:
            message = f'SET can only change "{self._target.name}", not "{column.parts[-2]}"'
            raise compile_error(column, 4104, message, "42P01")
