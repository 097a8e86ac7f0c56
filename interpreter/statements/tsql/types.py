"""Other names for things: CREATE and DROP of types and synonyms."""

from collections.abc import Iterator

from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import (
    Synonym,
    add_object,
    home_of,
    object_to_drop,
    remove_object,
)
from dialogsql.interpreter.catalog.routines import Routine
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.user_types import AliasType, TableType, find_user_type, sql_type
from dialogsql.interpreter.compiler.stored.table_variables import check_variable_definition
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops
from dialogsql.interpreter.runtime.places import at, bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.type_names import TYPE_NAMES


@command(nodes.CreateAliasType, "CREATE TYPE")
def create_alias_type(node: nodes.CreateAliasType, scope: Scope, frame: Frame) -> None:
    alias = AliasType(*home_of(node.name, scope))
    alias.base = sql_type(node.base, scope)
    alias.nullable = node.nullable
    _add_type(alias, node.name, scope)


@command(nodes.CreateTableType, "CREATE TYPE")
def create_table_type(node: nodes.CreateTableType, scope: Scope, frame: Frame) -> None:
    check_variable_definition(node.name.name, node.definition, scope)
    table_type = TableType(*home_of(node.name, scope))
    table_type.definition = node.definition
    _add_type(table_type, node.name, scope)


def _add_type(created: SchemaObject, name: nodes.Name, scope: Scope) -> None:
    types = created.database.types
    if types.lock(scope.transaction, created.key) or created.name.lower() in TYPE_NAMES:
        raise bad_definition(name, 219, f'type "{name}" already exists', "42710")
    types.put(scope.transaction, created.key, created)


@drops("TYPE")
def drop_type(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    types = scope.database.types
    dropped = types.lock(scope.transaction, qualified(name.schema or scope.schema, name.name))
    if dropped is None:
        if node.if_exists:
            return
        error = SqlError(218, f'type "{name}" does not exist', sqlstate="42704", severity=11)
        raise at(name.span, error)
    for user in (*scope.database.objects.all(scope.transaction), *types.all(scope.transaction)):
        if any(find_user_type(each, scope) is dropped for each in _types_needed_by(user)):
            message = f'type "{name}" cannot be dropped: {user.noun} "{user.name}" uses it'
            raise bad_definition(name, 3732, message, "2BP01")
    types.put(scope.transaction, dropped.key, None)


def _types_needed_by(user: SchemaObject) -> Iterator[nodes.TypeName]:
    parts: list[nodes.Node] = []
    if isinstance(user, Table):
        parts = [user.shape.definition]
    elif isinstance(user, TableType):
        parts = [user.definition]
    elif isinstance(user, Routine):
        parts = list(user.parameters)
    for part in parts:
        yield from (each for each in nodes.walk(part) if isinstance(each, nodes.TypeName))


@command(nodes.CreateSynonym)
def create_synonym(node: nodes.CreateSynonym, scope: Scope, frame: Frame) -> None:
    synonym = Synonym(*home_of(node.name, scope))
    synonym.target = node.target
    add_object(synonym, scope)


@drops("SYNONYM")
def drop_synonym(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if synonym := object_to_drop(name, scope, Synonym, if_exists=node.if_exists):
        remove_object(synonym, scope)
