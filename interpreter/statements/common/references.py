"""Checks a new foreign key against the table that it references."""

from dataclasses import replace

from dialogsql.engine.errors import unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.foreign_keys import unique_keys
from dialogsql.interpreter.catalog.names import find_object, hint_for
from dialogsql.interpreter.catalog.shapes import Key, Shape
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.places import bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.types import Family


def resolved(constraint: nodes.ForeignKey, child: Table, scope: Scope) -> nodes.ForeignKey:
    """Check a new foreign key, and spell out its table and its columns in the key's order."""
    parent = _referenced_table(constraint, child, scope)
    key, referenced = _referenced_key(constraint, parent.shape)
    written = dict(zip(referenced, constraint.columns, strict=True))
    for position, name in written.items():
        ours = child.shape.columns[child.shape.position(name, constraint, 1769)]
        theirs = parent.shape.columns[position]
        is_alike = ours.type.family is theirs.type.family
        if (
            scope.is_postgres
            and ours.type.family is Family.INTEGER
            and theirs.type.family is Family.DECIMAL
        ):
            raise unsupported(f"a foreign key from {ours.type} to {theirs.type}")
        if not is_alike or ours.type.defined != theirs.type.defined:
            message = f'column "{name}" is {ours.type}, but "{theirs.name}" is {theirs.type}'
            raise bad_definition(constraint, 1778, message, "42804")
        if not ours.nullable and "SET NULL" in (constraint.on_delete, constraint.on_update):
            message = f'SET NULL cannot work, since column "{name}" does not allow NULL'
            raise bad_definition(constraint, 1761, message)
    return replace(
        constraint,
        table=nodes.Name(constraint.table.span, (parent.schema, parent.name)),
        columns=tuple(written[position] for position in key.columns),
        referenced=tuple(parent.shape.columns[position].name for position in key.columns),
    )


def _referenced_table(constraint: nodes.ForeignKey, child: Table, scope: Scope) -> Table:
    name = constraint.table
    if name.database is None:  # then it is in the child's database, not the current one
        name = replace(name, parts=(child.database.name, name.schema or "", name.name))
    parent = find_object(name, scope)
    if not isinstance(parent, Table):
        message = f'the foreign key references "{constraint.table}", which is not a table'
        error = bad_definition(constraint.table, 1767, message, "42P01")
        error.hint = hint_for(constraint.table, scope)
        raise error
    if parent.database is not child.database or parent.is_temporary:
        message = "a foreign key cannot reference a table in another database"
        raise bad_definition(constraint.table, 1763, message, "0A000")
    if parent.object_id == child.object_id:
        return child
    parent.storage.store.exclude_writers(scope.transaction)
    return parent


def _referenced_key(constraint: nodes.ForeignKey, parent: Shape) -> tuple[Key, tuple[int, ...]]:
    """The key, and the positions of its columns in the order that the constraint has them."""
    positions = tuple(parent.position(name, constraint, 1770) for name in constraint.referenced)
    for _, key in unique_keys(parent):
        if sorted(key.columns) == sorted(positions) if positions else key.kind == "PRIMARY KEY":
            if len(key.columns) != len(constraint.columns):
                message = "a foreign key must have as many columns as the key that it references"
                raise bad_definition(constraint, 8139, message, "42830")
            return key, positions or key.columns
    if not positions:
        message = f'table "{parent.name}" has no primary key to reference'
        raise bad_definition(
            constraint, 1773, message, "42704" if parent.dialect is POSTGRES else "42830"
        )
    message = f'table "{parent.name}" has no unique key on ({", ".join(constraint.referenced)})'
    raise bad_definition(constraint, 1776, message, "42830")
