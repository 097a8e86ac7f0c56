"""What is on its way to a client, in order, and written only as fast as the socket drains.

A client that does not read holds up only its own session, which waits before it sends more rows.
Notifications and warnings cannot wait, so a client that lets too many pile up is dropped. One
commit may bring any number of notifications at once, so those count only once it has stalled.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator

from dialogsql.engine.scheduler import Scheduler, Task, Wait

MAX_UNREAD_BYTES = 16 * 2**20
STALL_SECONDS = 5
_WRITE_BYTES = 64 * 2**10


class Outbox:
    """`on_unflushed` asks for a `flush` before long, and `on_overflow` for the client's end."""

    def __init__(
        self,
        transport: asyncio.WriteTransport,
        on_unflushed: Callable[[], None],
        on_overflow: Callable[[], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()  # a task may write while the loop is at rest
        self._transport = transport
        self._on_unflushed = on_unflushed
        self._on_overflow = on_overflow
        self._gathered = bytearray()
        self._queued: deque[tuple[Iterator[bytes], int]] = deque()  # each with its size
        self._piled_up = 0  # by `send`, since the socket was last full
        self._stall: asyncio.TimerHandle | None = None  # set while the socket is full
        self._waiting: tuple[Scheduler, Task] | None = None
        self.is_behind = False

    def send(self, message: bytes) -> None:
        if not self.is_behind:
            if not self._gathered:
                self._on_unflushed()
            self._gathered += message
            if len(self._gathered) >= _WRITE_BYTES:
                self.flush()
            return
        self._queued.append((iter([message]), len(message)))
        self._piled_up += len(message)
        if self._piled_up > MAX_UNREAD_BYTES:
            self._overflow()

    def send_lazily(self, messages: Iterator[bytes], size: int) -> None:
        """Each message is built only when there is room for it. `size` is that of them all."""
        self._queued.append((messages, size))
        self._drain()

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

    def fall_behind(self) -> None:
        self.is_behind = True
        self._stall = self._loop.call_later(STALL_SECONDS, self._check_stall)

    def catch_up(self) -> None:
        self._forget_stall()
        self.is_behind = False
        self._piled_up = 0
        self._drain()
        if self._waiting is not None and not self.is_behind:
            scheduler, task = self._waiting
            scheduler.wake(task)

    def close(self) -> None:
        self.flush()
        self._forget_stall()
        self._queued.clear()
        if self.is_behind:
            self._transport.abort()  # closing would wait for it to read
        else:
            self._transport.close()

    def _drain(self) -> None:
        while self._queued and not self.is_behind:
            messages, size = self._queued.popleft()
            if (message := next(messages, None)) is not None:
                self._queued.appendleft((messages, size - len(message)))
                self.send(message)

    def _check_stall(self) -> None:
        if sum(size for _, size in self._queued) > MAX_UNREAD_BYTES:
            self._overflow()
        else:
            self.fall_behind()

    def _forget_stall(self) -> None:
        if self._stall is not None:
            self._stall.cancel()
            self._stall = None

    def _overflow(self) -> None:
        self._queued.clear()
        if not self._transport.is_closing():
            self._on_overflow()
            self._transport.abort()
