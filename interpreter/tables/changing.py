"""UPDATE and DELETE.

Both first find their rows and lock them, starting the search again after any wait. Only then do
they evaluate anything else, so assignments, OUTPUT and triggers run once, on settled rows.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from dialogsql.engine.tables import Row, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression, located
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Action
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.common_tables import with_common_tables
from dialogsql.interpreter.queries.ordering import compile_top
from dialogsql.interpreter.queries.planner import plan_rows
from dialogsql.interpreter.queries.select_list import compile_assignment
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables.cursors import find_cursor
from dialogsql.interpreter.tables.outputs import OutputClause, OutputRun
from dialogsql.interpreter.tables.targets import Target, place_in_from, refuse_queue, target_behind
from dialogsql.interpreter.tables.triggers import Firing, RowChange
from dialogsql.interpreter.values.compiled import Compiled, Evaluate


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
        self._top = compile_top(node.top, scope)
        self._cursor = node.current_of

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
        for match in matches:  # other tables may have hints of their own
            self.plan.restore(frame, match.saved)
            if not self.plan.lock(frame):
                return False
        return True

    def _matches(self, frame: Frame) -> Iterator[Match]:
        """A row that a join finds twice is changed once."""
        origin, slot = self._source.relation.origin, self._source.slot
        assert origin is not None
        only = None
        if self._cursor is not None:
            store = self.target.stored.storage(frame).store
            only = find_cursor(self._cursor, frame).current_row(store)
        seen: set[Row] = set()
        for _ in self.plan.scan(frame):
            read = origin.stored_row(frame.rows[slot])
            if read is not None and read[-1] not in seen and only in (None, read[-1]):
                seen.add(read[-1])
                yield Match(read, self.plan.save(frame))


def plan_update(node: nodes.Update, scope: Scope) -> Action:
    search = Search(node, scope)
    assignments = Assignments(node.assignments, search.target, search.plan.scope)
    return _plan("UPDATE", node, search, assignments.new_row, assignments.positions)


def plan_delete(node: nodes.Delete, scope: Scope) -> Action:
    return _plan("DELETE", node, Search(node, scope), lambda frame, old: None, ())


def _plan(
    event: str,
    node: nodes.Update | nodes.Delete,
    search: Search,
    new_row: Callable[[Frame, Values], Values | None],
    positions: Sequence[int],
) -> Action:
    target, plan = search.target, search.plan
    clauses = [OutputClause(each, event, target, plan.scope) for each in node.outputs]

    def run(frame: Frame) -> int:
        storage = target.stored.storage(frame)
        matches = search.locked_matches(frame, target.writer.open(storage))
        changes = []
        for read, saved in matches:
            plan.restore(frame, saved)
            old = read[-1].pending
            changes.append(RowChange(read[-1], old, new_row(frame, old)))
        firing = Firing(event, changes, positions)
        if not clauses:
            return target.writer.apply(frame, storage, firing, None)
        joined = {read[-1]: saved for read, saved in matches}
        outputs = OutputRun(clauses, lambda row: plan.restore(frame, joined[row]))
        count = target.writer.apply(frame, storage, firing, outputs.report)
        outputs.show(frame)
        return count

    return run


class Assignments:
    """SET. As in SQL Server, variables are set first, and every value sees the old row."""

    def __init__(
        self, written: Sequence[nodes.SetColumn | nodes.Assignment], target: Target, scope: Scope
    ) -> None:
        self._rules = target.writer.rules
        self._target = target
        columns = [each for each in written if isinstance(each, nodes.SetColumn)]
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
        self._check_qualifier(node.column)
        if isinstance(node.value, nodes.Default) and column.is_serial:
            storage = self._target.stored.storage
            return lambda frame: rules.next_identity(storage(frame).identity, position)
        if isinstance(node.value, nodes.Default):
            return lambda frame: rules.default(position)
        with located(node.value):
            evaluate = rules.assigned(compile_expression(node.value, scope), position)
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

    def _check_qualifier(self, column: nodes.Column) -> None:
        names = (self._target.name.lower(), self._target.stored.name.lower())
        if len(column.parts) > 1 and column.parts[-2].lower() not in names:
            message = f'SET can only change "{self._target.name}", not "{column.parts[-2]}"'
            raise compile_error(column, 4104, message, "42P01")
