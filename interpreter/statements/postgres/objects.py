"""DROP, ALTER and COMMENT for any kind of object, and schemas and extensions."""

from dataclasses import replace

from dialogsql.engine.databases import Label, Schema
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object, object_by_id
from dialogsql.interpreter.catalog.postgres_types import (
    find_defined_type,
    find_schema,
    is_missing,
)
from dialogsql.interpreter.catalog.routines import View, functions_named
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.tables import ConstraintName, IndexName, Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger, triggers_of
from dialogsql.interpreter.compiler.plpgsql.variables import declared_type
from dialogsql.interpreter.compiler.postgres.routines import is_input
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.places import located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.alteration import locked_table
from dialogsql.interpreter.statements.common.table_definitions import skip_existing
from dialogsql.interpreter.statements.postgres import dependencies, renaming
from dialogsql.interpreter.statements.postgres.alter_table import skip
from dialogsql.interpreter.statements.postgres.functions import have_same_types, input_types
from dialogsql.interpreter.statements.postgres.tables import NO_TABLE, require_no_transaction
from dialogsql.interpreter.values.postgres.types import failure

EXTENSIONS = ("plpgsql", "pgcrypto", "uuid-ossp")
_RELATIONS: dict[str, type[SchemaObject]] = {
    "TABLE": Table,
    "VIEW": View,
    "SEQUENCE": SequenceObject,
    "INDEX": ConstraintName,
}
# The schema itself is dbo, which cannot go. This label says that a script takes it to be gone.
_NO_PUBLIC = "DROPPED public"


def _find(kind: str, target: nodes.Signature, on: nodes.Name | None, scope: Scope) -> SchemaObject:
    name = target.name
    missing = f'{kind.lower()} "{name}" does not exist'
    if kind in _RELATIONS:
        if (found := find_object(name, scope)) is None:
            raise failure("42704" if kind == "INDEX" else "42P01", missing)
        if not isinstance(found, _RELATIONS[kind]):
            raise failure("42809", f'"{name}" is a {found.noun}, not a {kind.lower()}')
        return found
    if kind in ("TYPE", "DOMAIN"):
        if (defined := find_defined_type(name, scope)) is None:
            raise failure("42704", f'type "{name}" does not exist')
        if kind == "DOMAIN" and defined.base is None:
            raise failure("42809", f'"{name}" is not a domain')
        return defined
    if on is None:
        return _find_routine(kind, target, scope)
    for trigger in triggers_of(locked_table(on, scope, NO_TABLE), scope.transaction):
        if trigger.is_called(name):
            return trigger
    raise failure("42704", f'trigger "{name}" for table "{on.name}" does not exist')


def _find_routine(kind: str, target: nodes.Signature, scope: Scope) -> SchemaObject:
    found = functions_named(target.name, scope)
    if target.parameters is not None:
        types = [
            declared_type(each.type, scope)
            for each in target.parameters
            if each.type and is_input(each)
        ]
        found = [each for each in found if have_same_types(input_types(each, scope), types)]
    if not found:
        raise failure("42883", f"{kind.lower()} {target.span.text} does not exist")
    if len(found) > 1:
        hint = "Specify the argument list to select the function unambiguously."
        raise failure("42725", f'{kind.lower()} name "{target.name}" is not unique', hint)
    if kind != "ROUTINE" and found[0].definition.is_procedure != (kind == "PROCEDURE"):
        raise failure("42809", f"{target.span.text} is not a {kind.lower()}")
    return found[0]


def _find_if_there(
    node: nodes.DropObjects | nodes.AlterObject, target: nodes.Signature, scope: Scope
) -> SchemaObject | None:
    try:
        with located(target):
            return _find(node.kind, target, node.on, scope)
    except SqlError as error:
        if not (node.if_exists and is_missing(error)):
            raise
        skip(error.message, scope)
        return None


def _table_of(index: SchemaObject, scope: Scope, *, lets_read: bool) -> Table:
    table = object_by_id(index.database.objects, index.parent_id, scope.transaction)
    assert isinstance(table, Table)
    name = nodes.Name(table.shape.definition.span, (table.schema, table.name))
    return locked_table(name, scope, NO_TABLE, lets_read=lets_read)


@command(nodes.DropObjects, lambda node, session: f"DROP {node.kind}")
def drop_objects(node: nodes.DropObjects, scope: Scope, frame: Frame) -> None:
    if node.concurrently:
        require_no_transaction("DROP INDEX CONCURRENTLY", scope)
    if node.kind in ("SCHEMA", "EXTENSION"):
        for target in node.targets:
            (_drop_schema if node.kind == "SCHEMA" else _drop_extension)(
                target.name.name, node, scope
            )
        return
    dropped = [found for each in node.targets if (found := _find_if_there(node, each, scope))]
    for found in dropped:
        if node.kind != "INDEX":
            dependencies.drop(found, scope, cascades=node.cascades, along_with=dropped)
        elif isinstance(found, IndexName):
            table = _table_of(found, scope, lets_read=node.concurrently)
            index = next(each for each in table.shape.indexes if each.name == found.name)
            dependencies.drop_constraint(table, index, scope, cascades=node.cascades)
        else:
            message = f"cannot drop index {found.name} because a constraint requires it"
            raise failure("2BP01", message, "You can drop the constraint instead.")


