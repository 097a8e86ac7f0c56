"""The parts of the broker, wired together. Callers go straight to the part they need."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Protocol

from dialogsql.engine.broker import chosen_activation, query_notifications
from dialogsql.engine.broker.activation import Activation, StartReader
from dialogsql.engine.broker.administration import Administration
from dialogsql.engine.broker.definitions import Definitions
from dialogsql.engine.broker.delivery import Delivery
from dialogsql.engine.broker.dialogs import Dialogs
from dialogsql.engine.broker.ending import Ending
from dialogsql.engine.broker.event_notifications import EventNotifier
from dialogsql.engine.broker.lifecycle import Lifecycle
from dialogsql.engine.broker.poison import PoisonDetector
from dialogsql.engine.broker.receiving import Receiving
from dialogsql.engine.broker.routing import Router
from dialogsql.engine.broker.system_names import SystemNames
from dialogsql.engine.broker.timers import Timers
from dialogsql.engine.broker.transmission import TransmissionQueue
from dialogsql.engine.catalog import Namespace
from dialogsql.engine.clock import Clock
from dialogsql.engine.databases import Database
from dialogsql.engine.guids import GuidSource
from dialogsql.engine.observers import Events
from dialogsql.engine.scheduler import Scheduler
from dialogsql.engine.transactions import CommitWatchers, Transaction


class Host(Protocol):
    """What the broker needs of the server that it runs in."""

    clock: Clock
    events: Events
    guids: GuidSource
    scheduler: Scheduler
    system_names: SystemNames
    databases: Namespace[Database]
    commit_watchers: CommitWatchers

    def connect(self, name: str, *, is_background: bool) -> Transaction: ...


class Broker:
    def __init__(
        self,
        host: Host,
        start_reader: StartReader | None,
        *,
        strict: bool,
        is_explored: bool = False,
    ) -> None:
        self._host = host
        clock, events, guids = host.clock, host.events, host.guids

        # The parts that act on committed state.
        transmission = self.transmission = TransmissionQueue()
        lifecycle = Lifecycle(clock, events, host.system_names, transmission)
        self.timers = Timers(clock, events, lifecycle)
        router = Router(clock, events, host.databases, strict=strict)
        delivery = self._delivery = Delivery(
            clock, events, guids, host.scheduler, router, transmission, lifecycle, self.timers
        )
        self.ending = Ending(events, transmission, lifecycle, delivery)
        notifier = self.notifier = EventNotifier(
            clock, guids, host.scheduler, delivery, self.ending
        )
        connect = partial(host.connect, is_background=True)
        self.activation = (
            chosen_activation.ChosenActivation(
                clock, events, notifier, connect, None, start_chosen=start_reader
            )
            if is_explored
            else Activation(clock, events, notifier, connect, start_reader)
        )
        poison = PoisonDetector(events, partial(notifier.post, event="BROKER_QUEUE_DISABLED"))

        # The parts that statements call.
        self.dialogs = Dialogs(clock, events, guids, lifecycle, self.timers, delivery)
        self.receiving = Receiving(clock, events, host.scheduler, poison)
        self.definitions = Definitions(events, strict=strict)
        self.administration = Administration(
            host.databases, self.definitions, lifecycle, delivery, self.activation, notifier
        )

    @cached_property
    def query_notifications(self) -> query_notifications.QueryNotifications:
        host = self._host
        return query_notifications.QueryNotifications(
            host.clock, host.guids, host.databases, self._delivery, host.commit_watchers
        )
