"""Databases and schemas, USE, and the one DROP statement that serves every kind of object."""

from dialogsql.engine.databases import SYSTEM_DATABASES, Database, Schema
from dialogsql.engine.errors import Aborts, SqlError, SqlWarning, unsupported
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.engine.transactions import OnCommit
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.access import check_access
from dialogsql.interpreter.catalog.dependencies import refuse_if_bound
from dialogsql.interpreter.catalog.names import checked_length, find_object
from dialogsql.interpreter.runtime.departures import reject_as_tsql
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import DROPPERS, command, drops
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope

_LAST_BUILT_IN_SCHEMA = 4


@command(nodes.Drop, lambda node, session: f"DROP {node.kind}")
def drop(node: nodes.Drop, scope: Scope, frame: Frame) -> None:
    dropper = DROPPERS.find("DDL TRIGGER" if node.scope and node.kind == "TRIGGER" else node.kind)
    if dropper is None:
        raise unsupported(f"DROP {node.kind}")
    for name in node.names:
        if node.kind in ("TABLE", "VIEW", "FUNCTION"):
            refuse_if_bound(find_object(name, scope), "drop", scope)
        dropper(name, node, scope)


def find_database(name: nodes.Name, scope: Scope, number: int, aborts: Aborts) -> Database:
    databases = scope.session.engine.databases
    database = databases.get(scope.transaction, name.name)
    if database is None:
        hint = did_you_mean(name.name, (each.name for each in databases.all(scope.transaction)))
        message = f'database "{name}" does not exist'
        raise at(name.span, SqlError(number, message, sqlstate="3D000", hint=hint, aborts=aborts))
    return database


@command(nodes.Use)
def use(node: nodes.Use, scope: Scope, frame: Frame) -> None:
    if scope.routine is not None:
        raise compile_error(node, 154, f"USE is not allowed in a {scope.routine.noun}", "42601")
    database = find_database(node.database, scope, 911, Aborts.SCOPE)
    check_access(database, node.database, scope)
    scope.session.use(database)


@drops("DATABASE")
def drop_database(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    session, engine = scope.session, scope.session.engine
    if engine.databases.lock(scope.transaction, name.name) is None and node.if_exists:
        return
    database = find_database(name, scope, 3701, Aborts.STATEMENT)
    refuse_in_transaction("DROP DATABASE", 574, scope)
    if database.name in SYSTEM_DATABASES:
        raise SqlError(3708, f'cannot drop system database "{database.name}"', sqlstate="42501")
    users = [each for each in session.server.sessions.values() if each.database is database]
    for user in users:
        if not user.client.is_background:
            hint = "USE master there first."
            message = f'database "{database.name}" is in use by {user.client}'
            raise SqlError(3702, message, sqlstate="55006", hint=hint)
    engine.broker.administration.drop_database(scope.transaction, database)
    for reader in users:
        scope.transaction.changes.append(OnCommit(reader.cancel))


@command(nodes.CreateSchema)
def create_schema(node: nodes.CreateSchema, scope: Scope, frame: Frame) -> None:
    schemas = scope.database.schemas
    name = checked_length(node.name)
    if node.if_not_exists and schemas.lock(scope.transaction, name) is not None:
        notice = SqlWarning(f'schema "{name}" already exists, skipping', "42P06", level="NOTICE")
        scope.session.warn(notice)
        return
    schemas.create(scope.transaction, name, Schema(name, next(schemas.ids)))


@drops("SCHEMA")
def drop_schema(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    database, transaction = scope.database, scope.transaction
    schema = database.schemas.lock(transaction, name.name)
    if schema is None and node.if_exists:
        return
    if schema is None:
        raise SqlError(15151, f'schema "{name}" does not exist', sqlstate="3F000")
    if schema.schema_id <= _LAST_BUILT_IN_SCHEMA:
        raise SqlError(15150, f'cannot drop built-in schema "{name}"', sqlstate="42501")
    for member in database.objects.all(transaction) + database.types.all(transaction):
        if member.schema == schema.name:
            message = f'cannot drop schema "{name}": it holds {member.noun} "{member.name}"'
            raise SqlError(3729, message, sqlstate="2BP01")
    database.schemas.put(transaction, name.name, None)


def refuse_in_transaction(statement: str, number: int, scope: Scope) -> None:
    if scope.session.control.depth:
        error = SqlError(number, f"{statement} cannot run inside a transaction", sqlstate="25001")
        reject_as_tsql(error, scope.dialect, scope.session)
