"""Changing a table: its rows are copied into a new version, which must satisfy its definition.

Other sessions go on reading the old version until this commits. Their writes wait.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace

from dialogsql.engine.errors import SqlError
from dialogsql.engine.tables import DuplicateKeyError, Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.names import find_object, hint_for, namespace_of
from dialogsql.interpreter.places import at
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables.catalog import Table, definition_scope, new_storage
from dialogsql.interpreter.tables.creation import define
from dialogsql.interpreter.tables.foreign_keys import links_from, links_to
from dialogsql.interpreter.tables.row_rules import RowRules
from dialogsql.interpreter.tables.temporary import objects_of
from dialogsql.interpreter.tables.violations import not_unique
from dialogsql.interpreter.values.types import Value


def locked_table(name: nodes.Name, scope: Scope, number: int) -> Table:
    """The table, once nobody else is changing it or its rows. `number` is the error if missing."""
    found = find_object(name, scope)
    if found is not None:
        found = namespace_of(found.name, found.database, scope).lock(scope.transaction, found.key)
    if found is None:
        message = f'table "{name}" does not exist'
        raise at(name.span, SqlError(number, message, sqlstate="42P01", hint=hint_for(name, scope)))
    if not isinstance(found, Table):
        message = f'"{name}" is a {found.noun}, not a table'
        raise at(name.span, SqlError(4708 if number == 4701 else number, message, sqlstate="42809"))
    found.storage.store.exclude_writers(scope.transaction)
    return found


def refuse_referenced_key(table: Table, name: str, scope: Scope, number: int) -> None:
    """Comes before dropping a constraint or an index."""
    for link in links_to(table, scope.transaction):
        if link.parent.key.name == name:
            user = f'foreign key "{link.child.key.name}" of table "{link.child.table.name}"'
            raise SqlError(
                number, f'{user} references "{name}"', sqlstate="2BP01", hint="Drop it first."
            )


def _successor(old: Table, scope: Scope) -> Table:
    old.storage.store.retire(scope.transaction)
    table = copy(old)
    table.cached_writer = None
    objects_of(table, scope).put(scope.transaction, table.key, table)
    return table


def truncate(old: Table, scope: Scope, *, restarts: bool) -> None:
    empty = new_storage(old.shape)
    kept = empty if restarts else empty._replace(identity=old.storage.identity)
    _successor(old, scope).storage = kept


class Alteration:
    """Edit the fields, then `apply`."""

    def __init__(self, table: Table, scope: Scope) -> None:
        self.old = table
        self._scope = scope
        shape = table.shape
        # A column stays NOT NULL after the primary key that made it so has gone.
        self.columns = [
            written
            if column.nullable or written.nullable is False
            else replace(written, nullable=False)
            for written, column in zip(shape.definition.columns, shape.columns, strict=True)
        ]
        self.constraints = list(shape.definition.constraints)
        self.added: Sequence[nodes.Constraint] = ()
        self.indexes = list(shape.indexes)
        self.disabled = set(shape.disabled)
        self.to_verify: set[str] = set()  # constraints to try on the rows that are there

    def apply(self, *, verify_added: bool = True) -> None:
        old, scope = self.old, self._scope
        rows = old.storage.store.values(scope.transaction)
        table = _successor(old, scope)
        definition = nodes.TableDefinition(
            old.shape.definition.span, tuple(self.columns), tuple(self.constraints)
        )
        added = define(
            table,
            definition,
            scope,
            added=self.added,
            indexes=tuple(self.indexes),
            disabled=frozenset(self.disabled),
        )
        if verify_added:
            self.to_verify.update((each.name or "").lower() for each in added)
        if old.shape.identity_position is not None and table.shape.identity_position is not None:
            table.storage = table.storage._replace(identity=old.storage.identity)
        rules = RowRules(table.shape, definition_scope(table, scope.session))
        self._load(table, rules, rows)
        self._verify(table, rules, self.to_verify)

    def _load(self, table: Table, rules: RowRules, rows: list[Values]) -> None:
        if not rows:
            return
        sources = [self._source(table, rules, place) for place in range(len(table.shape.columns))]
        versions = (each.name for each in table.shape.columns if each.is_row_version)
        gains_version = any(self.old.shape.find(name) is None for name in versions)
        complete = rules.completed if gains_version else rules.recomputed
        try:
            table.storage.store.load(complete([source(row) for source in sources]) for row in rows)
        except DuplicateKeyError as cause:
            raise not_unique(table.shape, cause) from None

    def _source(self, table: Table, rules: RowRules, position: int) -> Callable[[Values], Value]:
        """Where a column of the new version gets its value from, given the old row."""
        column = table.shape.columns[position]
        before = self.old.shape.find(column.name)
        if before is not None:
            old_type = self.old.shape.columns[before].type
            convert = None if old_type == column.type else rules.converter(old_type, position)
            return lambda row: row[before] if convert is None else convert(row[before])
        if column.identity is not None:
            return lambda row: rules.next_identity(table.storage.identity, position)
        if column.computed is not None or column.is_row_version:
            return lambda row: None
        if not column.nullable and rules.defaults[position] is None:
            message = f'new column "{column.name}" has no value for the rows that are there'
            raise SqlError(
                4901, message, sqlstate="23502", hint="Give it a DEFAULT, or allow NULL."
            )
        with_values = any(
            isinstance(each, nodes.DefaultConstraint)
            and each.with_values
            and each.column == column.name
            for each in self.added
        )
        is_filled = with_values or not column.nullable
        return lambda row: rules.default(position) if is_filled else None

    def _verify(self, table: Table, rules: RowRules, names: set[str]) -> None:
        transaction = self._scope.transaction
        links = [
            link for link in links_from(table, transaction) if link.child.key.name.lower() in names
        ]
        for row in table.storage.store.values(transaction):
            self._scope.session.engine.scheduler.scan_step()
            rules.check_nulls(row)
            rules.check_named(row, names)
            for link in links:
                link.require_parent(transaction, row)
