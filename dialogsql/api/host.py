"""The engine's side of an `Instance`: its server, and the way in to it from any thread."""

import threading
from collections.abc import Callable
from typing import TypeVar

from dialogsql.api.engine_thread import engine_thread
from dialogsql.api.errors import DatabaseError, OperationalError, ProgrammingError, translated
from dialogsql.api.pace import Callers, Pace
from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import Config
from dialogsql.interpreter.output import Failed, Output, Printed, Sink, Warned
from dialogsql.interpreter.server import Server
from dialogsql.interpreter.session import Session

T = TypeVar("T")


class Host:
    def __init__(self, config: Config, patience: float) -> None:
        self.engine_thread = engine_thread()
        self._callers = Callers(self.engine_thread, patience)
        self.server = Server(config, self._log)
        self.is_open = True
        self.activation_messages: list[str] = []
        self.activation_errors: list[DatabaseError] = []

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

    def pace(self) -> Pace:
        return Pace(self.server.engine, self._callers)

    def check_open(self) -> None:
        if not self.is_open:
            raise ProgrammingError("the instance is closed")

    def connect(self, name: str, sink: Sink, database: str) -> Session:
        self.check_open()
        try:
            return self.server.connect(name, sink, database)
        except SqlError as cause:
            raise translated(cause, OperationalError) from None

    def reset(self) -> None:
        self.server.close()
        self.server = Server(self.server.engine.config, self._log)

    def close(self) -> None:
        self.is_open = False
        self.server.close()

    def _log(self, session: Session, output: Output) -> None:
        if isinstance(output, Failed):
            self.activation_errors.append(translated(output.error))
        elif isinstance(output, Printed | Warned):
            self.activation_messages.append(message_text(output))


def message_text(output: Printed | Warned) -> str:
    if isinstance(output, Printed):
        return output.text
    return f"{output.warning.level}: {output.warning.message}"
