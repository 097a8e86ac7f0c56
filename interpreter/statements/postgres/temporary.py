"""Temporary tables. As in PostgreSQL, they are ordinary ones in a schema of the session's own."""

from functools import partial

from dialogsql.engine.databases import Database, Schema
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import temporary_schema
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common import creation


def prepare_schema(name: nodes.Name, scope: Scope) -> None:
    """Comes before making anything that is called pg_temp.name."""
    database, session = scope.database, scope.session
    own = temporary_schema(session)
    if name.schema == "pg_temp" and database.schemas.get(scope.transaction, own) is None:
        database.schemas.create(scope.transaction, own, Schema(own, next(database.schemas.ids)))
        session.owned.on_close.append(partial(_drop_schema, database, scope))


def _drop_schema(database: Database, scope: Scope) -> None:
    creation.drop_temporary_objects(database, scope)
    database.schemas.put(scope.transaction, temporary_schema(scope.session), None)
    scope.transaction.commit()


def drop_at_commit(table: Table, scope: Scope) -> None:
    def drop() -> None:
        current = table.database.objects.get(scope.transaction, table.key)
        if isinstance(current, Table) and current.object_id == table.object_id:
            creation.drop_table(current, scope)

    scope.transaction.before_commit.append(drop)
