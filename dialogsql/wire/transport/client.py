"""One client's socket, from its first byte to its session's end. Each protocol has a subclass.

However the socket ends, the session is rolled back at once, even in the middle of a wait.
"""

from __future__ import annotations

import asyncio
import socket
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, cast

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.interpreter.connection import Connection
from dialogsql.wire.transport.outbox import MAX_UNREAD_BYTES, Outbox

if TYPE_CHECKING:
    from dialogsql.wire.transport.listener import Listener

LOGIN_SECONDS = 60
_READ_AHEAD_BYTES = 8 * 2**20


class ClientSocket(asyncio.Protocol, ABC):
    def __init__(self, listener: Listener) -> None:
        self.listener = listener
        self.session: Connection | None = None  # until it has logged in
        self._has_hung_up = False

    @abstractmethod
    def receive(self, data: bytes) -> None:
        """Keep the bytes. Before the login, also answer them, and call `admit` at its end."""

    @abstractmethod
    def waiting_bytes(self) -> int:
        """How many bytes are kept, or 0 until they hold a whole request."""

    @abstractmethod
    def answer_requests(self) -> None:
        """This runs as the session's task, so it can wait as a statement does."""

    @abstractmethod
    def send_unasked(self) -> None:
        """Send what answers no request, such as notifications."""

    @abstractmethod
    def end_session(self, reason: SqlError | None) -> None:
        """Close the session, and tell the client the reason if there is one."""

    @abstractmethod
    def hear_hint(self, cause: str, fix: str) -> None:
        """Its running statement has drawn a hint."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if (endpoint := transport.get_extra_info("socket")) is not None:
            endpoint.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            endpoint.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        self.outbox = Outbox(self._transport, self._ask_for_attention, self._log_overflow)
        self._deadline = asyncio.get_running_loop().call_later(LOGIN_SECONDS, self._time_out)
        self.listener.clients[self] = None

    def data_received(self, data: bytes) -> None:
        self.receive(data)
        if self._take_requests():
            self.listener.hurry()

    def eof_received(self) -> bool:
        """What came just before the end gets one turn, as from a client that sends and leaves."""
        self._has_hung_up = True
        if self.session is None or self.session.task is None or self.session.wait is not None:
            self.close()
        self._ask_for_attention()
        self.listener.wake()
        return True

    def connection_lost(self, cause: Exception | None) -> None:
        self.close()

    def pause_writing(self) -> None:
        self.outbox.fall_behind()

    def resume_writing(self) -> None:
        self.outbox.catch_up()
        self._ask_for_attention()
        self.listener.wake()

    def admit(self, session: Connection) -> None:
        self.session = session
        self._deadline.cancel()
        self.listener.admitted[session.client] = self
        self._ask_for_attention()
        self.listener.wake()

    def after_turn(self) -> None:
        if self.session is None or self not in self.listener.clients:
            return
        if self._has_hung_up or not self.session.is_open:
            self.close()
            return
        self.send_unasked()
        self.outbox.flush()
        self._take_requests()

    def close(self) -> None:
        if self not in self.listener.clients:
            return
        del self.listener.clients[self]
        self._deadline.cancel()
        if self.session is not None:
            del self.listener.admitted[self.session.client]
            self.end_session(None if self._has_hung_up else _closed_by_server(self.session))
            self.listener.wake()  # others may have been waiting for its locks
        self.outbox.close()

    def log_drop(self, reason: str) -> None:
        """Tell whoever runs the server, since the client may never hear why."""
        who = "a client that had not logged in" if self.session is None else self.session.client
        self.listener.log(f"dropped {who}: {reason}")

    def _log_overflow(self) -> None:
        self.log_drop(f"it stopped reading, with over {MAX_UNREAD_BYTES // 2**20} MiB left to send")

    def _time_out(self) -> None:
        self.log_drop(f"{LOGIN_SECONDS} seconds have passed")
        self.close()

    def _ask_for_attention(self) -> None:
        self.listener.in_need[self] = None

    def _answer_and_report(self) -> None:
        try:
            self.answer_requests()
        finally:
            self._ask_for_attention()

    def _take_requests(self) -> bool:
        """Start a task if there is something to answer, and say whether one was started."""
        session, waiting = self.session, self.waiting_bytes()
        # Read far ahead, since only reading shows that a waiting client has gone.
        if waiting > _READ_AHEAD_BYTES:
            self._transport.pause_reading()
        else:
            self._transport.resume_reading()
        if not waiting or session is None:
            return False
        if session.is_busy or self.outbox.is_behind or not session.is_open:
            return False
        session.start_task(self._answer_and_report)
        return True


def _closed_by_server(session: Connection) -> SqlError:
    message = "terminating connection due to administrator command"
    detail = "The server is stopping, was reset, or closed this session."
    if session.killed_by is not None:
        detail = f"It was killed by {session.killed_by}."
    return SqlError(UNNUMBERED, message, sqlstate="57P01", detail=detail)
