"""Foreign keys, kept without shared locks.

Each side writes first, then waits out any other transaction that is changing the matching key on
the other side, and only then looks. So of a child's insert and its parent's delete, the later one
always sees how the earlier one ended.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dialogsql.engine.schema_objects import qualified
from dialogsql.engine.tables import Row, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.names import find_object, hint_for
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables.catalog import Table
from dialogsql.interpreter.tables.shapes import Key, Shape, bad_definition
from dialogsql.interpreter.tables.violations import missing_parent


class Side(NamedTuple):
    table: Table
    number: int  # of the key, and of its index

    @property
    def key(self) -> Key:
        return self.table.shape.keys[self.number]

    def key_values(self, row: Values) -> Values:
        return tuple(row[position] for position in self.key.columns)

    def settled_rows(self, transaction: Transaction, values: Values) -> list[tuple[Row, Values]]:
        """The rows with this key, once no other transaction can add one or take one away."""
        index = self.table.storage.store.indexes[self.number]
        key = self.key.of_values(values)
        index.outwait_doubt(transaction, key)
        return index.find(transaction, key)


class Link(NamedTuple):
    constraint: nodes.ForeignKey
    child: Side
    parent: Side

    @property
    def is_enforced(self) -> bool:
        return self.child.table.shape.is_enforced(self.constraint)

    def require_parent(self, transaction: Transaction, row: Values) -> None:
        values = self.child.key_values(row)
        if None in values:
            return
        self.parent.table.storage.store.claim(transaction)
        if not self.parent.settled_rows(transaction, values):
            raise missing_parent(
                self.child.table.shape, self.child.key, row, self.parent.table.name
            )


def links_from(child: Table, transaction: Transaction) -> Iterator[Link]:
    numbers = [place for place, key in enumerate(child.shape.keys) if key.kind == "FOREIGN KEY"]
    for constraint, number in zip(child.shape.foreign_keys, numbers, strict=True):
        parent = find_parent(child, constraint, transaction)
        key_number = unique_key_on(parent.shape, constraint.referenced)
        assert key_number is not None, "a referenced key cannot be dropped"
        yield Link(constraint, Side(child, number), Side(parent, key_number))


def links_to(parent: Table, transaction: Transaction) -> list[Link]:
    return [
        link
        for child in parent.database.objects.all(transaction)
        if isinstance(child, Table) and references(child, parent)
        for link in links_from(child, transaction)
        if link.parent.table is parent
    ]


def references(child: Table, parent: Table) -> bool:
    return any(
        each.table.parts == (parent.schema, parent.name) for each in child.shape.foreign_keys
    )


def find_parent(child: Table, constraint: nodes.ForeignKey, transaction: Transaction) -> Table:
    parent = child.database.objects.get(transaction, qualified(*constraint.table.parts))
    assert isinstance(parent, Table), "a referenced table cannot be dropped"
    return parent


def unique_key_on(shape: Shape, names: tuple[str, ...]) -> int | None:
    """The number of the unique key on just these columns, in this order."""
    positions = tuple(shape.find(name) for name in names)
    return next((number for number, key in _candidates(shape) if key.columns == positions), None)


def _candidates(shape: Shape) -> list[tuple[int, Key]]:
    return [
        (number, key) for number, key in enumerate(shape.keys) if key.is_unique and not key.where
    ]


def resolved(constraint: nodes.ForeignKey, child: Table, scope: Scope) -> nodes.ForeignKey:
    """Check a new foreign key, and spell out its table and its columns in the key's order."""
    parent = _referenced_table(constraint, child, scope)
    key, referenced = _referenced_key(constraint, parent.shape)
    written = dict(zip(referenced, constraint.columns, strict=True))
    for position, name in written.items():
        ours = child.shape.columns[child.shape.position(name, constraint, 1769)]
        theirs = parent.shape.columns[position]
        if ours.type.family is not theirs.type.family:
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
    for _, key in _candidates(parent):
        if sorted(key.columns) == sorted(positions) if positions else key.kind == "PRIMARY KEY":
            if len(key.columns) != len(constraint.columns):
                message = "a foreign key must have as many columns as the key that it references"
                raise bad_definition(constraint, 8139, message, "42830")
            return key, positions or key.columns
    if not positions:
        message = f'table "{parent.name}" has no primary key to reference'
        raise bad_definition(constraint, 1773, message, "42830")
    message = f'table "{parent.name}" has no unique key on ({", ".join(constraint.referenced)})'
    raise bad_definition(constraint, 1776, message, "42830")
