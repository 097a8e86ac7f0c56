"""Accepts clients on any number of ports, and keeps the limits and names that they share."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Callable
from itertools import count

from dialogsql.engine.clients import Client
from dialogsql.engine.errors import limit_exceeded
from dialogsql.engine.instance import Disconnected
from dialogsql.insight.hints.adviser import Hint
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime.output import Sink
from dialogsql.interpreter.server import Server
from dialogsql.wire.transport.client import ClientSocket

MAX_SESSIONS = 500
_LONGEST_NAME = 63


class Listener:
    """Its owner drives the scheduler: soon after each `wake`, and with `after_turn` after it."""

    def __init__(
        self, server: Server, database: str, wake: Callable[[], None], log: Callable[[str], None]
    ) -> None:
        self.wake = wake
        self.hurry = wake  # its owner may put a function here that takes the turn at once
        self.log = log
        self.clients: dict[ClientSocket, None] = {}  # oldest first
        self.admitted: dict[Client, ClientSocket] = {}  # those that have logged in
        self.in_need: dict[ClientSocket, None] = {}  # of `after_turn`: an idle client costs nothing
        self._database = database
        self._ports: list[asyncio.Server] = []
        self.follow(server)

    def follow(self, server: Server) -> None:
        """Serve this one from now on, as after a reset."""
        self.server = server
        server.engine.events.subscribe(Disconnected, lambda event: self._attend_to(event.client))
        self.wake()

    @property
    def default_database(self) -> str:
        return (
            self._database if self.server.engine.databases.get(None, self._database) else "master"
        )

    async def start(self, bound: socket.socket, new_client: Callable[[], ClientSocket]) -> None:
        loop = asyncio.get_running_loop()
        self._ports.append(
            await loop.create_server(new_client, sock=bound, backlog=socket.SOMAXCONN)
        )

    async def stop(self) -> None:
        for port in self._ports:
            port.close()
        for client in list(self.clients):
            client.close()
        await asyncio.sleep(0)  # a transport lets go of its socket in the loop's next round

    def after_turn(self) -> None:
        for behind in self.server.engine.notifications.clients_behind():
            self._attend_to(behind)
        in_need, self.in_need = self.in_need, {}
        for client in in_need:
            client.after_turn()

    def connect(
        self,
        user: str,
        database: str,
        sink: Sink,
        dialect: str | None = None,
        *,
        reports_details: bool = False,
    ) -> Connection:
        if len(self.admitted) >= MAX_SESSIONS:
            error = limit_exceeded("the number of connections", MAX_SESSIONS)
            error.sqlstate = "53300"
            raise error
        name = self._free_name(user)
        return self.server.connect(name, sink, database, dialect, reports_details=reports_details)

    def pass_on(self, hint: Hint) -> None:
        if hint.session is not None and (client := self.admitted.get(hint.session.client)):
            client.hear_hint(hint.cause, hint.fix)

    def _attend_to(self, client: Client) -> None:
        if client in self.admitted:
            self.in_need[self.admitted[client]] = None

    def _free_name(self, user: str) -> str:
        """The shell's commands and the trace tell sessions apart by name."""
        taken = {session.name for session in self.server.connections.values()}
        name = user[:_LONGEST_NAME]
        numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
        return next(each for each in numbered if each not in taken)
