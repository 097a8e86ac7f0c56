"""Event notifications: the broker itself sends a message when a queue needs a reader or turns off.

That is how a program outside the server gets activated. Each notification has one long dialog.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialogsql.engine.broker.built_ins import EVENT_CONTRACT, EVENT_SERVICE, EVENT_TYPE
from dialogsql.engine.broker.endpoints import Dialog, Endpoint, Group, State
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import EventNotification
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.system_names import xml_body, xml_text
from dialogsql.engine.broker.timers import MAX_LIFETIME
from dialogsql.engine.clock import SECOND

if TYPE_CHECKING:
    from dialogsql.engine.broker.broker import Broker
    from dialogsql.engine.instance import Engine

EVENTS = ("QUEUE_ACTIVATION", "BROKER_QUEUE_DISABLED")
SERVER_NAME = "dialogsql"


class EventPost:
    def __init__(self, engine: Engine, broker: Broker) -> None:
        self._engine = engine
        self._broker = broker
        self._dialogs: dict[EventNotification, Endpoint] = {}

    def subscribers(self, queue: Queue, event: str | None = None) -> list[EventNotification]:
        return [
            each
            for each in queue.database.broker.event_notifications.all(None)
            if each.queue is queue and (event is None or event in each.events)
        ]

    def announce(self, queue: Queue, event: str) -> None:
        for notification in self.subscribers(queue, event):
            sender = self._dialog_for(notification)
            message_type = queue.database.broker.message_types.get(None, EVENT_TYPE)
            assert message_type is not None
            message = Message(message_type, self._body(queue, event), sender.send_sequence)
            sender.send_sequence += 1
            self._broker.delivery.transmit(sender, message)

    def withdraw(self, notification: EventNotification) -> None:
        if sender := self._dialogs.pop(notification, None):
            self._broker.ending.carry_out(sender, None, is_cleanup=False)

    def _dialog_for(self, notification: EventNotification) -> Endpoint:
        sender = self._dialogs.get(notification)
        if sender is not None and sender.state is State.CONVERSING:
            return sender
        self.withdraw(notification)
        directory = notification.queue.database.broker
        service = directory.services.get(None, EVENT_SERVICE)
        contract = directory.contracts.get(None, EVENT_CONTRACT)
        assert service is not None
        assert contract is not None
        guids = self._engine.guids
        expires = self._engine.clock.now() + MAX_LIFETIME * SECOND
        dialog = Dialog(guids.new(), expires, notification.broker_instance, is_encrypted=False)
        group = Group(guids.new(), service)
        far_service = notification.service_name
        sender = Endpoint(
            guids.new(), dialog, group, contract, far_service, None, is_initiator=True
        )
        sender.state = State.CONVERSING
        self._dialogs[notification] = sender
        return sender

    def _body(self, queue: Queue, event: str) -> bytes:
        task = self._engine.scheduler.current
        fields = {
            "EventType": event,
            "PostTime": self._engine.clock.utc_now().isoformat(timespec="milliseconds"),
            "SPID": str(0 if task is None else task.client.pid),
            "ServerName": SERVER_NAME,
            "LoginName": "sa",
            "UserName": "dbo",
            "DatabaseName": queue.database.name,
            "SchemaName": queue.schema,
            "ObjectName": queue.name,
            "ObjectType": "QUEUE",
        }
        content = "".join(f"<{tag}>{xml_text(text)}</{tag}>" for tag, text in fields.items())
        return xml_body(f"<EVENT_INSTANCE>{content}</EVENT_INSTANCE>")
