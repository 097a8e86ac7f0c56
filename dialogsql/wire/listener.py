"""Accepts connections, and keeps what they share."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Callable
from itertools import count

from dialogsql.engine.errors import limit_exceeded
from dialogsql.interpreter.server import Server
from dialogsql.interpreter.session import Session
from dialogsql.wire.connection import Connection
from dialogsql.wire.login import Cancel, Password, Startup

MAX_SESSIONS = 500
_LONGEST_NAME = 63


class Listener:
    """Its owner drives the scheduler: soon after each `wake`, and with `after_turn` after it."""

    def __init__(
        self, server: Server, database: str, password: Password | None, wake: Callable[[], None]
    ) -> None:
        self.server = server
        self.password = password
        self.wake = wake
        self.connections: dict[Connection, None] = {}  # oldest first
        self._database = database
        self._accepting: asyncio.Server | None = None

    async def start(self, bound: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        self._accepting = await loop.create_server(
            lambda: Connection(self), sock=bound, backlog=socket.SOMAXCONN
        )

    async def stop(self) -> None:
        if self._accepting is not None:
            self._accepting.close()
        for connection in list(self.connections):
            connection.close()
        await asyncio.sleep(0)  # a transport lets go of its socket in the loop's next round

    def after_turn(self) -> None:
        for connection in list(self.connections):
            connection.after_turn()

    def open_session(self, startup: Startup) -> Session:
        if sum(connection.is_logged_in for connection in self.connections) >= MAX_SESSIONS:
            error = limit_exceeded("the number of connections", MAX_SESSIONS)
            error.sqlstate = "53300"
            raise error
        database = startup.database
        databases = self.server.engine.databases
        # These two are what clients ask for when they are told no database.
        if database in (startup.user, "postgres") and databases.get(None, database) is None:
            database = self._database if databases.get(None, self._database) else "master"
        return self.server.connect(self._free_name(startup.user), lambda output: None, database)

    def cancel(self, request: Cancel) -> None:
        for connection in self.connections:
            connection.cancel_if_named(request)
        self.wake()

    def _free_name(self, user: str) -> str:
        """The shell's commands and the trace tell sessions apart by name."""
        taken = {session.name for session in self.server.sessions.values()}
        name = user[:_LONGEST_NAME]
        numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
        return next(each for each in numbered if each not in taken)
