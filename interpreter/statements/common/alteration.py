"""Changing a table: its rows are copied into a new version, which must satisfy its definition.

Other sessions' writes wait until this commits. Their reads wait too, or read the old version.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

from dialogsql.engine.counters import Counter
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.engine.isolation.snapshots import note_altered
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.rows import DuplicateKeyError, Values
from dialogsql.engine.transactions import OnCommit
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.foreign_keys import links_from, links_to
from dialogsql.interpreter.catalog.names import find_object, hint_for, namespace_of
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.tables import Table, definition_scope, new_storage, owned_by
from dialogsql.interpreter.catalog.temporary_tables import objects_of
from dialogsql.interpreter.catalog.violations import not_unique
from dialogsql.interpreter.compiler.stored.row_rules import RowRules
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.creation import define
from dialogsql.interpreter.values.types import Value


def lock_for_ddl(table: Table, scope: Scope, *, lets_read: bool = False) -> None:
    """Lock the table before its name, so that those whom this waits for can still alter it."""
    store = table.storage.store
    if scope.dialect.ddl_excludes_readers and not lets_read:
        store.claim(scope.transaction, Mode.ACCESS_EXCLUSIVE)
    store.exclude_writers(scope.transaction)


def locked_table(name: nodes.Name, scope: Scope, number: int, *, lets_read: bool = False) -> Table:
    """The table, once nobody else is changing it or its rows. `number` is the error if missing."""
    found = find_object(name, scope)
    if isinstance(found, Table):
        lock_for_ddl(found, scope, lets_read=lets_read)
    if found is not None:
        found = namespace_of(found.name, found.database, scope).lock(scope.transaction, found.key)
    if found is None:
        message = f'{"relation" if scope.is_postgres else "table"} "{name}" does not exist'
        raise at(name.span, SqlError(number, message, sqlstate="42P01", hint=hint_for(name, scope)))
    if not isinstance(found, Table):
        message = f'"{name}" is a {found.noun}, not a table'
        raise at(name.span, SqlError(4708 if number == 4701 else number, message, sqlstate="42809"))
    lock_for_ddl(found, scope, lets_read=lets_read)  # the name may have gone to another table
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
    altered = partial(note_altered, scope.transaction, old.server_wide_id)
    scope.transaction.changes.append(OnCommit(altered))
    table = copy(old)
    table.cached_writer = None
    objects_of(table, scope).put(scope.transaction, table.key, table)
    return table


def truncate(old: Table, scope: Scope, *, restarts: bool) -> None:
    empty = new_storage(old.shape)
    kept = empty if restarts else empty._replace(identity=old.storage.identity)
    _successor(old, scope).storage = kept
    kept.store.succeed(old.storage.store, scope.transaction)
    for each in owned_by(old, scope.transaction) if restarts else ():
        if isinstance(each, SequenceObject):
            restarted = copy(each)
            restarted.counter = Counter(each.counter.start, each.counter.increment)
            old.database.objects.put(scope.transaction, each.key, restarted)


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
        self.old_names: dict[str, str] = {}  # of renamed columns, by their new names
        self.values_for: dict[str, Callable[[Values], Value]] = {}  # of a column, from the old row
        self.to_verify: set[str] = set()  # constraints to try on the rows that are there

    def apply(self, *, verify_added: bool = True, is_verified: bool = True) -> None:
        """While a rename is under way, foreign keys do not add up, so it is not verified."""
        old, scope = self.old, self._scope
        if scope.is_postgres != old.is_postgres:
            self._refuse_new_expressions()
        rows = old.storage.store.values(scope.transaction)
        table = _successor(old, scope)
        if old.search_path is not None:
            table.search_path = list(dict.fromkeys([*old.search_path, *scope.schemas_in_path()]))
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
        table.storage.store.succeed(old.storage.store, scope.transaction)
        if verify_added:
            self.to_verify.update((each.name or "").lower() for each in added)
        if old.shape.identity_position is not None and table.shape.identity_position is not None:
            table.storage = table.storage._replace(identity=old.storage.identity)
        rules = RowRules(table.shape, definition_scope(table, scope.session))
        self._load(table, rules, rows)
        if is_verified:
            self._verify(table, rules, self.to_verify)

    def _refuse_new_expressions(self) -> None:
        """All of a table's expressions are compiled in the one dialect that it was made in."""
        shape = self.old.shape
        kept = {each.span for each in (*shape.definition.columns, *shape.indexes)}
        for part in (*self.columns, *self.indexes, *self.added):
            for each in () if part.span in kept else nodes.walk(part):
                if isinstance(each, nodes.Expression) and not isinstance(each, nodes.Literal):
                    feature = "adding an expression to a table that was made in another dialect"
                    raise at(each.span, unsupported(feature, "Go to that one with \\dialect."))

    def _load(self, table: Table, rules: RowRules, rows: list[Values]) -> None:
        if not rows:
            return
        sources = [self._source(table, rules, place) for place in range(len(table.shape.columns))]
        versions = (each.name for each in table.shape.columns if each.is_row_version)
        gains_version = any(self._old_position(name) is None for name in versions)
        complete = rules.completed if gains_version else rules.recomputed
        try:
            paced = self._scope.session.engine.scheduler.paced(rows)
            table.storage.store.load(complete([source(row) for source in sources]) for row in paced)
        except DuplicateKeyError as cause:
            raise not_unique(table.shape, cause) from None

    def _old_position(self, name: str) -> int | None:
        return self.old.shape.find(self.old_names.get(name, name))

    def _source(self, table: Table, rules: RowRules, position: int) -> Callable[[Values], Value]:
        """Where a column of the new version gets its value from, given the old row."""
        column = table.shape.columns[position]
        if column.name in self.values_for:
            return self.values_for[column.name]
        before = self._old_position(column.name)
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
        own = links_from(table, transaction) if names else ()
        links = [link for link in own if link.child.key.name.lower() in names]
        checked = [(link, link.checks(transaction)) for link in links]
        for row in table.storage.store.values(transaction):
            self._scope.session.engine.scheduler.scan_step()
            rules.check_nulls(row)
            rules.check_named(row, names)
            for link, checks in checked:
                link.require_parent(checks, row)
