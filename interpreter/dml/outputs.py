"""OUTPUT and RETURNING. Rows reach the client only if the statement and its triggers succeed."""

from collections.abc import Callable, Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.queries.select_list import compile_select_list
from dialogsql.interpreter.compiler.query_scopes import QueryScope, as_query_scope
from dialogsql.interpreter.dml.inserting import compile_inserter
from dialogsql.interpreter.dml.targets import Target
from dialogsql.interpreter.dml.triggers import RowChange
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import BIGINT, Column, Row

# Puts back the rows of FROM that went with this change.
Restore = Callable[[RowChange], None]


class OutputClause:
    def __init__(self, node: nodes.Output, event: str, target: Target, scope: Scope) -> None:
        self._target = target
        self._xmax_slot = None
        if scope.is_postgres and event == "INSERT":  # `xmax = 0` tells an insert from an update
            hidden = scope = QueryScope(scope)
            self._xmax_slot = hidden.add_source("", [Column("xmax", BIGINT)]).slot
        inner = QueryScope(scope)
        columns = target.stored_columns
        self._new_slot = self._old_slot = self._own_slot = None
        self._no_row = (None,) * len(target.stored.shape.columns)
        if node.returning:
            own = inner.add_source(target.name, columns)
            own.node, self._own_slot = target.node, own.slot
            if scope.is_postgres and event != "INSERT":  # so that `*` has those of FROM too
                inner.sources += as_query_scope(scope).sources[1:]
            if "new" not in scope.locals:  # in a trigger, these two are its own rows
                self._old_slot = inner.add_source("old", columns, qualified_only=True).slot
                self._new_slot = inner.add_source("new", columns, qualified_only=True).slot
        else:
            if event != "INSERT":
                self._old_slot = inner.add_source("deleted", columns, qualified_only=True).slot
            if event != "DELETE":
                self._new_slot = inner.add_source("inserted", columns, qualified_only=True).slot
        self._list = compile_select_list(node.items, inner)
        self.columns = self._list.columns
        is_shown = node.into is None and not self._list.assigns
        self.write = scope.result_writer(self.columns) if is_shown else None
        self._insert = None
        if node.into is not None:
            types = [column.type for column in self._list.columns]
            self._insert = compile_inserter(node.into, types, scope, node.columns)
        elif not node.returning and target.writer.has_triggers(event):
            message = f'table "{target.stored.name}" has a trigger, so OUTPUT needs INTO'
            raise compile_error(node, 334, message, "0A000")

    def run(self, frame: Frame, changes: Sequence[RowChange], restore: Restore | None) -> list[Row]:
        rows: list[Row] = []
        for change in changes:
            if restore is not None:
                restore(change)
            _, old, new = change
            versions = (self._old_slot, old), (self._new_slot, new), (self._own_slot, new or old)
            for slot, values in versions:
                if slot is not None:
                    frame.rows[slot] = self._target.as_seen(values or self._no_row)
            if self._xmax_slot is not None:
                frame.rows[self._xmax_slot] = (int(old is not None),)
            rows.append(self._list.row(frame))
        if self._insert is not None:
            self._insert(frame, rows)
        return rows


class OutputRun:
    """One run of a statement's clauses."""

    def __init__(self, clauses: Sequence[OutputClause], restore: Restore | None = None) -> None:
        self._clauses = clauses
        self._restore = restore
        self._results: list[list[Row]] = []

    def report(self, frame: Frame, changes: Sequence[RowChange]) -> None:
        self._results = [clause.run(frame, changes, self._restore) for clause in self._clauses]

    def show(self) -> None:
        for clause, rows in zip(self._clauses, self._results, strict=False):
            if clause.write is not None:
                clause.write(rows)
