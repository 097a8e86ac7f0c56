"""CREATE, DROP and TRUNCATE TABLE, table variables, and indexes."""

from dataclasses import replace

from dialogsql.engine.errors import SqlError, SqlWarning, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.foreign_keys import links_from, links_to
from dialogsql.interpreter.catalog.names import find_object, object_to_drop
from dialogsql.interpreter.catalog.shapes import default_name
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import triggers_of
from dialogsql.interpreter.compiler.stored.table_variables import check_variable_definition
from dialogsql.interpreter.dml.writing import table_writer
from dialogsql.interpreter.runtime.events import TriggerPassedOver
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, command, drops, statement
from dialogsql.interpreter.runtime.places import at, bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common import alteration as altering
from dialogsql.interpreter.statements.common import creation
from dialogsql.interpreter.statements.common.alteration import Alteration, locked_table
from dialogsql.interpreter.statements.common.storage_settings import (
    check_index_settings,
    note_table_settings,
)


def skip_existing(what: str, scope: Scope, sqlstate: str = "42P07") -> None:
    scope.session.warn(SqlWarning(f"{what} already exists, skipping", sqlstate, level="NOTICE"))


@command(nodes.CreateTable)
def create_table(node: nodes.CreateTable, scope: Scope, frame: Frame) -> None:
    if node.if_not_exists and find_object(node.name, scope) is not None:
        skip_existing(f'table "{node.name}"', scope)
        return
    note_table_settings(node.settings, scope.session)
    creation.create_table(node.name, node.definition, scope)


@statement(nodes.DeclareTable)
def declare_table(node: nodes.DeclareTable, scope: Scope) -> Action:
    """The variable exists already: see `declarations`. This only shows mistakes early."""
    check_variable_definition(node.variable.name, node.definition, scope)
    return lambda frame: None


