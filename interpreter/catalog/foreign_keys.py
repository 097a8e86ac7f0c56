"""Foreign keys: which tables they link, and what each end requires of the other."""

from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.engine.isolation.snapshots import Snapshot
from dialogsql.engine.rows import Values
from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.key_checks import KeyAt, KeyChecks, LockingChecks, WaitingChecks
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

    def at(self, values: Values) -> KeyAt:
        store = self.table.storage.store
        return KeyAt(store, store.indexes[self.number], self.key.of_values(values))


class Link(NamedTuple):
    constraint: nodes.ForeignKey
    child: Side
    parent: Side

    @property
    def is_enforced(self) -> bool:
        return self.child.table.shape.is_enforced(self.constraint)

    def checks(self, transaction: Transaction, snapshot: Snapshot | None = None) -> KeyChecks:
        """The table decides, and not the statement, because both ends must go the same way."""
        if self.child.table.shape.dialect.error_fails_transaction:
            return LockingChecks(transaction, snapshot)
        return WaitingChecks(transaction)

    def require_parent(self, checks: KeyChecks, row: Values) -> None:
        values = self.child.key_values(row)
        if None in values:
            return
        self.parent.table.storage.store.claim(checks.transaction)
        if not checks.has_parent(self.parent.at(values)):
            raise missing_parent(
                self.child.table.shape, self.child.key, row, self.parent.table.name
            )

    def has_orphans(self, checks: KeyChecks, values: Values) -> bool:
        """For a key that a parent has given up, and that another parent may have taken."""
        if checks.rows(self.parent.at(values)):
            return False
        return checks.has_children(self.child.at(values))

    def verify_key(self, checks: KeyChecks, values: Values, old_parent: Values | None) -> None:
        """A check that was put off. Since then the rows may have changed, and the tables too."""
        transaction = checks.transaction
        child = self.child.table.database.objects.get(transaction, self.child.table.key)
        links = links_from(child, transaction) if isinstance(child, Table) else ()
        link = next((each for each in links if each.child.key.name == self.child.key.name), None)
        if link is None or None in values:
            return
        if old_parent is None:
            at = link.child.at(values)
            # DDL copies the rows, and then nothing tells which are this transaction's.
            is_copy = at.store is not self.child.table.storage.store
            own = [each for row, each in checks.rows(at) if is_copy or row.holder is transaction]
            if own:
                link.require_parent(checks, own[0])
        elif link.has_orphans(checks, values):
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
