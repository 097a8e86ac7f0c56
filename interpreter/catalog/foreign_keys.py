"""Foreign keys, kept by looking at keys rather than by locking rows.

Each side writes first, then waits out any other transaction that is changing the matching key on
the other side, and only then looks. So of a child's insert and its parent's delete, the later one
always sees how the earlier one ended.
"""

from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.rows import StoredRow, Values
from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Key, Shape
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.violations import missing_parent, still_referenced


class Side(NamedTuple):
    table: Table
    number: int  # of the key, and of its index

    @property
    def key(self) -> Key:
        return self.table.shape.keys[self.number]

    def key_values(self, row: Values) -> Values:
        return tuple(row[position] for position in self.key.columns)

    def settled_rows(
        self, transaction: Transaction, values: Values
    ) -> list[tuple[StoredRow, Values]]:
        """The rows with this key, once no other transaction can add one or take one away."""
        index = self.table.storage.store.indexes[self.number]
        key = self.key.of_values(values)
        index.wait_for_key(transaction, key)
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
        parents = self.parent.settled_rows(transaction, values)
        # PostgreSQL locks the parent's key, which is why FOR UPDATE holds up a child's insert.
        while parents and self.child.table.shape.dialect.error_fails_transaction:
            manager, parent = transaction.lock_manager, parents[0][0]
            if not manager.acquire(transaction, parent, None, Mode.KEY_SHARE, skips_line=True):
                break
            parents = self.parent.settled_rows(transaction, values)
        if not parents:
            raise missing_parent(
                self.child.table.shape, self.child.key, row, self.parent.table.name
            )

    def verify_key(
        self, transaction: Transaction, values: Values, old_parent: Values | None
    ) -> None:
        """A check that was put off. Since then the rows may have changed, and the tables too."""
        child = self.child.table.database.objects.get(transaction, self.child.table.key)
        links = links_from(child, transaction) if isinstance(child, Table) else ()
        link = next((each for each in links if each.child.key.name == self.child.key.name), None)
        if (
            link is None
            or None in values
            or not (rows := link.child.settled_rows(transaction, values))
        ):
            return
        if old_parent is None:
            link.require_parent(transaction, rows[0][1])
        elif not link.parent.settled_rows(transaction, values):
            name, parent = link.child.key.name, self.parent
            raise still_referenced(
                parent.table.shape, parent.key, old_parent, name, link.child.table.name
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
        for child in referencing(parent, transaction)
        for link in links_from(child, transaction)
        if link.parent.table is parent
    ]


def referencing(parent: Table, transaction: Transaction) -> list[Table]:
    """The tables that have a foreign key to this one."""
    found = parent.database.objects.having(transaction, _parents_of, (parent.schema, parent.name))
    return [each for each in found if isinstance(each, Table)]


def _parents_of(child: SchemaObject) -> list[tuple[str, ...]]:
    shape = getattr(child, "shape", None)  # a table has none while it is being created
    return [each.table.parts for each in shape.foreign_keys] if shape else []


def find_parent(child: Table, constraint: nodes.ForeignKey, transaction: Transaction) -> Table:
    parent = child.database.objects.get(transaction, qualified(*constraint.table.parts))
    assert isinstance(parent, Table), "a referenced table cannot be dropped"
    return parent


def unique_key_on(shape: Shape, names: tuple[str, ...]) -> int | None:
    """The number of the unique key on just these columns, in this order."""
    positions = tuple(shape.find(name) for name in names)
    return next((number for number, key in unique_keys(shape) if key.columns == positions), None)


def unique_keys(shape: Shape) -> list[tuple[int, Key]]:
    return [
        (number, key)
        for number, key in enumerate(shape.keys)
        if key.is_unique and key.serves_queries and not key.where
    ]
