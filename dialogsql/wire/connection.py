"""One socket, from its first byte to its session's end.

However it ends, the session is rolled back at once, even in the middle of a wait.
"""

from __future__ import annotations

import asyncio
import secrets
import socket
from typing import TYPE_CHECKING, cast

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.interpreter.recovery import unexpected
from dialogsql.wire import replies
from dialogsql.wire.backend import Backend
from dialogsql.wire.login import Cancel, Login, Startup
from dialogsql.wire.outbox import Outbox
from dialogsql.wire.requests import MAX_MESSAGE_BYTES, Inbox

if TYPE_CHECKING:
    from dialogsql.wire.listener import Listener

LOGIN_SECONDS = 60
_READ_AHEAD_BYTES = 8 * 2**20


class Connection(asyncio.Protocol):
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._inbox = Inbox()
        self._secret = secrets.token_bytes(4)
        self._backend: Backend | None = None
        self._has_hung_up = False

    @property
    def is_logged_in(self) -> bool:
        return self._backend is not None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if (endpoint := transport.get_extra_info("socket")) is not None:
            endpoint.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            endpoint.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
        self._outbox = Outbox(self._transport)
        self._login = Login(self._inbox, self._outbox, self._listener.password)
        self._deadline = asyncio.get_running_loop().call_later(LOGIN_SECONDS, self.close)
        self._listener.connections[self] = None

    def data_received(self, data: bytes) -> None:
        self._inbox.feed(data)
        if self._backend is None:
            self._log_in()
        if self._backend is not None and self._backend.start_work():
            self._listener.wake()
        self._pace_reading()

    def eof_received(self) -> bool:
        """What came just before the end gets one turn, as from a client that sends and leaves."""
        task = None if self._backend is None else self._backend.session.task
        self._has_hung_up = True
        if task is None or task.wait is not None:
            self.close()
        self._listener.wake()
        return True

    def connection_lost(self, cause: Exception | None) -> None:
        self.close()

    def pause_writing(self) -> None:
        self._outbox.is_behind = True

    def resume_writing(self) -> None:
        self._outbox.catch_up()
        self._listener.wake()

    def after_turn(self) -> None:
        if self._backend is None:
            return
        if self._has_hung_up or not self._backend.session.is_open:
            self.close()
            return
        self._backend.pass_on_notifications()
        self._outbox.flush()
        self._backend.start_work()
        self._pace_reading()

    def cancel_if_named(self, request: Cancel) -> None:
        if self._backend is None or self._backend.session.client.pid != request.pid:
            return
        if secrets.compare_digest(request.secret, self._secret):
            self._backend.session.cancel()

    def close(self) -> None:
        if self not in self._listener.connections:
            return
        del self._listener.connections[self]
        self._deadline.cancel()
        if self._backend is not None:
            self._backend.close(None if self._has_hung_up else _closed_by_server())
            self._listener.wake()  # others may have been waiting for its locks
        self._outbox.close()

    def _log_in(self) -> None:
        try:
            while self._backend is None and (request := self._inbox.take()):
                outcome = self._login.hear(request)
                if isinstance(outcome, Cancel):
                    self._listener.cancel(outcome)
                    self.close()
                    return
                if outcome is not None:
                    self._admit(outcome)
        except Exception as cause:
            error = cause if isinstance(cause, SqlError) else unexpected(cause)
            self._outbox.send(replies.error(error, level="FATAL"))
            self.close()
        self._outbox.flush()

    def _admit(self, startup: Startup) -> None:
        self._outbox.send(replies.authentication(replies.ACCEPTED))
        session = self._listener.open_session(startup)
        self._deadline.cancel()
        self._inbox.limit = MAX_MESSAGE_BYTES
        self._backend = Backend(session, self._inbox, self._outbox)
        self._backend.greet(startup.settings, self._secret)
        self._listener.wake()

    def _pace_reading(self) -> None:
        """Read far ahead, since only reading shows that a waiting client has gone."""
        if len(self._inbox) > _READ_AHEAD_BYTES and self._inbox.has_news:
            self._transport.pause_reading()
        else:
            self._transport.resume_reading()


def _closed_by_server() -> SqlError:
    message = "terminating connection due to administrator command"
    detail = "The server is stopping, was reset, or closed this session."
    return SqlError(UNNUMBERED, message, sqlstate="57P01", detail=detail)
