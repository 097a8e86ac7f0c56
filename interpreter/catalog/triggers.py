"""Triggers, as the catalog keeps them."""

from dialogsql.engine.databases import Database
from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import folded
from dialogsql.interpreter.catalog.routines import Routine
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.session import Session

EVENT_DATA = "eventdata"  # where in a DDL trigger's frame its event is


class Trigger(Routine):
    type_code = "TR"
    type_description = "SQL_TRIGGER"
    noun = "trigger"

    table_key: str
    timing: str  # AFTER or INSTEAD OF; or PostgreSQL's BEFORE
    events: frozenset[str]
    is_enabled = True
    fires_in = "ORIGIN"  # or REPLICA, or ALWAYS: see session_replication_role

    def is_on_for(self, session: Session) -> bool:
        role = "REPLICA" if session.settings.is_replica else "ORIGIN"
        return self.is_enabled and self.fires_in in (role, "ALWAYS")

    def table(self, transaction: Transaction) -> Table:
        table = self.database.objects.get(transaction, self.table_key)
        if not isinstance(table, Table):
            message = f'the table of trigger "{self.name}" has been dropped'
            raise SqlError(208, message, sqlstate="42P01", aborts=Aborts.SCOPE)
        return table

    def is_called(self, name: nodes.Name) -> bool:
        return self.name.lower() == name.name.lower()

    def may_fire(self, session: Session) -> bool:
        """Inside another trigger, that depends on 'nested triggers' and RECURSIVE_TRIGGERS."""
        running = running_triggers(session)
        if not running:
            return True
        is_itself = running[-1].object_id == self.object_id
        if self.timing != "AFTER":
            return not is_itself
        if is_itself:
            return self.database.options.get(session.transaction).has_recursive_triggers
        nests = session.server.state.in_use.get("nested triggers", 1)
        return bool(nests) or all(each.timing != "AFTER" for each in running)


class PostgresTrigger(Trigger):
    """Calls a function. Its name is its own only on its table."""

    definition: nodes.CreatePostgresTrigger

    def __init__(self, node: nodes.CreatePostgresTrigger, table: Table, function_key: str) -> None:
        super().__init__(table.database, table.schema, folded(node.name))
        self.key = f"{qualified('', self.name)[1:]} on {table.key}"
        self.definition = node
        self.parent_id = table.object_id
        self.table_key = table.key
        self.timing = node.timing
        self.level = "ROW" if node.for_each_row else "STATEMENT"
        self.events = node.events
        self.function_key = function_key

    def is_called(self, name: nodes.Name) -> bool:
        return self.name == folded(name)


class DdlTrigger(Routine):
    """Runs after DDL in its database. Those of the whole server are kept in master."""

    type_code = "TR"
    type_description = "SQL_TRIGGER"
    noun = "trigger"
    definition: nodes.CreateDdlTrigger
    events: frozenset[str]  # with each group spelled out
    is_enabled = True


def running_triggers(session: Session) -> list[Trigger]:
    """Outermost first."""
    return [frame.routine for frame in session.calls if isinstance(frame.routine, Trigger)]


def triggers_of(table: Table, transaction: Transaction | None) -> list[Trigger]:
    """In the order they were created."""
    found = table.database.objects.having(transaction, _table_keys, table.key)
    return sorted(
        (each for each in found if isinstance(each, Trigger)), key=lambda each: each.object_id
    )


def _table_keys(found: SchemaObject) -> list[str]:
    return [found.table_key] if isinstance(found, Trigger) else []


def ddl_triggers(database: Database, scope: str, transaction: Transaction) -> list[DdlTrigger]:
    found = database.ddl_triggers.all(transaction)
    return [
        each for each in found if isinstance(each, DdlTrigger) and each.definition.scope == scope
    ]
