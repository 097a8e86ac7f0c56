"""Databases and schemas, USE, and the one DROP statement that serves every kind of object."""

from dialogsql.engine.databases import SYSTEM_DATABASES, Database, DatabaseOptions, Schema
from dialogsql.engine.errors import Aborts, SqlError, SqlWarning, unsupported
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.engine.transactions import OnCommit
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import command, dropper_for, drops
from dialogsql.interpreter.names import checked_length
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.scopes import Scope

_ENABLING = ("ENABLE_BROKER", "NEW_BROKER", "ERROR_BROKER_CONVERSATIONS")
_LAST_BUILT_IN_SCHEMA = 4


@command(nodes.Drop, lambda node, session: f"DROP {node.kind}")
def drop(node: nodes.Drop, scope: Scope, frame: Frame) -> None:
    dropper = dropper_for(node.kind)
    if dropper is None:
        raise unsupported(f"DROP {node.kind}")
    for name in node.names:
        dropper(name, node, scope)


def _find(name: nodes.Name, scope: Scope, number: int, aborts: Aborts) -> Database:
    databases = scope.session.engine.databases
    database = databases.get(scope.transaction, name.name)
    if database is None:
        hint = did_you_mean(name.name, (each.name for each in databases.all(scope.transaction)))
        message = f'database "{name}" does not exist'
        raise at(name.span, SqlError(number, message, sqlstate="3D000", hint=hint, aborts=aborts))
    return database


@command(nodes.Use, "USE")
def use(node: nodes.Use, scope: Scope, frame: Frame) -> None:
    if scope.routine is not None:
        raise compile_error(node, 154, f"USE is not allowed in a {scope.routine.noun}", "42601")
    scope.session.database = _find(node.database, scope, 911, Aborts.SCOPE)
    scope.session.engine.catalog_version.advance()


@command(nodes.CreateDatabase, "CREATE DATABASE")
def create_database(node: nodes.CreateDatabase, scope: Scope, frame: Frame) -> None:
    engine = scope.session.engine
    name = checked_length(node.name)
    if engine.databases.lock(scope.transaction, name) is not None:
        raise SqlError(1801, f'database "{name}" already exists', sqlstate="42P04")
    database = engine.new_database(name)
    engine.databases.put(scope.transaction, name, database)
    for option in node.options:
        _set_option(database, option, scope)


@command(nodes.AlterDatabase, "ALTER DATABASE")
def alter_database(node: nodes.AlterDatabase, scope: Scope, frame: Frame) -> None:
    database = _find(node.name, scope, 5011, Aborts.STATEMENT) if node.name else scope.database
    for option in node.options:
        _set_option(database, option, scope)


def _set_option(database: Database, option: nodes.DatabaseOption, scope: Scope) -> None:
    engine = scope.session.engine
    administration = engine.broker.administration

    def changed(old: DatabaseOptions) -> DatabaseOptions:
        if option.name == "TRUSTWORTHY":
            return old._replace(is_trustworthy=option.value == "ON")
        if option.name == "HONOR_BROKER_PRIORITY":
            return old._replace(honors_priority=option.value == "ON")
        broker_id = engine.guids.new() if option.name == "NEW_BROKER" else old.broker_id
        return old._replace(is_broker_enabled=option.name in _ENABLING, broker_id=broker_id)

    if option.name == "NEW_BROKER":
        administration.remove_all_dialogs(scope.transaction, database)
    elif option.name == "ERROR_BROKER_CONVERSATIONS":
        administration.fail_all_dialogs(scope.transaction, database)
    if option.name in (*_ENABLING, "DISABLE_BROKER", "TRUSTWORTHY", "HONOR_BROKER_PRIORITY"):
        administration.alter_database(scope.transaction, database, changed)


@drops("DATABASE")
def drop_database(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    session, engine = scope.session, scope.session.engine
    if engine.databases.lock(scope.transaction, name.name) is None and node.if_exists:
        return
    database = _find(name, scope, 3701, Aborts.STATEMENT)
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


@command(nodes.CreateSchema, "CREATE SCHEMA")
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
