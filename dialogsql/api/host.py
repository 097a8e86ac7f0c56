"""The engine's side of an `Instance`: its server, and the way in to it from any thread."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from dialogsql.api.engine_thread import engine_thread
from dialogsql.api.errors import DatabaseError, OperationalError, ProgrammingError, translated
from dialogsql.api.hints import Hints
from dialogsql.api.servers import Servers
from dialogsql.api.thread_driver import Callers, ThreadDriver
from dialogsql.engine.clients import Client
from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import Config
from dialogsql.engine.notifications import Notified
from dialogsql.engine.scheduler import Task
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime.output import Failed, Output, Printed, Sink, Warned
from dialogsql.interpreter.server import Server

if TYPE_CHECKING:
    from dialogsql.api.serving import Serving

T = TypeVar("T")


class Host:
    def __init__(self, config: Config, quiet_seconds: float) -> None:
        self.engine_thread = engine_thread()
        self._callers = Callers(self.engine_thread, quiet_seconds)
        self.is_open = True
        self.activation_messages: list[str] = []
        self.activation_errors: list[DatabaseError] = []
        self.hints = Hints()
        self.awaiting_notifications: list[Task] = []
        self._running_scripts = 0
        self._serving: Serving | None = None
        self._start_server(config)

    # Called from the program's threads.

    def call(self, work: Callable[[], T]) -> T:
        caller = threading.current_thread()

        def visit() -> T:
            self._callers.enter(caller)
            try:
                return work()
            finally:
                self._callers.leave(caller)

        return self.engine_thread.run(visit)

    def call_to_close(self, close: Callable[[], None]) -> None:
        """Closing never fails, even where the engine cannot be waited for."""
        if self.engine_thread.is_reachable:
            self.call(close)
        else:
            self.engine_thread.post(close)

    # Called on the engine's thread.

    def new_driver(self) -> ThreadDriver:
        return ThreadDriver(self.server.engine, self._callers)

    def check_open(self) -> None:
        if not self.is_open:
            raise ProgrammingError("the instance is closed")

    def connect(self, name: str, sink: Sink, database: str, dialect: str | None) -> Connection:
        self.check_open()
        try:
            return self.server.connect(name, sink, database, dialect)
        except SqlError as cause:
            raise translated(cause, OperationalError) from None

    @contextmanager
    def running_script(self) -> Iterator[None]:
        """A shell's hints and trace watch the engine for good, so they are dropped afterwards."""
        self._running_scripts += 1
        try:
            yield
        finally:
            self._running_scripts -= 1
            if not self._running_scripts:
                events = self.server.engine.events
                for kind, observer in self._observers() - self._own_observers:
                    events.unsubscribe(kind, observer)
                self.server.state.history = None

    def serve(self, port: int, tds_port: int) -> Servers:
        from dialogsql.api.serving import Serving

        self.check_open()
        if self._serving is None:
            before = self._observers()
            self._serving = Serving(self.server, self.engine_thread, port, tds_port)
            self._own_observers |= self._observers() - before
            self._callers.include_clients = True
        servers = self._serving.servers
        if port not in (0, servers.port) or tds_port not in (0, servers.tds_port):
            raise ProgrammingError(f"the instance is serving already, at {servers}")
        return servers

    def reset(self) -> None:
        self.server.close()
        self._start_server(self.server.engine.config)

    def close(self) -> None:
        self.is_open = False
        if self._serving is not None:
            self._serving.stop()
            self._serving = None
        self.server.close()

    def _start_server(self, config: Config) -> None:
        self.server = Server(config, self._log)
        self.server.engine.events.subscribe(Notified, self._wake_listeners)
        self.hints.follow(self.server)
        if self._serving is not None:
            self._serving.follow(self.server)
        self._own_observers = self._observers()

    def _observers(self) -> set[tuple[type, Callable[[Any], None]]]:
        wanted = self.server.engine.events.wanted
        return {(kind, observer) for kind, observers in wanted.items() for observer in observers}

    def _wake_listeners(self, _: Notified) -> None:
        for task in self.awaiting_notifications:
            self.server.engine.scheduler.wake(task)

    def _log(self, client: Client, output: Output) -> None:
        if isinstance(output, Failed):
            self.activation_errors.append(translated(output.error))
        elif isinstance(output, Printed | Warned):
            self.activation_messages.append(message_text(output))


def message_text(output: Printed | Warned) -> str:
    if isinstance(output, Printed):
        return output.text
    return f"{output.warning.level}: {output.warning.message}"