@drops("TABLE")
def drop_table(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if isinstance(found := find_object(name, scope, follow_synonym=False), Table):
        altering.lock_for_ddl(found, scope)
    table = object_to_drop(name, scope, Table, if_exists=node.if_exists)
    if table is None:
        return
    dropped_too = [find_object(each, scope) for each in node.names]
    for child in creation.children_of(table, scope):
        if child in dropped_too:
            continue
        if not node.cascades:
            raise _referenced(3726, "dropped", table, child)
        _drop_references(locked_table(_name_of(child, node), scope, 3701), table, scope)
    creation.drop_table(table, scope)


def _drop_references(child: Table, parent: Table, scope: Scope) -> None:
    alteration = Alteration(child, scope)
    for link in links_from(child, scope.transaction):
        if link.parent.table.key == parent.key:
            creation.release_name(link.constraint, child, scope)
            alteration.constraints.remove(link.constraint)
    alteration.apply()


@command(nodes.Truncate, "TRUNCATE TABLE")
def truncate(node: nodes.Truncate, scope: Scope, frame: Frame) -> None:
    tables = list(dict.fromkeys(locked_table(name, scope, 4701) for name in node.tables))
    for table in tables:  # which grows as it cascades
        for child in creation.children_of(table, scope):
            if child not in tables and not node.cascades:
                error = _referenced(4712, "truncated", table, child)
                error.sqlstate = "0A000" if scope.is_postgres else error.sqlstate
                raise error
            if child not in tables:
                tables.append(locked_table(_name_of(child, node), scope, 4701))
    watched = list(filter(None, (table_writer(each, scope.session).postgres for each in tables)))
    for triggers in watched:
        triggers.before_statement({"TRUNCATE": ()})
    for table in tables:
        _note_skipped_triggers(table, scope)
        altering.truncate(
            table, scope, restarts=node.restarts or table.shape.dialect.truncate_restarts_identity
        )
    for triggers in watched:
        triggers.after((), {"TRUNCATE": ()})


def _note_skipped_triggers(table: Table, scope: Scope) -> None:
    triggers = [each for each in triggers_of(table, scope.transaction) if each.is_enabled]
    is_heard = any("TRUNCATE" in each.events for each in triggers)
    if triggers and not is_heard and table.storage.store.count(scope.transaction):
        for trigger in (each for each in triggers if "DELETE" in each.events):
            scope.session.engine.events.emit(TriggerPassedOver(trigger, by_truncate=True))


def _name_of(table: Table, node: nodes.Node) -> nodes.Name:
    return nodes.Name(node.span, (table.database.name, table.schema, table.name))


def _referenced(number: int, verb: str, table: Table, child: Table) -> SqlError:
    message = f'table "{table.name}" cannot be {verb}: table "{child.name}" has a foreign key to it'
    return SqlError(number, message, sqlstate="2BP01", hint="Drop that constraint first.")


@command(nodes.CreateIndex)
def create_index(node: nodes.CreateIndex, scope: Scope, frame: Frame) -> None:
    table = locked_table(node.table, scope, 1088, lets_read=not node.clustered)
    name = node.name or default_name(table.name, node)
    check_index_settings(node.settings)
    alteration = Alteration(table, scope)
    if any((each.name, each.value) == ("DROP_EXISTING", "ON") for each in node.settings):
        _drop_existing(alteration, node, scope)
    elif any(key.name.lower() == name.lower() for key in table.shape.keys):
        if node.if_not_exists:
            skip_existing(f'index "{name}"', scope)
            return
        message = f'table "{table.name}" already has an index "{name}"'
        raise bad_definition(node, 1913, message, "42P07")
    keys = table.shape.keys
    is_taken = any(key.kind == "PRIMARY KEY" and key.is_clustered is None for key in keys)
    if node.clustered and is_taken and not any(key.is_clustered for key in keys):
        message = f'table "{table.name}" has a clustered index already, that of its primary key'
        scope.reject_as_tsql(node, 1902, message, "Declare the key NONCLUSTERED.")
    alteration.indexes.append(replace(node, name=name))
    alteration.apply()


def _drop_existing(alteration: Alteration, node: nodes.CreateIndex, scope: Scope) -> None:
    table, name = alteration.old, node.name.lower()
    key = next((each for each in table.shape.keys if each.name.lower() == name), None)
    if key is None:
        message = f'table "{table.name}" has no index "{node.name}" for DROP_EXISTING to replace'
        raise bad_definition(node, 7999, message, "42704")
    is_referenced = any(link.parent.key is key for link in links_to(table, scope.transaction))
    if key.kind != "INDEX" or is_referenced:
        raise at(node.span, unsupported("DROP_EXISTING of an index that a constraint needs"))
    alteration.indexes = [each for each in alteration.indexes if each.name != key.name]


@drops("INDEX")
def drop_index(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    table_name = _table_of_index(name, node, scope)
    is_there = table_name is not None and find_object(table_name, scope) is not None
    table = locked_table(table_name, scope, 3701) if table_name and is_there else None
    keys = [] if table is None else table.shape.keys
    key = next((each for each in keys if each.name.lower() == name.name.lower()), None)
    if table is None or key is None:
        if node.if_exists:
            return
        error = SqlError(3701, f'index "{name}" does not exist', sqlstate="42704", severity=11)
        raise at(name.span, error)
    if key.kind != "INDEX":
        message = f'"{key.name}" is a constraint: use ALTER TABLE ... DROP CONSTRAINT'
        raise bad_definition(name, 3723, message, "2BP01")
    altering.refuse_referenced_key(table, key.name, scope, 3723)
    alteration = Alteration(table, scope)
    alteration.indexes = [each for each in alteration.indexes if each.name != key.name]
    alteration.apply()


def _table_of_index(name: nodes.Name, node: nodes.Drop, scope: Scope) -> nodes.Name | None:
    """From `index ON table`, the older `table.index`, or PostgreSQL's bare `index`."""
    if node.on is not None:
        return node.on
    prefix = replace(name, parts=name.parts[:-1])
    if prefix.parts and find_object(prefix, scope) is not None:
        return prefix
    for table in scope.database.objects.all(scope.transaction):
        if isinstance(table, Table) and any(
            key.name.lower() == name.name.lower() for key in table.shape.keys
        ):
            return replace(name, parts=(table.schema, table.name))
    return None
