"""CREATE, DROP and TRUNCATE TABLE, table variables, and indexes."""

from dataclasses import replace

from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Action, command, drops, statement
from dialogsql.interpreter.names import find_object, object_to_drop
from dialogsql.interpreter.places import at
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables import altering, creation
from dialogsql.interpreter.tables.altering import Alteration, locked_table
from dialogsql.interpreter.tables.catalog import Table
from dialogsql.interpreter.tables.foreign_keys import links_from
from dialogsql.interpreter.tables.shapes import bad_definition, default_name
from dialogsql.interpreter.tables.variables import check_variable_definition
from dialogsql.interpreter.tables.writing import retrying, table_writer


def skip_existing(what: str, scope: Scope) -> None:
    scope.session.warn(SqlWarning(f"{what} already exists, skipping", "42P07", level="NOTICE"))


@command(nodes.CreateTable, "CREATE TABLE")
def create_table(node: nodes.CreateTable, scope: Scope, frame: Frame) -> None:
    if node.if_not_exists and find_object(node.name, scope) is not None:
        skip_existing(f'table "{node.name}"', scope)
        return
    retrying(frame, lambda: creation.create_table(node.name, node.definition, scope))


@statement(nodes.DeclareTable)
def declare_table(node: nodes.DeclareTable, scope: Scope) -> Action:
    """The variable exists already: see `declarations`. This only shows mistakes early."""
    check_variable_definition(node.variable.name, node.definition, scope)
    return lambda frame: None


@drops("TABLE")
def drop_table(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    table = object_to_drop(name, scope, Table, if_exists=node.if_exists)
    if table is None:
        return
    table.storage.store.exclude_writers(scope.transaction)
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
                raise _referenced(4712, "truncated", table, child)
            if child not in tables:
                tables.append(locked_table(_name_of(child, node), scope, 4701))
    watched = list(filter(None, (table_writer(each, scope.session).postgres for each in tables)))
    for triggers in watched:
        triggers.before_statement({"TRUNCATE": ()})
    for table in tables:
        altering.truncate(table, scope, restarts=node.restarts or not table.shape.is_postgres)
    for triggers in watched:
        triggers.after((), {"TRUNCATE": ()})


def _name_of(table: Table, node: nodes.Node) -> nodes.Name:
    return nodes.Name(node.span, (table.database.name, table.schema, table.name))


def _referenced(number: int, verb: str, table: Table, child: Table) -> SqlError:
    message = f'table "{table.name}" cannot be {verb}: table "{child.name}" has a foreign key to it'
    return SqlError(number, message, sqlstate="2BP01", hint="Drop that constraint first.")


@command(nodes.CreateIndex, "CREATE INDEX")
def create_index(node: nodes.CreateIndex, scope: Scope, frame: Frame) -> None:
    table = locked_table(node.table, scope, 1088)
    name = node.name or default_name(table.name, node)
    if any(key.name.lower() == name.lower() for key in table.shape.keys):
        if node.if_not_exists:
            skip_existing(f'index "{name}"', scope)
            return
        message = f'table "{table.name}" already has an index "{name}"'
        raise bad_definition(node, 1913, message, "42P07")
    alteration = Alteration(table, scope)
    alteration.indexes.append(replace(node, name=name))
    alteration.apply()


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
