"""The transmission queue: messages that were committed and could not be delivered.

Invariant: once an endpoint has a message here, its later ones go behind it, so order is kept.
"""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialogsql.engine.broker.endpoints import Endpoint
    from dialogsql.engine.broker.messages import Message
    from dialogsql.engine.broker.routing import Obstacle


class Outbox:
    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle  # what stops the first message
        self.messages: deque[tuple[int, Message]] = deque()  # each with its place among all


class TransmissionQueue:
    def __init__(self) -> None:
        self.outboxes: dict[Endpoint, Outbox] = {}
        self._next_place = 0

    def hold(self, sender: Endpoint, message: Message, obstacle: Obstacle) -> None:
        if sender not in self.outboxes:
            self.outboxes[sender] = Outbox(obstacle)
        self.outboxes[sender].messages.append((self._next_place, message))
        self._next_place += 1

    def discard(self, sender: Endpoint) -> None:
        self.outboxes.pop(sender, None)

    def in_sending_order(self) -> list[tuple[Endpoint, Message]]:
        rows = [
            (place, sender, message)
            for sender, outbox in self.outboxes.items()
            for place, message in outbox.messages
        ]
        return [(sender, message) for _, sender, message in sorted(rows)]
