"""PostgreSQL's triggers, each of which calls a function.

Triggers of one kind fire in the order of their names. BEFORE ROW triggers see each row just before
it is written, and may change or skip it. AFTER ROW triggers wait until all rows are written, and
then go row by row. Statement triggers come first and last, even if no row changes.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from dialogsql.engine.errors import SqlError
from dialogsql.engine.tables import Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_condition
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.functions.postgres import postgres_schema
from dialogsql.interpreter.names import folded
from dialogsql.interpreter.plpgsql.running import Runnable, compile_runnable, failing_one_statement
from dialogsql.interpreter.plpgsql.variables import TEXT_ARRAY, body_scope, key_of, row_type
from dialogsql.interpreter.queries.objects import PostgresFunction
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.tables.catalog import Table
from dialogsql.interpreter.tables.triggers import Events, PostgresTrigger, RowChange, holding
from dialogsql.interpreter.values.compiled import Evaluate
from dialogsql.interpreter.values.types import INT, TEXT

TRIGGER_VARIABLES = {
    **dict.fromkeys(["tg_name", "tg_when", "tg_level", "tg_op"], TEXT),
    **dict.fromkeys(["tg_table_name", "tg_relname", "tg_table_schema"], TEXT),
    "tg_relid": INT,
    "tg_nargs": INT,
    "tg_argv": TEXT_ARRAY,
}
_OLD, _NEW, _OPERATION = key_of("old"), key_of("new"), key_of("tg_op")
_NO_ROW = RowChange(None, None, None)


def compile_when(condition: nodes.Expression, table: Table, session: Session) -> Evaluate:
    scope = body_scope(session, table)
    scope.variables = dict.fromkeys([_OLD, _NEW], row_type(table))
    return compile_condition(condition, scope).evaluate


class _Bound:
    """One trigger, compiled for a session and for its table as that is now."""

    def __init__(self, trigger: PostgresTrigger, table: Table, session: Session) -> None:
        self.definition = node = trigger.definition
        self._session = session
        self._table = table
        self._function_key = trigger.function_key
        self._watched = {table.shape.position(name, node) for name in node.columns}
        self._when = compile_when(node.when, table, session) if node.when else None
        self._runnable: Runnable | None = None
        values = {
            "tg_name": trigger.name,
            "tg_when": node.timing,
            "tg_level": trigger.level,
            "tg_table_name": folded(node.table),
            "tg_relname": folded(node.table),
            "tg_table_schema": postgres_schema(table),
            "tg_relid": table.object_id,
            "tg_nargs": len(node.arguments),
            "tg_argv": node.arguments,
        }
        self._values = {key_of(name): value for name, value in values.items()}

    def watches(self, event: str, columns: Collection[int]) -> bool:
        if event == "UPDATE" and self._watched:
            return not self._watched.isdisjoint(columns)
        return event in self.definition.events

    def is_due(self, change: RowChange) -> bool:
        if self._when is None:
            return True
        frame = Frame(self._session)
        frame.values = {_OLD: change.old, _NEW: change.new}
        with failing_one_statement():
            return bool(self._when(frame))

    def call(self, event: str, change: RowChange, changes: Sequence[RowChange]) -> Values | None:
        """`changes` are all of the statement's, for the transition tables."""
        if self._runnable is None:
            with failing_one_statement():
                self._runnable = self._compile()
        frame = self._runnable.new_frame()
        frame.values |= self._values | {_OPERATION: event, _OLD: change.old, _NEW: change.new}
        if name := self.definition.old_table:
            frame.tables[key_of(name)] = holding(name, [each.old for each in changes])
        if name := self.definition.new_table:
            frame.tables[key_of(name)] = holding(name, [each.new for each in changes])
        returned: Values | None = self._runnable.run(frame)
        return returned

    def _compile(self) -> Runnable:
        function = self._table.database.objects.get(self._session.transaction, self._function_key)
        if not isinstance(function, PostgresFunction):
            message = f'the function of trigger "{self.definition.name}" has been dropped'
            raise SqlError(4121, message, sqlstate="42883")
        scope = body_scope(self._session, function)
        row = row_type(self._table)
        scope.variables = {key_of(name): each for name, each in TRIGGER_VARIABLES.items()}
        scope.variables |= {_OLD: row, _NEW: row}
        columns = replace(self._table.shape.definition, constraints=())
        for name in filter(None, [self.definition.old_table, self.definition.new_table]):
            scope.table_variables[key_of(name)] = columns
        return compile_runnable(function.block, scope, row)


class TableTriggers:
    """All of a table's PostgreSQL triggers, for the moments at which a statement fires them."""

    def __init__(self, triggers: Sequence[PostgresTrigger], table: Table, session: Session) -> None:
        in_order = sorted(triggers, key=lambda trigger: trigger.name)
        self._all = [_Bound(trigger, table, session) for trigger in in_order]
        self._before_rows = self._of_kind("BEFORE", for_each_row=True)
        self._after_rows = self._of_kind("AFTER", for_each_row=True)
        self.has_before_row = bool(self._before_rows)

    def _of_kind(self, timing: str, *, for_each_row: bool) -> list[_Bound]:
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
        by_event = {event: [each for each in changes if each.event == event] for event in events}
        for change in changes:
            event = change.event
            for each in self._after_rows:
                if each.watches(event, events[event]) and each.is_due(change):
                    each.call(event, change, by_event[event])
        for event in reversed(list(events)):
            self._for_statement("AFTER", event, events[event], by_event[event])

    def _for_statement(
        self, timing: str, event: str, columns: Collection[int], changes: Sequence[RowChange]
    ) -> None:
        for each in self._of_kind(timing, for_each_row=False):
            if each.watches(event, columns) and each.is_due(_NO_ROW):
                each.call(event, _NO_ROW, changes)
