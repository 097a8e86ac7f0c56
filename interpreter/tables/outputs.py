"""OUTPUT and RETURNING. Rows reach the client only if the statement and its triggers succeed."""

from collections.abc import Callable, Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import ResultSet, Row
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.select_list import compile_select_list
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables.inserting import compile_inserter
from dialogsql.interpreter.tables.targets import Target
from dialogsql.interpreter.tables.triggers import RowChange

# Puts back the rows of FROM that went with the change of this stored row.
Restore = Callable[[object], None]


class OutputClause:
    def __init__(self, node: nodes.Output, event: str, target: Target, scope: Scope) -> None:
        self._target = target
        inner = QueryScope(scope)
        columns = target.stored_columns
        self._new_slot = self._old_slot = self._own_slot = None
        self._no_row = (None,) * len(target.stored.shape.columns)
        if node.returning:
            self._own_slot = inner.add_source(target.name, columns).slot
            if ":new" not in scope.variables:  # in a trigger, these two are its own rows
                self._old_slot = inner.add_source("old", columns, qualified_only=True).slot
                self._new_slot = inner.add_source("new", columns, qualified_only=True).slot
        else:
            if event != "INSERT":
                self._old_slot = inner.add_source("deleted", columns, qualified_only=True).slot
            if event != "DELETE":
                self._new_slot = inner.add_source("inserted", columns, qualified_only=True).slot
        self._list = compile_select_list(node.items, inner)
        self.columns = self._list.columns
        self._insert = None
        if node.into is not None:
            types = [column.type for column in self._list.columns]
            self._insert = compile_inserter(node.into, types, scope, node.columns)
        elif not node.returning and target.writer.has_triggers(event):
            message = f'table "{target.stored.name}" has a trigger, so OUTPUT needs INTO'
            raise compile_error(node, 334, message, "0A000")

    def run(
        self, frame: Frame, changes: Sequence[RowChange], restore: Restore | None
    ) -> ResultSet | None:
        rows: list[Row] = []
        for row, old, new in changes:
            if restore is not None:
                restore(row)
            versions = (self._old_slot, old), (self._new_slot, new), (self._own_slot, new or old)
            for slot, values in versions:
                if slot is not None:
                    frame.rows[slot] = self._target.as_seen(values or self._no_row)
            rows.append(self._list.row(frame))
        if self._insert is not None:
            self._insert(frame, rows)
            return None
        return None if self._list.assigns else ResultSet(self._list.columns, rows)


class OutputRun:
    """One run of a statement's clauses."""

    def __init__(self, clauses: Sequence[OutputClause], restore: Restore | None = None) -> None:
        self._clauses = clauses
        self._restore = restore
        self._results: list[ResultSet | None] = []

    def report(self, frame: Frame, changes: Sequence[RowChange]) -> None:
        self._results = [clause.run(frame, changes, self._restore) for clause in self._clauses]

    def show(self, frame: Frame) -> None:
        for result in self._results:
            if result is not None:
                frame.session.emit(result)
