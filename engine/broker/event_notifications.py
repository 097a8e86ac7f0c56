"""Event notifications: the broker itself sends a message when something happens.

A queue's say that it needs a reader or has turned off, which is how a program outside the server
gets activated. Those of a database or the server report DDL. Each has one long dialog.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from dialogsql.engine.broker.built_ins import EVENT_CONTRACT, EVENT_SERVICE, EVENT_TYPE
from dialogsql.engine.broker.delivery import Delivery
from dialogsql.engine.broker.ending import Ending
from dialogsql.engine.broker.endpoints import Dialog, Endpoint, Group, State
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import EventNotification
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.system_names import xml_body, xml_text
from dialogsql.engine.broker.timers import MAX_LIFETIME
from dialogsql.engine.clock import SECOND, Clock
from dialogsql.engine.databases import Database
from dialogsql.engine.guids import Guid, GuidSource
from dialogsql.engine.scheduler import Scheduler
from dialogsql.engine.transactions import Transaction

EVENTS = ("QUEUE_ACTIVATION", "BROKER_QUEUE_DISABLED")
SERVER_NAME = "dialogsql"


def notifications_on(transaction: Transaction | None, queue: Queue) -> list[EventNotification]:
    return notifications_in(transaction, queue.database, queue)


def notifications_in(
    transaction: Transaction | None, database: Database, scope: Queue | str
) -> list[EventNotification]:
    return database.broker.event_notifications.having(transaction, _scope_of, scope)


def subscribers(queue: Queue, event: str) -> list[EventNotification]:
    return [each for each in notifications_on(None, queue) if event in each.events]


def _scope_of(notification: EventNotification) -> list[Queue | str]:
    return [notification.scope]


def fanned_in(notifications: Iterable[EventNotification]) -> list[EventNotification]:
    """Of those WITH FAN_IN that have the same target, only one sends."""
    senders = {
        (each.service_name, each.broker_instance) if each.fans_in else each: each
        for each in notifications
    }
    return list(senders.values())


def elements(**texts: str) -> str:
    return "".join(f"<{tag}>{xml_text(text)}</{tag}>" for tag, text in texts.items())


def system_dialog(
    home: Database,
    service_name: str,
    contract_name: str,
    far_service: str,
    broker_instance: Guid | None,
    guids: GuidSource,
) -> Endpoint:
    """A dialog that the broker itself begins, from one of its own services."""
    service = home.broker.services.get(None, service_name)
    contract = home.broker.contracts.get(None, contract_name)
    assert service is not None
    assert contract is not None
    expires = home.clock.now() + MAX_LIFETIME * SECOND
    number = guids.dialog_number()
    dialog = Dialog(guids.new(), number, expires, broker_instance, is_encrypted=False)
    group = Group(guids.new(), guids.group_number(), service)
    sender = Endpoint(guids.new(), dialog, group, contract, far_service, None, is_initiator=True)
    sender.state = State.CONVERSING
    return sender


@dataclass(eq=False, repr=False)
class EventNotifier:
    _clock: Clock
    _guids: GuidSource
    _scheduler: Scheduler
    _delivery: Delivery
    _ending: Ending
    _dialogs: dict[EventNotification, Endpoint] = field(default_factory=dict)

    def post(self, queue: Queue, event: str) -> None:
        for notification in fanned_in(subscribers(queue, event)):
            details = elements(
                UserName="dbo",
                DatabaseName=queue.database.name,
                SchemaName=queue.schema,
                ObjectName=queue.name,
                ObjectType="QUEUE",
            )
            self.send(notification, self.event_instance(event, details))

    def send(self, notification: EventNotification, document: str) -> None:
        sender = self._dialog_for(notification)
        message_type = notification.database.broker.message_types.get(None, EVENT_TYPE)
        assert message_type is not None
        message = Message(message_type, xml_body(document), sender.send_sequence)
        sender.send_sequence += 1
        self._delivery.transmit(sender, message)

    def event_instance(self, event: str, details: str) -> str:
        """The XML that describes an event. `details` are the elements that are its own."""
        task = self._scheduler.current
        common = elements(
            EventType=event,
            PostTime=self._clock.utc_now().isoformat(timespec="milliseconds"),
            SPID=str(0 if task is None else task.client.pid),
            ServerName=SERVER_NAME,
            LoginName="sa",
        )
        return f"<EVENT_INSTANCE>{common}{details}</EVENT_INSTANCE>"

    def end_dialog(self, notification: EventNotification) -> None:
        if sender := self._dialogs.pop(notification, None):
            self._ending.apply(sender, None, is_cleanup=False)

    def _dialog_for(self, notification: EventNotification) -> Endpoint:
        sender = self._dialogs.get(notification)
        if sender is not None and sender.state is State.CONVERSING:
            return sender
        self.end_dialog(notification)
        sender = system_dialog(
            notification.database,
            EVENT_SERVICE,
            EVENT_CONTRACT,
            notification.service_name,
            notification.broker_instance,
            self._guids,
        )
        self._dialogs[notification] = sender
        return sender
