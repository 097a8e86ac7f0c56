"""Both servers for one instance, on loopback. All of this runs on the engine's thread."""

import asyncio
import logging
import socket
from contextlib import ExitStack
from functools import partial

from dialogsql.api.engine_thread import EngineThread
from dialogsql.api.servers import HOST, Servers
from dialogsql.insight.hints.adviser import Hint
from dialogsql.insight.hints.watcher import Watcher
from dialogsql.interpreter.server import Server
from dialogsql.wire.postgres.backend import Backend as PostgresBackend
from dialogsql.wire.tds.backend import Backend as TdsBackend
from dialogsql.wire.tds.login import Security
from dialogsql.wire.transport.async_driver import AsyncDriver
from dialogsql.wire.transport.listener import Listener

_LOG = logging.getLogger("dialogsql")


class Serving:
    def __init__(self, server: Server, thread: EngineThread, port: int, tds_port: int) -> None:
        with ExitStack() as on_failure:
            postgres, tds = (
                on_failure.enter_context(
                    socket.create_server((HOST, each), backlog=socket.SOMAXCONN)
                )
                for each in (port, tds_port)
            )
            on_failure.pop_all()
        self.servers = Servers(HOST, postgres.getsockname()[1], tds.getsockname()[1])
        self._thread = thread
        self._loop = thread.share_with(asyncio.new_event_loop)
        self._driver = AsyncDriver(self._loop, server.engine)
        self._listener = listener = Listener(server, "master", self._driver.wake, _LOG.warning)
        listener.hurry = self._driver.hurry
        self._driver.after_turn.append(listener.after_turn)
        self._watch(server)
        self._loop.run_until_complete(
            listener.start(postgres, partial(PostgresBackend, listener, None))
        )
        self._loop.run_until_complete(
            listener.start(tds, partial(TdsBackend, listener, Security()))
        )
        # The program's own calls may have woken a client's statement, or set a timer.
        thread.after_calls.append(self._driver.wake)

    def follow(self, server: Server) -> None:
        self._driver.engine = server.engine
        self._listener.follow(server)
        self._watch(server)

    def stop(self) -> None:
        self._thread.after_calls.remove(self._driver.wake)
        self._loop.run_until_complete(self._listener.stop())
        self._driver.stop()

    def _watch(self, server: Server) -> None:
        server.engine.clock.thaw()
        Watcher(server, self._hear_hint)

    def _hear_hint(self, hint: Hint) -> None:
        if hint.error is not None:
            hint.error.hint = f"{hint.cause} {hint.fix}"
        else:
            self._listener.pass_on(hint)
