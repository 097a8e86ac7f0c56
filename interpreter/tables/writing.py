"""The one path by which rows change, whatever statement asked.

The statement has found and locked its rows, and worked out their new values. From there the order
is fixed: an INSTEAD OF trigger, or else BEFORE triggers, row rules, the writes, unique keys,
foreign keys with their actions, OUTPUT, and AFTER triggers. An error fails the whole statement.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from dialogsql.engine.tables import DuplicateKeyError, RetiredError, RowStore, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Action
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.tables.catalog import Storage, Table, definition_scope
from dialogsql.interpreter.tables.foreign_keys import Link, links_from, links_to
from dialogsql.interpreter.tables.reading import Stored
from dialogsql.interpreter.tables.row_rules import RowRules
from dialogsql.interpreter.tables.shapes import Shape
from dialogsql.interpreter.tables.triggers import (
    Events,
    Firing,
    PostgresTrigger,
    RowChange,
    Trigger,
    triggers_of,
)
from dialogsql.interpreter.tables.violations import (
    changed_by_trigger,
    changed_twice,
    duplicate_key,
    still_referenced,
)

if TYPE_CHECKING:
    from dialogsql.interpreter.plpgsql.triggers import TableTriggers

T = TypeVar("T")

# Shows the changes to OUTPUT clauses.
Report = Callable[[Frame, Sequence[RowChange]], None]
# PostgreSQL's AFTER triggers, which wait until every foreign key has done its work.
Later = list[Callable[[], None]]


class Writer:
    """Everything that follows from changing one table, compiled for one session."""

    def __init__(self, shape: Shape, scope: Scope, table: Table | None = None) -> None:
        self.session = scope.session
        self.catalog_number = scope.session.engine.catalog_version.number
        self.shape = shape
        self.rules = RowRules(shape, scope)
        self._scheduler = scope.session.engine.scheduler
        self._parents: list[Link] = []
        self._children: list[Link] = []
        self._triggers: list[Trigger] = []
        self.postgres: TableTriggers | None = None
        if table is not None and not table.is_temporary:
            transaction = scope.transaction
            self._parents = [each for each in links_from(table, transaction) if each.is_enforced]
            self._children = [each for each in links_to(table, transaction) if each.is_enforced]
            enabled = [each for each in triggers_of(table, transaction) if each.is_enabled]
            self._triggers = [each for each in enabled if not isinstance(each, PostgresTrigger)]
            if of_postgres := [each for each in enabled if isinstance(each, PostgresTrigger)]:
                from dialogsql.interpreter.plpgsql import triggers

                self.postgres = triggers.TableTriggers(of_postgres, table, self.session)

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
            and not trigger.is_running(self.session)
        ]

    def has_triggers(self, event: str) -> bool:
        return any(event in trigger.events for trigger in self._triggers)

    def is_replaced(self, event: str) -> bool:
        return bool(self._triggers and self.triggers("INSTEAD OF", event))

    def apply(
        self,
        frame: Frame,
        storage: Storage,
        firing: Firing,
        report: Report | None,
        later: Later | None = None,
    ) -> int:
        """Gives the number of rows. `later` is that of the change whose foreign key led here."""
        event, changes, columns = firing
        if self.is_replaced(event):
            if report is not None:
                report(frame, changes)
            for trigger in self.triggers("INSTEAD OF", event):
                trigger.fire(firing, self.session)
            return len(changes)
        if self.postgres is not None:
            if self.postgres.has_before_row:
                return self.apply_each(frame, storage, changes, {event: columns}, report, later)
            self.postgres.before_statement({event: columns})
        try:
            self._write(storage.store, storage.private or self.session.transaction, changes)
            self._finish(frame, changes, {event: columns}, report, later)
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
        waiting: Later = [] if later is None else later
        if self.postgres is not None:
            waiting.append(partial(self.postgres.after, changes, events))
        if self._parents or self._children:
            self._keep_references(frame, changes, waiting)
        if report is not None:
            report(frame, changes)
        for event, columns in events.items() if self._triggers else ():
            firing = Firing(event, [each for each in changes if each.event == event], columns)
            for trigger in self.triggers("AFTER", event):
                trigger.fire(firing, self.session)
        if later is None:
            for fire in waiting:
                fire()

    def _write(
        self, store: RowStore, transaction: Transaction, changes: Sequence[RowChange]
    ) -> None:
        sharing_a_key: list[Values] = []
        try:
            for row, _, new in changes:
                self._scheduler.scan_step()
                if new is not None:
                    self.rules.check(new)
                if row is None:
                    assert new is not None
                    store.insert(transaction, new)
                elif store.write(transaction, row, new) and new is not None:
                    sharing_a_key.append(new)
            for values in sharing_a_key:
                store.check_unique(transaction, values)
        except DuplicateKeyError as cause:
            raise duplicate_key(self.shape, cause) from None

    def _keep_references(self, frame: Frame, changes: Sequence[RowChange], later: Later) -> None:
        for link in self._children:
            self._follow(frame, link, changes, later)
        for link in self._parents:
            key_of = link.child.key.of_row
            for row, old, new in changes:
                if new is not None and (old is None or key_of(old) != key_of(new)):
                    # A table that references itself may have changed the row again just now.
                    latest = new if row is None else row.pending
                    if latest is not None:
                        link.require_parent(self.session.transaction, latest)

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
        transaction = self.session.transaction
        link.child.table.storage.store.claim(transaction)  # DDL may be adding children
        is_delete = moved[0][1] is None
        action = link.constraint.on_delete if is_delete else link.constraint.on_update
        if action in ("CASCADE", "SET NULL", "SET DEFAULT"):
            self._act_on_children(frame, link, action, moved, later)
        for old, _ in moved:
            values = link.parent.key_values(old)
            if link.child.settled_rows(transaction, values) and not link.parent.settled_rows(
                transaction, values
            ):
                name, child = link.child.key.name, link.child.table.name
                raise still_referenced(self.shape, link.parent.key, old, name, child)

    def _act_on_children(
        self,
        frame: Frame,
        link: Link,
        action: str,
        moved: list[tuple[Values, Values | None]],
        later: Later,
    ) -> None:
        child = link.child.table
        writer = table_writer(child, self.session)
        transaction = writer.open(child.storage)
        positions = link.child.key.columns
        changes = []
        for old, new in moved:
            values = link.parent.key_values(old)
            found = link.child.settled_rows(transaction, values)
            while any(transaction.lock(row) for row, _ in found):
                found = link.child.settled_rows(transaction, values)
            for row, before in found:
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
            firing = (
                Firing("DELETE", changes, ()) if is_delete else Firing("UPDATE", changes, positions)
            )
            writer.apply(frame, child.storage, firing, None, later)


def table_writer(table: Table, session: Session) -> Writer:
    """Making one reads the whole catalog, so the table keeps the last for the next statement."""
    writer = table.cached_writer
    is_fresh = (
        isinstance(writer, Writer)
        and writer.session is session
        and writer.catalog_number == session.engine.catalog_version.number
    )
    if not is_fresh:
        writer = table.cached_writer = Writer(table.shape, definition_scope(table, session), table)
    assert isinstance(writer, Writer)
    return writer


def writer_for(stored: Stored, scope: Scope) -> Writer:
    if stored.table is not None:
        return table_writer(stored.table, scope.session)
    return Writer(stored.shape, Scope(scope.session, scope.routine))


def replanning(plan: Callable[[], Action]) -> Action:
    """Plan a statement now, and again whenever it has waited for DDL on a table it changes."""
    action = plan()

    def run(frame: Frame) -> int | None:
        savepoint = frame.session.transaction.savepoint()
        try:
            return action(frame)
        except RetiredError:
            frame.session.transaction.rollback_to(savepoint)
        return retrying(frame, lambda: plan()(frame))

    return run


def retrying(frame: Frame, work: Callable[[], T]) -> T:
    """Do the work afresh for as long as DDL replaces a table under it."""
    transaction = frame.session.transaction
    savepoint = transaction.savepoint()
    while True:
        try:
            return work()
        except RetiredError:
            transaction.rollback_to(savepoint)
            frame.session.engine.scheduler.scan_step(10)
