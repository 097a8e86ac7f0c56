"""WITH before INSERT, UPDATE or DELETE, or with those inside it.

A change whose rows are read runs before the main statement, and any other after it. No part sees
what another has written, and AFTER triggers wait for them all: see `compiler/journal.py`.
"""

from copy import copy
from dataclasses import replace

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.journal import Journal
from dialogsql.interpreter.compiler.queries.compiler import with_common_tables
from dialogsql.interpreter.compiler.queries.sources import renamed
from dialogsql.interpreter.compiler.query_scopes import Memo, QueryScope, as_query_scope
from dialogsql.interpreter.compiler.relations import AccessPath, Reading, Relation
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import HANDLERS, Action, statement
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.postgres.inner_sql import main_part


class _Change:
    """One INSERT, UPDATE or DELETE inside WITH."""

    def __init__(self, node: nodes.ChangingTable, outer: QueryScope) -> None:
        scope = copy(outer)
        scope.results = []
        self._node = node
        self._action: Action = HANDLERS[type(node.statement)].compile(node.statement, scope)
        self._columns = scope.results[-1] if scope.results else None
        self._slot = next(scope.row_slots)
        self.is_read = False

    def relation(self, user: QueryScope, reading: Reading) -> Relation:
        node, slot = self._node, self._slot
        if self._columns is None:
            message = f'WITH query "{node.name}" does not have a RETURNING clause'
            raise compile_error(node, UNNUMBERED, message, "0A000")
        self.is_read = True
        path = AccessPath(lambda frame: frame.rows[slot], lambda frame: len(frame.rows[slot]))
        return Relation(
            renamed(self._columns, node.columns, node.name, node, user), lambda request: path
        )

    def run(self, frame: Frame) -> None:
        with frame.session.capturing_results() as results:
            self._action(frame)
        frame.rows[self._slot] = results[-1].rows if results else []


@statement(
    nodes.WithStatement,
    lambda node, session: HANDLERS[type(node.statement)].kind_of(node.statement, session),
)
def with_statement(node: nodes.WithStatement, outer: Scope) -> Action:
    clause, scope = node.with_clause, QueryScope(outer)
    if clause.changes:
        parts = [main_part(each.statement) for each in clause.changes] + [node.statement]
        scope.changed_in_with = [getattr(each, "target", each) for each in parts]
    memo = Memo(scope)
    changes = []
    tables: list[nodes.CommonTable | nodes.ChangingTable] = [*clause.tables, *clause.changes]
    for table in sorted(tables, key=lambda each: each.span.start):
        if isinstance(table, nodes.CommonTable):
            alone = replace(clause, tables=(table,), changes=())
            scope = as_query_scope(with_common_tables(alone, scope, memo))
            continue
        changes.append(_Change(table, scope))
        scope = QueryScope(scope)
        scope.common_tables = {**scope.common_tables, table.name.lower(): changes[-1].relation}
    main: Action = HANDLERS[type(node.statement)].compile(node.statement, scope)

    def run(frame: Frame) -> int | None:
        memo.forget(frame)
        if not changes:
            return main(frame)
        around, journal = frame.journal, Journal()
        frame.journal = around or journal
        try:
            with frame.session.capturing_results() as results:
                count = _in_order(changes, main, frame)
            for fire in journal.later:
                fire()
        finally:
            frame.journal = around
        for result in results:
            frame.session.emit(result)
        return count

    return run


def _in_order(changes: list[_Change], main: Action, frame: Frame) -> int | None:
    for change in changes:
        if change.is_read:
            change.run(frame)
    count = main(frame)
    for change in reversed(changes):
        if not change.is_read:
            change.run(frame)
    return count
