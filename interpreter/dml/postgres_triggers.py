"""PostgreSQL's triggers, each of which calls a function.

Triggers of one kind fire in the order of their names. BEFORE ROW triggers see each row just before
it is written, and may change or skip it. AFTER ROW triggers wait until all rows are written, and
then go row by row. Statement triggers come first and last, even if no row changes.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from dialogsql.engine.errors import SqlError
from dialogsql.engine.rows import Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import folded
from dialogsql.interpreter.catalog.postgres_names import postgres_schema
from dialogsql.interpreter.catalog.routines import PostgresFunction
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger
from dialogsql.interpreter.compiler.expressions.dispatch import compile_condition
from dialogsql.interpreter.compiler.plpgsql.running import Runnable, compile_runnable
from dialogsql.interpreter.compiler.plpgsql.variables import (
    TEXT_ARRAY,
    body_scope,
    row_type,
    set_locals,
    with_locals,
)
from dialogsql.interpreter.dml.triggers import Events, RowChange, firing_for_no_rows, holding
from dialogsql.interpreter.runtime import deferral
from dialogsql.interpreter.runtime.events import TriggerPassedOver
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.recovery import failing_one_statement
from dialogsql.interpreter.runtime.scopes import Local, Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.dialect import POSTGRES, Dialect
from dialogsql.interpreter.values.types import INT, TEXT, FromZero

TRIGGER_VARIABLES = {
    **dict.fromkeys(["tg_name", "tg_when", "tg_level", "tg_op"], TEXT),
    **dict.fromkeys(["tg_table_name", "tg_relname", "tg_table_schema"], TEXT),
    "tg_relid": INT,
    "tg_nargs": INT,
    "tg_argv": TEXT_ARRAY,
}
_NO_ROW = RowChange(None, None, None)


def _with_rows(scope: Scope, table: Table) -> Scope:
    row = row_type(table, scope)
    return with_locals(scope, {name: Local(next(scope.row_slots), row) for name in ("old", "new")})


def compile_when(
    condition: nodes.Expression, table: Table, session: Session, dialect: Dialect
) -> Callable[[RowChange], bool]:
    scope = _with_rows(body_scope(session, table, dialect, {}), table)
    test = compile_condition(condition, scope).evaluate

    def holds(change: RowChange) -> bool:
        frame = Frame(session)
        set_locals(frame, scope, {"old": change.old, "new": change.new})
        with failing_one_statement():
            return bool(test(frame))

    return holds


class _CompiledTrigger:
    """One trigger, compiled for a session and for its table as that is now."""

    def __init__(self, trigger: PostgresTrigger, table: Table, session: Session) -> None:
        self.trigger = trigger
        self.definition = node = trigger.definition
        self._session = session
        self._table = table
        self._function_key = trigger.function_key
        self._watched = {table.shape.position(name, node) for name in node.columns}
        self._when = compile_when(node.when, table, session, trigger.dialect) if node.when else None
        self._runnable: Runnable | None = None
        self._constraint = deferral.Deferrable(trigger.name, table.object_id, node.is_deferred)
        table_name = table.name if table.is_postgres else folded(node.table)
        self._values = {
            "tg_name": trigger.name,
            "tg_when": node.timing,
            "tg_level": trigger.level,
            "tg_table_name": table_name,
            "tg_relname": table_name,
            "tg_table_schema": postgres_schema(table),
            "tg_relid": table.object_id,
            "tg_nargs": len(node.arguments),
            "tg_argv": FromZero(node.arguments),
        }

    def watches(self, event: str, columns: Collection[int]) -> bool:
        if event == "UPDATE" and self._watched:
            return not self._watched.isdisjoint(columns)
        return event in self.definition.events

    def is_due(self, change: RowChange) -> bool:
        return self._when is None or self._when(change)

    def call(self, event: str, change: RowChange, changes: Sequence[RowChange]) -> Values | None:
        """`changes` are all of the statement's, for the transition tables."""
        if self._runnable is None:
            with failing_one_statement():
                self._runnable = self._compile()
        frame = self._runnable.new_frame()
        given = self._values | {"tg_op": event, "old": change.old, "new": change.new}
        if not self.definition.arguments and self._runnable.body.scope.is_postgres:
            given["tg_argv"] = None
        set_locals(frame, self._runnable.body.scope, given)
        if name := self.definition.old_table:
            frame.tables[name.lower()] = holding(name, [each.old for each in changes])
        if name := self.definition.new_table:
            frame.tables[name.lower()] = holding(name, [each.new for each in changes])
        returned: Values | None = self._runnable.run(frame)
        return returned

    def call_after_row(self, event: str, change: RowChange, changes: Sequence[RowChange]) -> None:
        def call() -> None:
            self.call(event, change, changes)

        if self.definition.is_deferrable:
            deferral.deferred_of(self._session).run_or_defer(self._constraint, call)
        else:
            call()

    def _compile(self) -> Runnable:
        function = self._table.database.objects.get(self._session.transaction, self._function_key)
        if not isinstance(function, PostgresFunction):
            message = f'the function of trigger "{self.definition.name}" has been dropped'
            raise SqlError(4121, message, sqlstate="42883")
        scope = body_scope(self._session, function, function.dialect, TRIGGER_VARIABLES)
        definition = self._table.shape.definition
        if (types := scope.rules.types) is not None:
            written = {
                "tg_argv": nodes.TypeName(definition.span, "text", is_array=True),
                "tg_relid": nodes.TypeName(definition.span, "oid"),
            }
            own = {name: types.named(each) for name, each in written.items()}
            scope = body_scope(self._session, function, POSTGRES, TRIGGER_VARIABLES | own)
        scope = _with_rows(scope, self._table)
        stored = (
            replace(each, computed=None) if each.type else each for each in definition.columns
        )
        columns = replace(definition, columns=tuple(stored), constraints=())
        names = filter(None, [self.definition.old_table, self.definition.new_table])
        scope.transition_tables = {name.lower(): columns for name in names}
        return compile_runnable(function.block, scope, scope.locals["new"].type)


