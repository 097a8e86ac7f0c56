"""Making and dropping tables, and giving a table a new definition."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count

from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.engine.schema_objects import qualified
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import joined_name
from dialogsql.interpreter.catalog import temporary_tables as temporary
from dialogsql.interpreter.catalog.foreign_keys import referencing
from dialogsql.interpreter.catalog.names import add_object, home_of, remove_object, temporary_schema
from dialogsql.interpreter.catalog.shapes import Shape, default_name, name_parts_of
from dialogsql.interpreter.catalog.tables import (
    ConstraintName,
    Table,
    definition_scope,
    new_storage,
    owned_by,
)
from dialogsql.interpreter.compiler.stored.definitions import shape_of
from dialogsql.interpreter.compiler.stored.row_rules import RowRules
from dialogsql.interpreter.runtime.places import at, bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.references import resolved
from dialogsql.interpreter.statements.common.storage_settings import check_index_settings


def create_table(name: nodes.Name, definition: nodes.TableDefinition, scope: Scope) -> Table:
    table = new_table(name, scope)
    bare = replace(definition, constraints=(), indexes=())
    define(table, bare, scope, added=definition.constraints, indexes=definition.indexes)
    return table


def new_table(name: nodes.Name, scope: Scope) -> Table:
    """One that has its name, and is yet to be defined."""
    table = Table(*home_of(name, scope))
    if table.is_temporary:
        temporary.add(table, scope)
        return table
    if scope.is_postgres:
        table.search_path = scope.schemas_in_path()
    add_object(table, scope)
    return table


def define(
    table: Table,
    definition: nodes.TableDefinition,
    scope: Scope,
    *,
    added: Sequence[nodes.Constraint] = (),
    indexes: Sequence[nodes.CreateIndex] = (),
    disabled: frozenset[str] = frozenset(),
) -> list[nodes.Constraint]:
    """Give a new version of a table its shape and empty storage. Gives `added`, with names."""
    own_scope = definition_scope(table, scope.session)
    for constraint in added:
        if isinstance(constraint, nodes.KeyConstraint):
            check_index_settings(constraint.settings)
    taken = {(each.name or "").lower() for each in definition.constraints}
    named = [_named(each, table, taken, scope) for each in _allowed(added, table, scope)]

    def shape_with(constraints: Sequence[nodes.Constraint]) -> Shape:
        whole = replace(definition, constraints=(*definition.constraints, *constraints))
        return shape_of(table.name, whole, own_scope, indexes, disabled)

    # A foreign key may reference this very table, so the rest must be there first.
    table.shape = shape_with([each for each in named if not isinstance(each, nodes.ForeignKey)])
    if any(isinstance(each, nodes.ForeignKey) for each in named):
        named = [
            resolved(each, table, scope) if isinstance(each, nodes.ForeignKey) else each
            for each in named
        ]
        table.shape = shape_with(named)
        table.database.objects.reindex(table.key)
    RowRules(table.shape, own_scope)  # a mistake in a default or a check shows now
    table.storage = new_storage(table.shape)
    table.cached_writer = None
    return named


def _allowed(
    constraints: Sequence[nodes.Constraint], table: Table, scope: Scope
) -> Sequence[nodes.Constraint]:
    if not table.is_temporary:
        return constraints
    kept = [each for each in constraints if not isinstance(each, nodes.ForeignKey)]
    if len(kept) < len(constraints):
        scope.session.warn(SqlWarning("a temporary table has no foreign keys, so this is skipped"))
    return kept


def _named(
    constraint: nodes.Constraint, table: Table, taken: set[str], scope: Scope
) -> nodes.Constraint:
    """Name the constraint if need be, and take its name in the table's schema."""
    name = constraint.name
    if name is None:
        objects = table.database.objects
        name = next(
            each
            for each in _names_for(constraint, table)
            if each.lower() not in taken
            and objects.get(scope.transaction, qualified(table.schema, each)) is None
        )
    if name.lower() in taken:
        raise bad_definition(constraint, 2714, f'constraint "{name}" already exists', "42710")
    taken.add(name.lower())
    # In PostgreSQL only a key takes its name in the schema, since it is an index's name too.
    if isinstance(constraint, nodes.KeyConstraint) if table.is_postgres else not table.is_temporary:
        holder = ConstraintName(table.database, table.schema, name)
        holder.describe_as(constraint)
        holder.parent_id = table.object_id
        try:
            add_object(holder, scope)
        except SqlError as error:
            raise at(constraint.span, error) from None
    return replace(constraint, name=name)


def _names_for(constraint: nodes.Constraint, table: Table) -> Iterator[str]:
    *columns, ending = name_parts_of(constraint)
    for number in chain([""], count(1)):
        if table.is_postgres:
            yield joined_name([table.name, *columns], f"{ending}{number}")
        else:
            yield f"{default_name(table.name, constraint)}{number}"


def release_name(constraint: nodes.Constraint, table: Table, scope: Scope) -> None:
    key = qualified(table.schema, constraint.name or "")
    holder = table.database.objects.get(scope.transaction, key)
    if holder is not None and holder.parent_id == table.object_id:
        remove_object(holder, scope)


def children_of(table: Table, scope: Scope) -> list[Table]:
    """The other tables that have a foreign key to this one."""
    return [each for each in referencing(table, scope.transaction) if each is not table]


def drop_table(table: Table, scope: Scope) -> None:
    for part in owned_by(table, scope.transaction):
        remove_object(part, scope)
    table.storage.store.retire(scope.transaction)
    temporary.objects_of(table, scope).put(scope.transaction, table.key, table.hidden)


def drop_temporary_objects(database: Database, scope: Scope) -> None:
    """Those that the session has made in the `postgres` dialect."""
    own = temporary_schema(scope.session)
    for each in database.objects.all(scope.transaction):
        if each.schema == own and isinstance(each, Table):
            drop_table(each, scope)
        elif each.schema == own and not each.parent_id:
            remove_object(each, scope)