@command(nodes.AlterObject, lambda node, session: f"ALTER {node.kind}")
def alter_object(node: nodes.AlterObject, scope: Scope, frame: Frame) -> None:
    if node.new_name is not None and node.kind not in ("INDEX", "TRIGGER", "SEQUENCE", "VIEW"):
        raise unsupported(f"ALTER {node.kind} ... RENAME")
    if node.kind == "SCHEMA":
        find_schema(node.target.name.name, scope)
    if node.kind in ("SCHEMA", "DATABASE", "EXTENSION"):
        return
    found = _find_if_there(node, node.target, scope)
    if isinstance(found, PostgresTrigger) and node.new_name:
        definition = replace(found.definition, name=nodes.Name(node.span, (node.new_name,), True))
        renaming.replace_trigger(found, definition, found.table(scope.transaction), scope)
    elif isinstance(found, SequenceObject | View) and node.new_name:
        renaming.rename_relation(found, nodes.Name(node.span, (found.schema, node.new_name)), scope)
    elif isinstance(found, ConstraintName) and node.new_name:
        table = _table_of(found, scope, lets_read=True)
        renaming.rename_part(table, found.name, node.new_name, scope)


@command(nodes.Comment)
def comment(node: nodes.Comment, scope: Scope, frame: Frame) -> None:
    """Some libraries keep their schema's version in a table's comment."""
    name, number = node.name, 0
    if node.kind == "COLUMN":
        name = replace(name, parts=name.parts[:-1] or name.parts)
    if (found := find_object(name, scope)) is None:
        raise failure("42P01", f'relation "{name}" does not exist')
    if node.kind == "COLUMN" and isinstance(found, Table):
        number = found.shape.position(node.name.name, node.name) + 1
    elif node.kind == "COLUMN":
        return
    label = None if not node.text else Label("COMMENT", node.text, 0)
    found.database.labels.put(scope.transaction, f"COMMENT {found.object_id} {number}", label)


@command(nodes.CreateNamespace, "CREATE SCHEMA")
def create_schema(node: nodes.CreateNamespace, scope: Scope, frame: Frame) -> None:
    database, name = scope.database, node.name.name
    if name.startswith("pg_"):
        raise failure("42939", f'unacceptable schema name "{name}"')
    if name == "public" and database.labels.lock(scope.transaction, _NO_PUBLIC):
        database.labels.put(scope.transaction, _NO_PUBLIC, None)
    elif name != "public" and database.schemas.lock(scope.transaction, name) is None:
        database.schemas.create(scope.transaction, name, Schema(name, next(database.schemas.ids)))
    elif node.if_not_exists:
        skip_existing(f'schema "{name}"', scope, "42P06")
    else:
        raise failure("42P06", f'schema "{name}" already exists')


def _drop_schema(name: str, node: nodes.DropObjects, scope: Scope) -> None:
    database, transaction = scope.database, scope.transaction
    if node.if_exists and name != "public" and database.schemas.lock(transaction, name) is None:
        skip(f'schema "{name}" does not exist', scope)
        return
    schema = find_schema(name, scope)
    members = [
        each
        for each in (*database.objects.all(transaction), *database.types.all(transaction))
        if each.schema == schema.name and not each.is_built_in and not each.parent_id
    ]
    if queue := next((each for each in members if each.noun == "queue"), None):
        raise failure(
            "2BP01",
            f'cannot drop schema {name}: it holds queue "{queue.name}"',
            "DROP QUEUE first.",
        )
    dependents = [dependencies.whole(each, scope) for each in members]
    dependencies.settle(f"schema {name}", dependents, scope, cascades=node.cascades)
    if schema.name == DEFAULT_SCHEMA:
        database.labels.put(transaction, _NO_PUBLIC, Label("DROPPED", name, 0))
    else:
        database.schemas.put(transaction, name, None)


@command(nodes.CreateExtension)
def create_extension(node: nodes.CreateExtension, scope: Scope, frame: Frame) -> None:
    if node.name not in EXTENSIONS:
        raise unsupported(
            f'the extension "{node.name}"', f"There are only {', '.join(EXTENSIONS)}."
        )
    labels, key = scope.database.labels, f"EXTENSION {node.name}"
    if node.name != "plpgsql" and labels.lock(scope.transaction, key) is None:
        labels.put(scope.transaction, key, Label("EXTENSION", node.name, next(labels.ids)))
    elif node.if_not_exists:
        skip_existing(f'extension "{node.name}"', scope, "42710")
    else:
        raise failure("42710", f'extension "{node.name}" already exists')


def _drop_extension(name: str, node: nodes.DropObjects, scope: Scope) -> None:
    labels, key = scope.database.labels, f"EXTENSION {name}"
    if labels.lock(scope.transaction, key) is not None:
        labels.put(scope.transaction, key, None)
    elif node.if_exists:
        skip(f'extension "{name}" does not exist', scope)
    else:
        raise failure("42704", f'extension "{name}" does not exist')
