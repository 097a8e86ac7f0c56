"""The one path by which rows change, whatever statement asked.

The statement has found and locked its rows, and worked out their new values. From there the order
is fixed: an INSTEAD OF trigger, or else BEFORE triggers, row rules, the writes, unique keys,
foreign keys with their actions, OUTPUT, and AFTER triggers. An error fails the whole statement.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from dialogsql.engine.errors import RetiredError
from dialogsql.engine.rows import DuplicateKeyError, RowStore, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter.catalog.foreign_keys import Link, links_from, links_to
from dialogsql.interpreter.catalog.key_checks import KeyChecks
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.catalog.tables import Storage, Table, definition_scope
from dialogsql.interpreter.catalog.triggers import PostgresTrigger, Trigger, triggers_of
from dialogsql.interpreter.catalog.violations import (
    changed_by_trigger,
    changed_twice,
    duplicate_key,
    still_referenced,
)
from dialogsql.interpreter.compiler.stored.reading import Stored
from dialogsql.interpreter.compiler.stored.row_rules import RowRules
from dialogsql.interpreter.dml.postgres_triggers import TableTriggers
from dialogsql.interpreter.dml.triggers import Events, Firing, RowChange, fire
from dialogsql.interpreter.runtime import deferral
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.dialect import POSTGRES

# Shows the changes to OUTPUT clauses.
Report = Callable[[Frame, Sequence[RowChange]], None]
# PostgreSQL's AFTER triggers, which wait until every foreign key has done its work.
Later = list[Callable[[], None]]


class Writer:
    """Everything that follows from changing one table, compiled for one session."""

    def __init__(self, shape: Shape, scope: Scope, table: Table | None = None) -> None:
        self.session = scope.session
        self.catalog_number = scope.session.catalog_number
        self.shape = shape
        self._table_id = table.object_id if table else 0
        self._checks_each_row = shape.dialect is POSTGRES  # and not the statement as a whole
        self.rules = RowRules(shape, scope)
        self._scheduler = scope.session.engine.scheduler
        self._parents: list[Link] = []
        self._children: list[Link] = []
        self._triggers: list[Trigger] = []
        self.postgres: TableTriggers | None = None
        if table is not None and not table.is_temporary:
            transaction = scope.transaction
            if not self.session.settings.is_replica:
                self._parents = [
                    each for each in links_from(table, transaction) if each.is_enforced
                ]
                self._children = [each for each in links_to(table, transaction) if each.is_enforced]
            triggers = triggers_of(table, transaction)
            enabled = [each for each in triggers if each.is_on_for(self.session)]
            self._triggers = [each for each in enabled if not isinstance(each, PostgresTrigger)]
            if of_postgres := [each for each in enabled if isinstance(each, PostgresTrigger)]:
                self.postgres = TableTriggers(of_postgres, table, self.session)

    def open(self, storage: Storage) -> Transaction:
        """Comes first in a statement. Gives the transaction that its locks and changes go in."""
        if storage.private is not None:
            return storage.private
        if storage.store.claim(self.session.transaction):
            raise RetiredError  # the DDL may have added a trigger or a foreign key
        return self.session.transaction

    def triggers(self, timing: str, event: str) -> list[Trigger]:
        return [
            trigger
            for trigger in self._triggers
            if trigger.timing == timing
            and event in trigger.events
            and trigger.may_fire(self.session)
        ]

    def has_triggers(self, event: str) -> bool:
        return any(event in trigger.events for trigger in self._triggers)

    def is_replaced(self, event: str) -> bool:
        return bool(self._triggers and self.triggers("INSTEAD OF", event))

    def apply(
        self,
        frame: Frame,
        storage: Storage,
        changes: Sequence[RowChange],
        events: Events,
        report: Report | None,
        later: Later | None = None,
    ) -> int:
        """Gives the number of rows. `later` is that of the change whose foreign key led here.

        Only MERGE has several events. An INSTEAD OF trigger replaces all of them, or none.
        """
        if self._triggers and any(map(self.is_replaced, events)):
            if report is not None:
                report(frame, changes)
            self._fire("INSTEAD OF", changes, events)
            return len(changes)
        if self.postgres is not None:
            if self.postgres.has_before_row:
                return self.apply_each(frame, storage, changes, events, report, later)
            self.postgres.before_statement(events)
        return self._write_and_finish(frame, storage, changes, events, report, later)

    def _write_and_finish(
        self,
        frame: Frame,
        storage: Storage,
        changes: Sequence[RowChange],
        events: Events,
        report: Report | None,
        later: Later | None,
    ) -> int:
        # An inserted row may take a key that another change of the statement gives up.
        in_order = changes if len(events) == 1 else sorted(changes, key=lambda c: c.old is None)
        try:
            self._write(storage.store, storage.private or self.session.transaction, in_order)
            self._finish(frame, changes, events, report, later)
        except BaseException:
            if storage.private is not None:
                storage.private.rollback()
            raise
        if storage.private is not None:
            storage.private.commit()
        return len(changes)

    def apply_each(
        self,
        frame: Frame,
        storage: Storage,
        changes: Iterable[RowChange],
        events: Events,
        report: Report | None,
        later: Later | None = None,
        resolve: Callable[[Frame, RowChange], RowChange | None] | None = None,
    ) -> int:
        """Write each row before looking at the next, as BEFORE triggers and ON CONFLICT need."""
        if self.postgres is not None:
            self.postgres.before_statement(events)
        done: list[RowChange] = []
        written: set[int] = set()
        for proposed in changes:
            change = self._before_row(proposed, events)
            if change is not None and resolve is not None:
                change = resolve(frame, change)
                if change is not None and change.row is not None:
                    if id(change.old) in written:
                        raise changed_twice()
                    change = self._before_row(change, events)
            if change is not None:
                self._write(storage.store, self.session.transaction, [change])
                done.append(change)
                written.add(id(change.new))
        self._finish(frame, done, events, report, later)
        return len(done)

    def _before_row(self, change: RowChange, events: Events) -> RowChange | None:
        if self.postgres is None or (left := self.postgres.before_row(change, events)) is None:
            return None if self.postgres else change
        if change.row is not None and change.row.pending is not change.old:
            raise changed_by_trigger(self.shape)
        if left.new is None:
            return left
        return left._replace(new=self.rules.recomputed(list(left.new)))

    def _finish(
        self,
        frame: Frame,
        changes: Sequence[RowChange],
        events: Events,
        report: Report | None,
        later: Later | None,
    ) -> None:
        if frame.journal is not None:
            frame.journal.written.setdefault(self._table_id, []).extend(changes)
            if later is None:
                later = frame.journal.later
                later.append(partial(self._keep_references, frame, changes, later))
                if self.postgres is not None:
                    later.append(partial(self.postgres.after, changes, events))
                if report is not None:
                    report(frame, changes)
                self._fire("AFTER", changes, events)
                return
        waiting: Later = [] if later is None else later
        if self.postgres is not None:
            waiting.append(partial(self.postgres.after, changes, events))
        if self._parents or self._children:
            self._keep_references(frame, changes, waiting)
        if report is not None:
            report(frame, changes)
        if self._triggers:
            self._fire("AFTER", changes, events)
        if later is None:
            for fire_later in waiting:
                fire_later()

    def _fire(self, timing: str, changes: Sequence[RowChange], events: Events) -> None:
        for event, columns in events.items():
            firing = Firing(event, [each for each in changes if each.event == event], columns)
            for trigger in self.triggers(timing, event):
                fire(trigger, firing, self.session, len(changes))

    def _write(
        self, store: RowStore, transaction: Transaction, changes: Sequence[RowChange]
    ) -> None:
        sharing_a_key: list[Values] = []
        serializable = self.session.isolation.member
        try:
            for row, old, new in changes:
                self._scheduler.scan_step()
                if new is not None:
                    self.rules.check(new)
                if serializable is not None:
                    serializable.wrote(store, row, old, new)
                if row is None:
                    assert new is not None
                    store.insert(transaction, new)
                elif store.write(transaction, row, new) and new is not None:
                    sharing_a_key.append(new)
                    if self._checks_each_row:
                        store.check_unique(transaction, sharing_a_key.pop())
            for values in sharing_a_key:
                store.check_unique(transaction, values)
        except DuplicateKeyError as cause:
            raise duplicate_key(self.shape, cause) from None

    def _keep_references(self, frame: Frame, changes: Sequence[RowChange], later: Later) -> None:
        for link in self._children:
            self._follow(frame, link, changes, later)
        for link in self._parents:
            key_of, checks = link.child.key.of_row, self._checks(link)
            for row, old, new in changes:
                if new is not None and (old is None or key_of(old) != key_of(new)):
                    # A table that references itself may have changed the row again just now.
                    latest = new if row is None else row.pending
                    if latest is not None and link.constraint.is_deferrable:
                        self._defer(link, checks, link.child.key_values(latest))
                    elif latest is not None:
                        link.require_parent(checks, latest)

    def _follow(self, frame: Frame, link: Link, changes: Sequence[RowChange], later: Later) -> None:
        """Do what the foreign key says about the children of keys that these changes took away."""
        key_of = link.parent.key.of_row
        moved = [
            (old, new)
            for _, old, new in changes
            if old is not None
            and None not in link.parent.key_values(old)
            and (new is None or key_of(old) != key_of(new))
        ]
        if not moved:
            return
        checks = self._checks(link)
        link.child.table.storage.store.claim(checks.transaction)  # DDL may be adding children
        deleted = [(old, new) for old, new in moved if new is None]
        updated = [(old, new) for old, new in moved if new is not None]
        for action, keys in (
            (link.constraint.on_delete, deleted),
            (link.constraint.on_update, updated),
        ):
            if keys and action in ("CASCADE", "SET NULL", "SET DEFAULT"):
                self._act_on_children(frame, link, action, keys, later)
        for old, new in moved:
            values = link.parent.key_values(old)
            action = link.constraint.on_delete if new is None else link.constraint.on_update
            if link.constraint.is_deferrable and action != "RESTRICT":
                self._defer(link, checks, values, old)
            elif (
                checks.has_children(link.child.at(values))
                if action == "RESTRICT"
                else link.has_orphans(checks, values)
            ):
                name, child = link.child.key.name, link.child.table.name
                error = still_referenced(self.shape, link.parent.key, old, name, child)
                if action == "RESTRICT":
                    error.sqlstate = "23001"
                raise error

    def _checks(self, link: Link) -> KeyChecks:
        isolation = self.session.isolation
        regime = isolation.regime(link.child.table.shape.dialect)
        has_snapshot = regime.is_postgres and regime.has_snapshot
        snapshot = isolation.snapshot(regime) if has_snapshot else None
        return link.checks(self.session.transaction, snapshot)

    def _defer(
        self, link: Link, checks: KeyChecks, values: Values, old_parent: Values | None = None
    ) -> None:
        name, table_id = link.child.key.name, link.child.table.object_id
        work = partial(link.verify_key, checks, values, old_parent)
        constraint = deferral.Deferrable(name, table_id, link.constraint.is_deferred)
        deferral.deferred_of(self.session).run_or_defer(constraint, work)

    def _act_on_children(
        self,
        frame: Frame,
        link: Link,
        action: str,
        moved: Sequence[tuple[Values, Values | None]],
        later: Later,
    ) -> None:
        child = link.child.table
        writer = table_writer(child, self.session)
        writer.open(child.storage)
        checks = self._checks(link)
        positions = link.child.key.columns
        changes = []
        for old, new in moved:
            at = link.child.at(link.parent.key_values(old))
            for row, before in checks.children_to_change(at):
                if action == "CASCADE" and new is None:
                    changes.append(RowChange(row, before, None))
                    continue
                after = list(before)
                for place, position in enumerate(positions):
                    if action == "CASCADE" and new is not None:
                        after[position] = link.parent.key_values(new)[place]
                    else:
                        is_default = action == "SET DEFAULT"
                        after[position] = writer.rules.default(position) if is_default else None
                changes.append(RowChange(row, before, writer.rules.completed(after)))
        if changes:
            is_delete = changes[0].new is None
            events: Events = {"DELETE": ()} if is_delete else {"UPDATE": positions}
            writer.apply(frame, child.storage, changes, events, None, later)


def table_writer(table: Table, session: Session) -> Writer:
    """Making one compiles the table's rules, so the table keeps the last for the next statement."""
    writer = table.cached_writer
    is_fresh = (
        isinstance(writer, Writer)
        and writer.session is session
        and writer.catalog_number == session.catalog_number
    )
    if not is_fresh:
        writer = table.cached_writer = Writer(table.shape, definition_scope(table, session), table)
    assert isinstance(writer, Writer)
    return writer


def writer_for(stored: Stored, scope: Scope) -> Writer:
    if stored.table is not None:
        return table_writer(stored.table, scope.session)
    return Writer(stored.shape, Scope(scope.session, scope.routine))
