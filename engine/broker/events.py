"""What the broker tells observers. `engine.events` has the rules.

An event with a client happens inside that client's transaction, and may yet be rolled back. One
without is a committed fact.
"""

from typing import NamedTuple

from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.routing import Obstacle, Refusal
from dialogsql.engine.clients import Client


class DialogBegun(NamedTuple):
    client: Client
    endpoint: Endpoint


class Sent(NamedTuple):
    client: Client
    endpoint: Endpoint
    message: Message


class Received(NamedTuple):
    client: Client
    endpoint: Endpoint
    message: Message


class NothingReceived(NamedTuple):
    client: Client
    queue: Queue


class Moved(NamedTuple):
    client: Client
    endpoint: Endpoint
    origin: Group


class TimerSet(NamedTuple):
    client: Client
    endpoint: Endpoint
    seconds: int


class EndIssued(NamedTuple):
    client: Client
    endpoint: Endpoint
    error_code: int | None
    is_cleanup: bool


class Delivered(NamedTuple):
    sender: Endpoint | None  # None for a timer, or an Error from the broker itself
    receiver: Endpoint
    message: Message


class Held(NamedTuple):
    sender: Endpoint
    message: Message
    obstacle: Obstacle


class Refused(NamedTuple):
    """The far side would not take the message. Errors follow."""

    sender: Endpoint
    message: Message
    refusal: Refusal


class Dropped(NamedTuple):
    """A message for this endpoint will never be read: it came after the END, or lay unread."""

    endpoint: Endpoint
    message: Message
    was_queued: bool


class StateChanged(NamedTuple):
    endpoint: Endpoint
    before: State


class QueuePoisoned(NamedTuple):
    queue: Queue


class ReaderStarted(NamedTuple):
    queue: Queue
    reader: Client


class ReaderExited(NamedTuple):
    queue: Queue
    reader: Client
    ran_receive: bool
    failed: bool
