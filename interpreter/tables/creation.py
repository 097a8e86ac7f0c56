"""Making and dropping tables, and giving a table a new definition."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.engine.schema_objects import qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.names import add_object, home_of, remove_object
from dialogsql.interpreter.output import Row
from dialogsql.interpreter.places import at
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables import temporary
from dialogsql.interpreter.tables.catalog import (
    ConstraintName,
    Table,
    definition_scope,
    new_storage,
)
from dialogsql.interpreter.tables.foreign_keys import references, resolved
from dialogsql.interpreter.tables.row_rules import RowRules
from dialogsql.interpreter.tables.shapes import ResolvedType, Shape, bad_definition, default_name
from dialogsql.interpreter.tables.triggers import triggers_of
from dialogsql.interpreter.values.types import INT, ROWVERSION, Family, SqlType, binary


def create_table(name: nodes.Name, definition: nodes.TableDefinition, scope: Scope) -> Table:
    table = Table(*home_of(name, scope))
    if table.is_temporary:
        temporary.add(table, scope)
    else:
        add_object(table, scope)
    define(table, replace(definition, constraints=()), scope, added=definition.constraints)
    return table


def select_into(
    name: nodes.Name,
    columns: Sequence[tuple[str, SqlType]],
    rows: Sequence[Row],
    scope: Scope,
    frame: Frame,
) -> int:
    definitions = []
    for column, column_type in columns:
        if column_type.family is Family.NULL or column_type == ROWVERSION:
            column_type = INT if column_type.family is Family.NULL else binary(8)
        written = ResolvedType(name.span, column_type.name, resolved=column_type)
        definitions.append(nodes.ColumnDefinition(name.span, column, written, nullable=True))
    table = create_table(name, nodes.TableDefinition(name.span, tuple(definitions), ()), scope)
    table.storage.store.load(tuple(row[: len(columns)]) for row in rows)
    return len(rows)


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
    taken = {(each.name or "").lower() for each in definition.constraints}
    named = [_named(each, table, taken, scope) for each in _allowed(added, table, scope)]

    def shape_with(constraints: Sequence[nodes.Constraint]) -> Shape:
        whole = replace(definition, constraints=(*definition.constraints, *constraints))
        return Shape(table.name, whole, own_scope, indexes, disabled)

    # A foreign key may reference this very table, so the rest must be there first.
    table.shape = shape_with([each for each in named if not isinstance(each, nodes.ForeignKey)])
    if any(isinstance(each, nodes.ForeignKey) for each in named):
        named = [
            resolved(each, table, scope) if isinstance(each, nodes.ForeignKey) else each
            for each in named
        ]
        table.shape = shape_with(named)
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
        stem = default_name(table.name, constraint)
        objects = table.database.objects
        name = next(
            each
            for each in chain([stem], (f"{stem}{number}" for number in count(1)))
            if each.lower() not in taken
            and objects.get(scope.transaction, qualified(table.schema, each)) is None
        )
    if name.lower() in taken:
        raise bad_definition(constraint, 2714, f'constraint "{name}" already exists', "42710")
    taken.add(name.lower())
    if not table.is_temporary:
        holder = ConstraintName(table.database, table.schema, name)
        holder.describe_as(constraint)
        holder.parent_id = table.object_id
        try:
            add_object(holder, scope)
        except SqlError as error:
            raise at(constraint.span, error) from None
    return replace(constraint, name=name)


def release_name(constraint: nodes.Constraint, table: Table, scope: Scope) -> None:
    if not table.is_temporary:
        key = qualified(table.schema, constraint.name or "")
        table.database.objects.put(scope.transaction, key, None)


def children_of(table: Table, scope: Scope) -> list[Table]:
    """The other tables that have a foreign key to this one."""
    return [
        each
        for each in table.database.objects.all(scope.transaction)
        if isinstance(each, Table) and each is not table and references(each, table)
    ]


def drop_table(table: Table, scope: Scope) -> None:
    for trigger in triggers_of(table, scope.transaction):
        remove_object(trigger, scope)
    for constraint in table.shape.definition.constraints:
        release_name(constraint, table, scope)
    table.storage.store.retire(scope.transaction)
    temporary.objects_of(table, scope).put(scope.transaction, table.key, table.hidden)