class TableTriggers:
    """All of a table's PostgreSQL triggers, for the moments at which a statement fires them."""

    def __init__(self, triggers: Sequence[PostgresTrigger], table: Table, session: Session) -> None:
        in_order = sorted(triggers, key=lambda trigger: trigger.name)
        self._all = [_CompiledTrigger(trigger, table, session) for trigger in in_order]
        self._session = session
        self._before_rows = self._of_kind("BEFORE", for_each_row=True)
        self._after_rows = self._of_kind("AFTER", for_each_row=True)
        self.has_before_row = bool(self._before_rows)

    def _of_kind(self, timing: str, *, for_each_row: bool) -> list[_CompiledTrigger]:
        return [
            each
            for each in self._all
            if (each.definition.timing, each.definition.for_each_row) == (timing, for_each_row)
        ]

    def before_statement(self, events: Events) -> None:
        for event, columns in events.items():
            self._for_statement("BEFORE", event, columns, ())

    def before_row(self, change: RowChange, events: Events) -> RowChange | None:
        """The change as the triggers leave it, or None if one of them skips the row."""
        event = change.event
        for each in self._before_rows:
            if each.watches(event, events[event]) and each.is_due(change):
                returned = each.call(event, change, ())
                if returned is None:
                    return None
                if event != "DELETE":
                    change = change._replace(new=returned)
        return change

    def after(self, changes: Sequence[RowChange], events: Events) -> None:
        if not changes and "TRUNCATE" not in events:
            self._after_no_rows(events)
            return
        by_event = {event: [each for each in changes if each.event == event] for event in events}
        for change in changes:
            event = change.event
            for each in self._after_rows:
                if each.watches(event, events[event]) and each.is_due(change):
                    each.call_after_row(event, change, by_event[event])
        for event in reversed(list(events)):
            self._for_statement("AFTER", event, events[event], by_event[event])

    def _after_no_rows(self, events: Events) -> None:
        for event, columns in reversed(list(events.items())):
            for each in (each for each in self._all if each.watches(event, columns)):
                if each.definition.for_each_row:
                    self._session.engine.events.emit(TriggerPassedOver(each.trigger, False))
                elif each.definition.timing == "AFTER" and each.is_due(_NO_ROW):
                    with firing_for_no_rows(each.trigger, self._session):
                        each.call(event, _NO_ROW, ())

    def _for_statement(
        self, timing: str, event: str, columns: Collection[int], changes: Sequence[RowChange]
    ) -> None:
        for each in self._of_kind(timing, for_each_row=False):
            if each.watches(event, columns) and each.is_due(_NO_ROW):
                each.call(event, _NO_ROW, changes)
