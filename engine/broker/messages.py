"""Messages, and the inbox in which one endpoint's messages wait.

Invariant: an inbox is sorted by sequence number. A timer's is -2 and an Error's -1, which is all it
takes for them to be received first. EndDialog has an ordinary number, and so keeps its place.
"""

from collections.abc import Iterator
from enum import IntEnum

from dialogsql.engine.broker.contracts import MessageType

TIMER_SEQUENCE = -2
ERROR_SEQUENCE = -1


class Status(IntEnum):
    """The status column of a queue. Only RETENTION keeps messages that are not ready."""

    RECEIVED = 0
    READY = 1
    SENT = 3


class Message:
    __slots__ = ("body", "next", "order", "origin", "sequence", "time", "type")

    def __init__(
        self, message_type: MessageType, body: bytes | None, sequence: int, origin: object = None
    ) -> None:
        self.type = message_type
        self.body = body
        self.sequence = sequence  # within one direction of the dialog
        self.origin = origin  # the sender's note of where it came from, for observers
        self.order = 0  # within the queue, set on arrival
        self.time = 0  # when it joined a queue or the transmission queue
        self.next: Message | None = None


class Inbox:
    """A linked list, since an empty deque would be most of a dialog's memory."""

    __slots__ = ("_last", "first", "retained", "taken")

    def __init__(self) -> None:
        self.first: Message | None = None
        self._last: Message | None = None
        self.taken: list[Message] | None = None  # by a RECEIVE that has not committed
        self.retained: list[tuple[Status, Message]] | None = None

    def __iter__(self) -> Iterator[Message]:
        message = self.first
        while message is not None:
            yield message
            message = message.next

    def rows(self) -> list[tuple[Status, Message]]:
        """The committed rows, whether or not an open transaction has received them."""
        ready = (*self, *(self.taken or ()))
        return [(Status.READY, message) for message in ready] + (self.retained or [])

    def add(self, message: Message) -> None:
        before = self._last
        if before is not None and before.sequence >= message.sequence:
            before = self._predecessor(message)
        if before is None:
            message.next, self.first = self.first, message
        else:
            message.next, before.next = before.next, message
        if message.next is None:
            self._last = message

    def take(self, limit: int) -> list[Message]:
        messages: list[Message] = []
        while limit and (message := self.first) is not None:
            self.first, message.next = message.next, None
            messages.append(message)
            limit -= 1
        if self.first is None:
            self._last = None
        if self.taken is None:
            self.taken = messages.copy()
        else:
            self.taken += messages
        return messages

    def put_back(self, messages: list[Message]) -> None:
        """Undo the latest `take`."""
        assert self.taken is not None
        del self.taken[-len(messages) :]
        for message in reversed(messages):
            self.add(message)

    def retain(self, status: Status, message: Message) -> None:
        if self.retained is None:
            self.retained = []
        self.retained.append((status, message))

    def forget_last_retained(self) -> None:
        assert self.retained is not None
        self.retained.pop()
        self.retained = self.retained or None

    def oldest_order(self) -> int:
        """Only timers and Errors jump the line, so the oldest is near the front."""
        message = self.first
        assert message is not None
        oldest = message.order
        while message.sequence < 0 and message.next is not None:
            message = message.next
            oldest = min(oldest, message.order)
        return oldest

    def _predecessor(self, message: Message) -> Message | None:
        before = None
        for other in self:
            if (other.sequence, other.order) > (message.sequence, message.order):
                break
            before = other
        return before
