"""The parts of the broker, wired together. Callers go straight to the part they need."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialogsql.engine.broker.activation import Activation, StartReader
from dialogsql.engine.broker.administration import Administration
from dialogsql.engine.broker.definitions import Definitions
from dialogsql.engine.broker.delivery import Delivery
from dialogsql.engine.broker.dialogs import Dialogs
from dialogsql.engine.broker.ending import Ending
from dialogsql.engine.broker.event_notifications import EventPost
from dialogsql.engine.broker.lifecycle import Lifecycle
from dialogsql.engine.broker.poison import PoisonWatch
from dialogsql.engine.broker.receiving import Receiving
from dialogsql.engine.broker.timers import Timers
from dialogsql.engine.broker.transmission import TransmissionQueue

if TYPE_CHECKING:
    from dialogsql.engine.instance import Engine


class Broker:
    def __init__(self, engine: Engine, start_reader: StartReader | None) -> None:
        # What acts on committed state.
        self.transmission = TransmissionQueue()
        self.lifecycle = Lifecycle(
            engine.clock, engine.events, engine.system_names, self.transmission
        )
        self.timers = Timers(engine.clock, engine.events, self.lifecycle)
        self.delivery = Delivery(engine, self.transmission, self.lifecycle, self.timers)
        self.event_post = EventPost(engine, self)
        self.activation = Activation(engine, self.event_post, start_reader)
        poison = PoisonWatch(
            engine.events, lambda queue: self.event_post.announce(queue, "BROKER_QUEUE_DISABLED")
        )

        # What statements call.
        self.definitions = Definitions(engine)
        self.administration = Administration(engine, self)
        self.dialogs = Dialogs(engine, self)
        self.receiving = Receiving(engine, poison)
        self.ending = Ending(engine.events, self)
