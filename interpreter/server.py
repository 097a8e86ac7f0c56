"""A server is an engine and the sessions connected to it. Every front end starts here."""

import os
from collections.abc import Callable
from functools import partial

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.system_names import MANUAL_SPELLING_WARNING
from dialogsql.engine.clients import Client
from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.engine.instance import Config, Engine
from dialogsql.engine.observers import Cautioned
from dialogsql.engine.scheduler import Task
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter import contents, memory
from dialogsql.interpreter.batches import run_activated
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime.events import OddlyDecoded
from dialogsql.interpreter.runtime.killing import with_statement_timeout
from dialogsql.interpreter.runtime.output import Failed, Output, Printed, Sink, unexpected
from dialogsql.interpreter.runtime.server_state import ServerState
from dialogsql.interpreter.runtime.session import Session, canceled
from dialogsql.interpreter.values.compiled import Rules
from dialogsql.interpreter.values.dialect import DIALECTS
from dialogsql.interpreter.values.types import SqlType

# Takes the output of activated procedures, whose sessions nobody is connected to.
Log = Callable[[Client, Output], None]

_HALF_MADE = "It struck a commit or rollback. That went on, but one change may be half made."


class Server:
    def __init__(self, config: Config, log: Log) -> None:
        contents.register()
        self.engine = Engine(config, self._start_reader)
        self.rules = Rules(config.strict, self._warn_running_session, self._note_odd_text)
        self.connections: dict[int, Connection] = {}  # by PID, in the order they were opened
        self.sessions: dict[int, Session] = {}  # the same, for the interpreter's own use
        self.messages: dict[int, str] = {}  # from sp_addmessage
        self.state = ServerState()
        self._log = log
        self._warned: set[str] = set()
        self._stop_watching: Callable[[], None] = lambda: None
        self.engine.events.subscribe(Cautioned, lambda event: self.rules.warn(event.warning))
        self.engine.events.on_bug = self._report_bug

    def connect(
        self,
        name: str,
        sink: Sink,
        database: str = "master",
        dialect: str | None = None,
        *,
        reports_details: bool = False,
    ) -> Connection:
        """No `dialect` means the instance's. `runtime.output` says what `reports_details` adds."""
        found = self.engine.databases.get(None, database)
        if found is None:
            hint = did_you_mean(database, (each.name for each in self.engine.databases.all(None)))
            message = f'database "{database}" does not exist'
            raise SqlError(4060, message, sqlstate="3D000", hint=hint)
        chosen = DIALECTS[dialect or self.engine.config.dialect]
        transaction = self.engine.connect(name)
        return self._admit(
            Session(self, transaction, found, sink, chosen, reports_details=reports_details)
        )

    def running_connection(self) -> Connection | None:
        task = self.engine.scheduler.current
        return None if task is None else self.connections.get(task.client.pid)

    def disconnect(self, session: Session) -> None:
        """Stop what the session is running, roll it back and end its LISTENs."""
        if self.sessions.pop(session.client.pid, None) is None:
            return
        del self.connections[session.client.pid]
        session.running.is_open = False
        scheduler = self.engine.scheduler
        if session.running.task is not None and session.running.task is not scheduler.current:
            session.redirect(lambda output: None)
            scheduler.stop(session.running.task, canceled())
        session.control.rollback()
        for tidy in session.owned.on_close:
            tidy()
        self.engine.disconnect(session.transaction)
        self.state.note_departure()

    def close(self) -> None:
        """Disconnect everyone. A task that is left waiting is never garbage-collected."""
        self._stop_watching()
        self.engine.stop()
        for session in list(self.sessions.values()):
            self.disconnect(session)

    def limit_memory(self) -> None:
        """Hold the process to the environment's limit until `close`. A bad one is a ValueError."""
        name = memory.LIMIT_VARIABLE
        setting = os.environ.get(name) or str(memory.DEFAULT_MEGABYTES)
        if not setting.isdecimal() or len(setting) > 9:
            raise ValueError(f'{name} must be a number of megabytes, not "{setting}"')
        self._stop_watching = memory.MemoryWatch(int(setting), self.engine).stop

    def is_news(self, warning: SqlWarning) -> bool:
        if warning is MANUAL_SPELLING_WARNING and self.engine.config.manual_names:
            return False  # the spelling is our own, and the script's is SQL Server's
        if not warning.once:
            return True
        is_new = warning.message not in self._warned
        self._warned.add(warning.message)
        return is_new

    def _admit(self, session: Session) -> Connection:
        self.sessions[session.client.pid] = session
        session.settings.on_statement_timeout = partial(
            session.wrap_statements, with_statement_timeout
        )
        self.connections[session.client.pid] = connection = Connection(session)
        return connection

    def _running_session(self) -> Session | None:
        """For what happens outside any statement, as when a timer fires, the oldest stands in."""
        task = self.engine.scheduler.current
        session = None if task is None else self.sessions.get(task.client.pid)
        return session or next(iter(self.sessions.values()), None)

    def _warn_running_session(self, warning: SqlWarning) -> None:
        if session := self._running_session():
            session.warn(warning)

    def _note_odd_text(self, data: bytes, target: SqlType) -> None:
        self.engine.events.emit(OddlyDecoded(data, target))

    def _report_bug(self, bug: Exception, struck_a_change: bool) -> None:
        error = unexpected(bug)
        if not struck_a_change:  # it was only in a trace or a hint, so the statement stands
            warning = SqlWarning(error.message, "01000", error.detail, error.hint, once=True)
            self._warn_running_session(warning)
        elif session := self._running_session():
            error.detail = "\n".join(filter(None, [_HALF_MADE, error.detail]))
            session.report(error)

    def _start_reader(
        self, queue: Queue, transaction: Transaction, on_exit: Callable[[bool], None]
    ) -> Task:
        sink = partial(self._log_reader, queue, transaction.client)
        session = Session(
            self, transaction, queue.database, sink, DIALECTS[self.engine.config.dialect]
        )
        return self._admit(session).start_task(partial(run_activated, session, queue, on_exit))

    def _log_reader(self, queue: Queue, client: Client, output: Output) -> None:
        """Scripts search the error log for these words, so they are SQL Server's."""
        if isinstance(output, Printed | Failed):
            text = output.text if isinstance(output, Printed) else output.error.message
            running = queue.monitor and queue.monitor.readers.get(client)
            procedure = (running and running.activation.procedure) or queue
            source = f"'{procedure.quoted}' running on queue '{queue.database.name}.{queue.key}'"
            entry = f"The activated proc {source} output the following:  '{text}'"
            self.state.log(self.engine.clock.now(), client, entry)
        self._log(client, output)
