"""How long a temporary table lives.

A #table goes when the routine or EXEC (text) that made it ends, or else with its session. Until
then it hides a caller's table of the same name. A ##table goes with the session that made it.
"""

from dialogsql.engine.catalog import Namespace
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.interpreter.catalog.names import add_object, namespace_of
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.scopes import Scope


def objects_of(table: Table, scope: Scope) -> Namespace[SchemaObject]:
    return namespace_of(table.name, table.database, scope)


def add(table: Table, scope: Scope) -> None:
    session = scope.session
    objects = objects_of(table, scope)
    table.object_id = -table.object_id  # so that it is never taken for an ordinary table's
    key, object_id = table.key, table.object_id

    def remove() -> None:
        current = objects.get(scope.transaction, key)
        if isinstance(current, Table) and current.object_id == object_id:
            objects.put(scope.transaction, key, current.hidden)

    def remove_now() -> None:
        remove()
        scope.transaction.commit()

    def remove_at_exit() -> None:
        if session.control.autocommits:
            remove_now()
        else:
            remove()
            scope.transaction.after_end.append(remove_now)  # a rollback may bring it back

    if objects is not session.owned.temporary_objects:
        add_object(table, scope)
        session.owned.on_close.append(remove_now)
        return
    table.call_depth = len(session.calls)
    existing = objects.get(scope.transaction, key)
    if isinstance(existing, Table) and existing.call_depth < table.call_depth:
        table.hidden = existing
        objects.put(scope.transaction, key, None)
    add_object(table, scope)
    if session.calls:
        session.calls[-1].on_exit.append(remove_at_exit)
