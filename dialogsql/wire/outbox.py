"""What is on its way to a client.

A client that does not read holds up only its own session, which waits before it sends more rows.
Notifications and warnings cannot wait, so a client that lets too many pile up is dropped.
"""

import asyncio

from dialogsql.engine.scheduler import Scheduler, Task, Wait

MAX_UNREAD_BYTES = 16 * 2**20
_WRITE_BYTES = 64 * 2**10


class Outbox:
    def __init__(self, transport: asyncio.WriteTransport) -> None:
        self._transport = transport
        self._gathered = bytearray()
        self._piled_up = 0  # since the client fell behind
        self._waiting: tuple[Scheduler, Task] | None = None
        self.is_behind = False

    def send(self, message: bytes) -> None:
        self._gathered += message
        if self.is_behind:
            self._piled_up += len(message)
            if self._piled_up > MAX_UNREAD_BYTES:
                self._transport.abort()
        if len(self._gathered) >= _WRITE_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._gathered:
            data, self._gathered = self._gathered, bytearray()
            if not self._transport.is_closing():
                self._transport.write(data)

    def wait_for_room(self, scheduler: Scheduler) -> None:
        """Only a task may call this. As any wait, it can be canceled."""
        while self.is_behind:
            self._waiting = scheduler, scheduler.running_task()
            try:
                scheduler.block(Wait("the client to read"))
            finally:
                self._waiting = None

    def catch_up(self) -> None:
        self.is_behind = False
        self._piled_up = 0
        if self._waiting is not None:
            scheduler, task = self._waiting
            scheduler.wake(task)

    def close(self) -> None:
        self.flush()
        if self.is_behind:
            self._transport.abort()  # closing would wait for it to read
        else:
            self._transport.close()
