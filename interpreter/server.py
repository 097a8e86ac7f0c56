"""A server is an engine and the sessions connected to it. Every front end starts here.

server = Server(Config(), log)
session = server.connect("main", sink)
task = submit(session, Source("SELECT 1"))
server.engine.driver.finish(task)
"""

from collections.abc import Callable
from functools import partial

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.system_names import MANUAL_SPELLING_WARNING
from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.engine.events import Cautioned
from dialogsql.engine.instance import Config, Engine
from dialogsql.engine.scheduler import Task
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter.batches import run_activated
from dialogsql.interpreter.output import Output, Sink
from dialogsql.interpreter.recovery import unexpected
from dialogsql.interpreter.session import Session, canceled
from dialogsql.interpreter.values.compiled import Rules

# Takes the output of activated procedures, whose sessions nobody is connected to.
Log = Callable[[Session, Output], None]

_HALF_MADE = "It struck a commit or rollback. That went on, but one change may be half made."


class Server:
    def __init__(self, config: Config, log: Log) -> None:
        self.engine = Engine(config, self._start_reader)
        self.rules = Rules(config.strict, self._warn_running_session, self.engine.events.emit)
        self.sessions: dict[int, Session] = {}  # by PID, in the order they were opened
        self.messages: dict[int, str] = {}  # from sp_addmessage
        self._log = log
        self._warned: set[str] = set()
        self.engine.events.subscribe(Cautioned, lambda event: self.rules.warn(event.warning))
        self.engine.events.on_bug = self._report_bug

    def connect(self, name: str, sink: Sink, database: str = "master") -> Session:
        found = self.engine.databases.get(None, database)
        if found is None:
            hint = did_you_mean(database, (each.name for each in self.engine.databases.all(None)))
            message = f'database "{database}" does not exist'
            raise SqlError(4060, message, sqlstate="3D000", hint=hint)
        session = Session(self, self.engine.connect(name), found, sink)
        self.sessions[session.client.pid] = session
        return session

    def disconnect(self, session: Session) -> None:
        """Stop what the session is running, roll it back and end its LISTENs."""
        if self.sessions.pop(session.client.pid, None) is None:
            return
        session.is_open = False
        scheduler = self.engine.scheduler
        if session.task is not None and session.task is not scheduler.current:
            session.emit = lambda output: None
            scheduler.stop(session.task, canceled())
        session.control.rollback()
        for tidy in session.on_close:
            tidy()
        self.engine.disconnect(session.transaction)

    def close(self) -> None:
        """Disconnect everyone. A task that is left waiting is never garbage-collected."""
        self.engine.broker.activation.is_stopped = True
        for session in list(self.sessions.values()):
            self.disconnect(session)

    def is_news(self, warning: SqlWarning) -> bool:
        if warning is MANUAL_SPELLING_WARNING and self.engine.config.manual_names:
            return False  # the spelling is our own, and the script's is SQL Server's
        if not warning.once:
            return True
        is_new = warning.message not in self._warned
        self._warned.add(warning.message)
        return is_new

    def _running_session(self) -> Session | None:
        """For what happens outside any statement, as when a timer fires, the oldest stands in."""
        task = self.engine.scheduler.current
        session = None if task is None else self.sessions.get(task.client.pid)
        return session or next(iter(self.sessions.values()), None)

    def _warn_running_session(self, warning: SqlWarning) -> None:
        if session := self._running_session():
            session.warn(warning)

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
        session = Session(self, transaction, queue.database, lambda out: self._log(session, out))
        self.sessions[session.client.pid] = session
        work = partial(run_activated, session, queue, on_exit)
        session.task = self.engine.scheduler.spawn(session.client, work)
        return session.task
