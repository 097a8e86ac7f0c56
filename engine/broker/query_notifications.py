"""Query notifications: one message, when the result of a query may have changed.

1. A subscription is no part of any transaction, and outlives the session that made it.
2. It fires once: at the commit of a change that matters to it, or when its time is up. A change is
   judged at its commit, so one that was made before the subscription, unseen, still counts.
3. Each message has a dialog of its own, which the reader ends. Our side then goes too.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from dialogsql.engine.broker.built_ins import QUERY_CONTRACT, QUERY_SERVICE, QUERY_TYPE
from dialogsql.engine.broker.delivery import Delivery
from dialogsql.engine.broker.event_notifications import system_dialog
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.system_names import xml_body, xml_text
from dialogsql.engine.catalog import Namespace
from dialogsql.engine.clock import SECOND, Alarm, Clock
from dialogsql.engine.databases import Database
from dialogsql.engine.guids import Guid, GuidSource
from dialogsql.engine.indexes import KeyOf
from dialogsql.engine.rows import Definition, RowStore, RowWrite, Values
from dialogsql.engine.transactions import CommitWatchers, OnCommit, Transaction


class Reason(NamedTuple):
    """The attributes of the message, in the manual's words."""

    type: str  # change or subscribe
    source: str
    info: str


class Address(NamedTuple):
    """Where a notification goes, and the text by which its reader will know it."""

    home: Database  # from which it is sent
    service: str
    broker_instance: Guid | None
    message: str


class Watch(NamedTuple):
    """What a subscription minds in one table."""

    store: RowStore
    matters: Callable[[Values], bool]  # this may neither fail nor wait
    why_retired: Callable[[Transaction], Reason]
    # If only rows with one value of one column matter, a change need not try every subscription.
    column: int | None = None
    key_of: KeyOf = lambda values: None
    key: Hashable = None


@dataclass(eq=False, repr=False)
class Subscription:
    id: int
    database: Database
    query: Hashable  # with its parameters' values
    address: Address
    watches: Sequence[Watch]
    created: int
    timeout: int = 0  # seconds
    alarm: Alarm | None = None


class _ByKey(NamedTuple):
    key_of: KeyOf
    watches: dict[Hashable, dict[Subscription, Watch]]


