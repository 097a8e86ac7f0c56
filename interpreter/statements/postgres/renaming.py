"""RENAME. Keys and triggers follow the new name. A view keeps its text, so it stands in the way."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.foreign_keys import referencing
from dialogsql.interpreter.catalog.names import add_object, object_by_id, remove_object
from dialogsql.interpreter.catalog.routines import View
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.tables import Table, owned_by
from dialogsql.interpreter.catalog.triggers import PostgresTrigger, triggers_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.alteration import Alteration
from dialogsql.interpreter.statements.postgres import dependencies

Part = TypeVar("Part")
Object = TypeVar("Object", bound=SchemaObject)


def constraint_named(name: str, table: Table) -> nodes.Constraint:
    for each in table.shape.definition.constraints:
        if each.name == name and not isinstance(each, nodes.DefaultConstraint):
            return each
    message = f'constraint "{name}" of relation "{table.name}" does not exist'
    raise SqlError(3728, message, sqlstate="42704")


def _under_name(old: Object, name: str, scope: Scope) -> Object:
    new = copy(old)
    new.name, new.key = name, qualified(old.schema, name)
    remove_object(old, scope)
    add_object(new, scope)
    return new


def _change_foreign_keys(
    children: list[Table],
    parent: Table,
    change: Callable[[nodes.ForeignKey], nodes.ForeignKey],
    scope: Scope,
) -> None:
    for child in children:
        latest = object_by_id(child.database.objects, child.object_id, scope.transaction)
        assert isinstance(latest, Table)
        latest.storage.store.exclude_writers(scope.transaction)
        alteration = Alteration(latest, scope)
        alteration.constraints = [
            change(each)
            if isinstance(each, nodes.ForeignKey)
            and each.table.parts == (parent.schema, parent.name)
            else each
            for each in alteration.constraints
        ]
        alteration.apply(is_verified=False)


def replace_trigger(
    old: PostgresTrigger, definition: nodes.CreatePostgresTrigger, table: Table, scope: Scope
) -> None:
    new = PostgresTrigger(definition, table, old.function_key)
    new.object_id, new.dialect = old.object_id, old.dialect
    new.is_enabled, new.fires_in = old.is_enabled, old.fires_in
    remove_object(old, scope)
    add_object(new, scope)


def rename_table(node: nodes.RenameTable, table: Table, scope: Scope, frame: Frame) -> None:
    if node.name is None:
        raise unsupported("ALTER TABLE ... SET SCHEMA")
    triggers = triggers_of(table, scope.transaction)
    for each in dependencies.dependents_of(table, scope):
        if not isinstance(each.owner, Table):
            raise unsupported(f"renaming a table that {each.description} names", "Drop that first.")
    if not all(isinstance(each, PostgresTrigger) for each in triggers):
        raise unsupported("renaming a table that has a T-SQL trigger")
    children = referencing(table, scope.transaction)
    renamed = _under_name(table, node.name, scope)
    for trigger in triggers:
        assert isinstance(trigger, PostgresTrigger)
        replace_trigger(trigger, trigger.definition, renamed, scope)
    name = nodes.Name(node.span, (table.schema, node.name))
    if all(each is not table for each in children):
        Alteration(renamed, scope).apply(is_verified=False)
    _change_foreign_keys(children, table, lambda key: replace(key, table=name), scope)


def rename_relation(old: SequenceObject | View, name: nodes.Name, scope: Scope) -> None:
    """The default of a serial column follows its sequence. Nothing else may name it."""
    owner = object_by_id(old.database.objects, old.parent_id, scope.transaction)
    if isinstance(old, SequenceObject) and isinstance(owner, Table):
        owner.storage.store.exclude_writers(scope.transaction)
        copied = copy(old)  # both names must exist while the default is changed
        copied.name, copied.key = name.name, qualified(old.schema, name.name)
        add_object(copied, scope)
        alteration = Alteration(owner, scope)
        alteration.constraints = [
            replace(each, value=nodes.NextValue(name.span, name))
            if isinstance(each, nodes.DefaultConstraint)
            and isinstance(each.value, nodes.NextValue)
            and each.value.sequence.name == old.name
            else each
            for each in alteration.constraints
        ]
        alteration.apply(is_verified=False)
        remove_object(copied, scope)
    for user in dependencies.dependents_of(old, scope):
        raise unsupported(
            f"renaming a {old.noun} that {user.description} names", "Drop that first."
        )
    _under_name(old, name.name, scope)


def _with_column_renamed(part: Part, old: str, new: str) -> Part:
    """A copy of any part of a definition."""

    def renamed(value: Any) -> Any:
        match value:
            case nodes.Column() if value.name == old:
                return replace(value, parts=(*value.parts[:-1], new))
            case nodes.Node():
                copied = type(value)(value.span, *map(renamed, nodes.field_values(value)))
                return _with_own_names(copied, old, new)
            case tuple():
                return tuple(map(renamed, value))
        return value

    result: Part = renamed(part)
    return result


def _with_own_names(node: nodes.Node, old: str, new: str) -> nodes.Node:
    match node:
        case nodes.ColumnDefinition() if node.name == old:
            return replace(node, name=new)
        case nodes.DefaultConstraint() if node.column == old:
            return replace(node, column=new)
        case (
            nodes.KeyConstraint()
            | nodes.ForeignKey()
            | nodes.CreateIndex()
            | nodes.CreatePostgresTrigger()
        ):
            return replace(
                node, columns=tuple(new if each == old else each for each in node.columns)
            )
    return node


def rename_column(node: nodes.RenameColumn, table: Table, scope: Scope, frame: Frame) -> None:
    old, new, position = node.old, node.new, table.shape.position(node.old, node)
    if table.shape.find(new) is not None:
        raise SqlError(
            2705, f'column "{new}" of relation "{table.name}" already exists', sqlstate="42701"
        )
    for user in dependencies.users_of_column(table, old, scope):
        if isinstance(user, View):
            raise unsupported(
                f"renaming a column that view {user.name} reads", "Drop the view first."
            )
        assert isinstance(user, PostgresTrigger)
        replace_trigger(user, _with_column_renamed(user.definition, old, new), table, scope)
    for each in owned_by(table, scope.transaction):
        if isinstance(each, SequenceObject) and each.column == old:
            _under_name(each, each.name, scope).column = new

    children = referencing(table, scope.transaction)
    alteration = Alteration(table, scope)
    alteration.columns = [_with_column_renamed(each, old, new) for each in alteration.columns]
    alteration.constraints = [
        _with_column_renamed(each, old, new) for each in alteration.constraints
    ]
    alteration.indexes = [_with_column_renamed(each, old, new) for each in alteration.indexes]
    alteration.values_for[new] = lambda row: row[position]
    alteration.apply(is_verified=False)

    def follow(key: nodes.ForeignKey) -> nodes.ForeignKey:
        return replace(
            key, referenced=tuple(new if each == old else each for each in key.referenced)
        )

    _change_foreign_keys(children, table, follow, scope)


def rename_constraint(
    node: nodes.RenameConstraint, table: Table, scope: Scope, frame: Frame
) -> None:
    constraint_named(node.old, table)
    rename_part(table, node.old, node.new, scope)


def rename_part(table: Table, old: str, new: str, scope: Scope) -> None:
    """A constraint or an index."""
    alteration = Alteration(table, scope)
    if any(each.name == new for each in alteration.constraints):
        raise SqlError(UNNUMBERED, f'constraint "{new}" already exists', sqlstate="42710")
    holder = table.database.objects.get(scope.transaction, qualified(table.schema, old))
    if holder is not None and holder.parent_id == table.object_id:
        _under_name(holder, new, scope)
    alteration.constraints = [
        replace(each, name=new) if each.name == old else each for each in alteration.constraints
    ]
    alteration.indexes = [
        replace(each, name=new) if each.name == old else each for each in alteration.indexes
    ]
    alteration.apply(is_verified=False)
