"""What all the sessions of a server share, besides the engine."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from dialogsql.engine.clients import Client
from dialogsql.grammar.nodes import Node
from dialogsql.interpreter.runtime.events import PastEvent

_LOG_LENGTH = 10_000


class LogEntry(NamedTuple):
    time: int
    pid: int
    is_background: bool
    text: str


class ServerState:
    def __init__(self) -> None:
        self.error_logs: list[deque[LogEntry]] = []  # the current one, then its archives
        self.start_new_log()
        self.message_options: dict[int, tuple[int, bool]] = {}  # the level, and whether to log
        self.has_old_types = False  # whether text, ntext or image has been named
        self.history: deque[PastEvent] | None = None  # None unless an observer keeps it
        self.configured: dict[str, int] = {}  # by sp_configure
        self.in_use: dict[str, int] = {}  # the same, as of the last RECONFIGURE
        # Surrounds each DDL statement, once an event notification or a trigger listens to any.
        self.watch_ddl: Callable[[Node, Any], AbstractContextManager[None]] | None = None
        self.awaiting_departure: list[Callable[[], None]] = []

    def start_new_log(self) -> None:
        self.error_logs.insert(0, deque(maxlen=_LOG_LENGTH))
        del self.error_logs[7:]

    def log(self, time: int, client: Client, text: str) -> None:
        self.error_logs[0].append(LogEntry(time, client.pid, client.is_background, text[:4000]))

    def note_departure(self) -> None:
        """A session has left a database, for which an ALTER DATABASE may be waiting."""
        while self.awaiting_departure:
            self.awaiting_departure.pop()()