@dataclass(eq=False, repr=False)
class QueryNotifications:
    _clock: Clock
    _guids: GuidSource
    _databases: Namespace[Database]
    _delivery: Delivery
    _commit_watchers: CommitWatchers
    subscriptions: dict[int, Subscription] = field(default_factory=dict)  # by id
    _ids: Iterator[int] = field(default_factory=lambda: count(1))
    _by_query: dict[Database, dict[Hashable, Subscription]] = field(default_factory=dict)
    _by_store: dict[RowStore, dict[int | None, _ByKey]] = field(default_factory=dict)

    def subscribe(
        self,
        database: Database,
        query: Hashable,
        address: Address,
        watches: Sequence[Watch],
        timeout: int,
    ) -> None:
        """The same query for the same address only renews the timeout."""
        same = self._by_query.setdefault(database, {})
        if (subscription := same.get((query, address))) is None:
            number, now = next(self._ids), self._clock.now()
            subscription = Subscription(number, database, query, address, watches, now)
            self.subscriptions[number] = same[query, address] = subscription
            for watch in watches:
                by_column = self._by_store.setdefault(watch.store, {})
                by_key = by_column.setdefault(watch.column, _ByKey(watch.key_of, {}))
                by_key.watches.setdefault(watch.key, {})[subscription] = watch
            self._commit_watchers[self] = self._judge_commit
        self._clock.alarms.cancel(subscription.alarm)
        time_out = partial(self._fire, subscription, Reason("change", "timeout", "none"))
        subscription.timeout = timeout
        subscription.alarm = self._clock.alarms.set(self._clock.now() + timeout * SECOND, time_out)

    def refuse(self, database: Database, address: Address, reason: Reason) -> None:
        self._send(0, database, address, reason)

    def remove(self, subscription: Subscription) -> None:
        """Its reader hears nothing."""
        del self.subscriptions[subscription.id]
        self._clock.alarms.cancel(subscription.alarm)
        _delete(self._by_query, subscription.database, (subscription.query, subscription.address))
        for watch in subscription.watches:
            by_key = self._by_store[watch.store][watch.column]
            _delete(by_key.watches, watch.key, subscription)
            if not by_key.watches:
                _delete(self._by_store, watch.store, watch.column)
        if not self.subscriptions:
            del self._commit_watchers[self]

    def _judge_commit(self, transaction: Transaction) -> None:
        """The messages are sent after the commit's own changes, so a reader finds those there."""
        due: dict[Subscription, Reason] = {}
        for database, subscriptions in self._by_query.items():
            if self._databases.get(transaction, database.name) is not database:
                due |= dict.fromkeys(subscriptions.values(), Reason("change", "database", "drop"))
        for store in self._retired_by(transaction):
            for by_key in self._by_store[store].values():
                for watches in by_key.watches.values():
                    for subscription, watch in watches.items():
                        due.setdefault(subscription, watch.why_retired(transaction))
        settled: set[Hashable] = set()
        for change in transaction.changes:
            if isinstance(change, RowWrite) and change.row.store in self._by_store:
                self._judge_write(change, due, settled)
        for subscription, reason in due.items():
            transaction.changes.append(OnCommit(partial(self._fire, subscription, reason)))

    def _retired_by(self, transaction: Transaction) -> list[RowStore]:
        return [
            store
            for lock in transaction.locks
            if isinstance(lock, Definition) and lock.read(transaction) is not lock.committed
            for store in self._by_store
            if store.definition is lock and store is not lock.pending
        ]

    def _judge_write(
        self, write: RowWrite, due: dict[Subscription, Reason], settled: set[Hashable]
    ) -> None:
        """`settled` names the groups of subscriptions that are all due already."""
        store = write.row.store
        info = "insert" if write.before is None else "delete" if write.after is None else "update"
        for values in filter(None, (write.before, write.after)):
            for column, (key_of, by_key) in self._by_store[store].items():
                key = key_of(values)
                if key not in by_key or (store, column, key) in settled:
                    continue
                for subscription, watch in by_key[key].items():
                    if subscription not in due and watch.matters(values):
                        due[subscription] = Reason("change", "data", info)
                if all(each in due for each in by_key[key]):
                    settled.add((store, column, key))

    def _fire(self, subscription: Subscription, reason: Reason) -> None:
        self.remove(subscription)
        self._send(subscription.id, subscription.database, subscription.address, reason)

    def _send(self, number: int, database: Database, address: Address, reason: Reason) -> None:
        home, service, broker_instance, text = address
        if self._databases.get(None, home.name) is not home:
            return
        # The manual capitalizes these attributes, and SqlClient drops a message that does.
        attributes = {"id": number, **reason._asdict(), "database_id": database.database_id}
        written = "".join(f' {name}="{value}"' for name, value in attributes.items())
        body = xml_body(
            f'<qn:QueryNotification xmlns:qn="{QUERY_TYPE}"{written} sid="0x01">'
            f"<qn:Message>{xml_text(text)}</qn:Message></qn:QueryNotification>"
        )
        sender = system_dialog(
            home, QUERY_SERVICE, QUERY_CONTRACT, service, broker_instance, self._guids
        )
        message_type = home.broker.message_types.get(None, QUERY_TYPE)
        assert message_type is not None
        sender.send_sequence = 1
        self._delivery.transmit(sender, Message(message_type, body, 0))


def _delete(nested: dict[Any, dict[Any, Any]], outer: Hashable, inner: Hashable) -> None:
    del nested[outer][inner]
    if not nested[outer]:
        del nested[outer]
