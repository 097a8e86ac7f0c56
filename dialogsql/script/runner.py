"""The shell's named sessions, and when each one runs.

Text runs until it ends or blocks. A blocked session is waited for only when its own next input
comes, or the script ends: until then the script may move to another session and unblock it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol
from weakref import WeakKeyDictionary

from dialogsql.engine.clients import Client
from dialogsql.engine.driver import MAX_FRUITLESS_JUMPS
from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import Disconnected
from dialogsql.engine.scheduler import InterruptedTask, Task, Wait
from dialogsql.grammar.source import Source
from dialogsql.interpreter.batches import Text
from dialogsql.interpreter.connection import Connection, ImplicitTransactions
from dialogsql.interpreter.runtime.output import (
    CopiedLines,
    Done,
    Failed,
    Output,
    ResultSet,
    Started,
)
from dialogsql.interpreter.server import Server
from dialogsql.script.display import messages
from dialogsql.script.display.printer import Printer
from dialogsql.script.display.tags import tag_of
from dialogsql.script.errors import Quit, ShellError, StopInput
from dialogsql.script.sequels import Sequel, Sequels

# Sees a session's output first, and returns what is still to be shown.
Intercept = Callable[[Output], Output | None]

FIRST_SESSION = "main"
_IMPLICIT = {True: ImplicitTransactions.OFF, False: ImplicitTransactions.POSTGRES}  # by AUTOCOMMIT


class Driver(Protocol):
    """How time passes while the shell waits. A script uses the engine's own."""

    def settle(self) -> None: ...

    def finish(self, task: Task) -> None: ...

    def advance(self, duration: int) -> None: ...


class Runner:
    def __init__(
        self,
        server: Server,
        printer: Printer,
        database: str = "master",
        name: str = FIRST_SESSION,
        dialect: str | None = None,
    ) -> None:
        self.server = server
        self.driver: Driver = server.engine.driver
        self.sessions: dict[str, Connection] = {}  # in the order they were opened
        self.left_running: set[Task | None] = set()  # what the user chose not to wait for
        self.error_count = 0
        self.last_error: SqlError | None = None
        self.sequels = Sequels()
        # For each session, the latest error that skipped the rest of a text.
        self.batch_enders: WeakKeyDictionary[Connection, SqlError] = WeakKeyDictionary()
        self.must_stop = False  # set where it is noticed, and acted on between texts
        self.is_pausing = False
        self.own_label: str | None = None  # starts the lines of the current session
        self._intercept: Intercept | None = None
        self._gave_rows: set[Connection] = set()  # in the statement that each is running
        self._first_pids: dict[str, int] = {}  # a session that reconnects keeps its place
        self._disconnected: list[Client] = []  # since the last `catch_up`
        server.engine.events.subscribe(Disconnected, self._note_disconnection)
        self.printer = printer
        self._variables = printer.variables
        self.current = self._connect(name, database, dialect)

    @property
    def is_busy(self) -> bool:
        return any(session.is_busy for session in self.server.connections.values())

    @property
    def dialect(self) -> str:
        return self.current.dialect

    # Running text.

    def parse(self, source: Source) -> Text:
        return self.current.parse(source)

    def run(self, text: Text, *, is_whole: bool = True) -> None:
        """Start the text in the current session, and let all run that can."""
        if not text:
            return
        self.wait()
        self.start(self.current, text, is_whole=is_whole)

    def start(self, session: Connection, text: Text, *, is_whole: bool = True) -> None:
        if session.is_busy:
            raise ShellError(
                f'session "{session.name}" is still busy, so this did not run',
                "\\session NAME moves to another, \\wait waits for this one, \\cancel stops it.",
            )
        stops = "ON_ERROR_STOP" in self._variables.switched_on
        session.start(text, stop_on_error=stops, is_whole=is_whole)
        self.settle()

    def end_text(self) -> None:
        """No more follows a text that was not whole, so a doomed transaction must go now."""
        session = self.current

        def end() -> None:
            if session.is_doomed and not session.is_busy:
                self.start(session, ())

        if self.is_held_up(session):
            self.sequels.add(session, Sequel(end))
        else:
            end()

    def end_batch(self) -> None:
        if self.current in self.sequels:
            self.sequels.add(self.current, Sequel(self.current.end_batch))
        else:
            self.current.end_batch()

    def is_held_up(self, session: Connection) -> bool:
        """Whether its next input would have to wait."""
        return session.task not in self.left_running and (
            session.is_busy or session in self.sequels
        )

    def settle(self) -> None:
        self.driver.settle()
        self._go_on()

    def wait(self, session: Connection | None = None) -> None:
        session = session or self.current
        jumps = 0
        while self.is_held_up(session):
            if session.is_busy and session.task is not None:
                jumps += 1
                # Another session's sequel may be what ends the wait, so stop at each deadline.
                is_alone = self.sequels.are_all_for(session) or jumps > MAX_FRUITLESS_JUMPS
                if is_alone or session.wait is None or not self._reach_next_deadline():
                    self.driver.finish(session.task)
            self._go_on()
        self._go_on()

    def wait_for_all(self) -> None:
        for session in list(self.sessions.values()):
            self.wait(session)

    def sleep(self, duration: int) -> None:
        clock = self.server.engine.clock
        end = clock.now() + duration
        while self.sequels and self._reach_next_deadline(before=end):
            self._go_on()
            duration = max(0, end - clock.now())
        self.driver.advance(duration)
        self._go_on()

    def _reach_next_deadline(self, before: int | None = None) -> bool:
        clock = self.server.engine.clock
        due = clock.alarms.next_due()
        if due is None or (due > before if before is not None else not clock.skips):
            return False
        self.driver.advance(max(0, due - clock.now()))
        return True

    def _go_on(self) -> None:
        self.catch_up()
        self.stop_if_needed()
        if self.sequels:
            self.sequels.run_ready(self.current)

    def pause(self, duration: int) -> None:
        """Keep the current session idle while time passes at its usual speed."""
        engine = self.server.engine
        wait = Wait("the next round", deadline=engine.clock.now() + duration)

        def idle() -> None:
            with suppress(InterruptedTask):
                engine.scheduler.block(wait)

        self.current.start_task(idle)
        self.is_pausing = True
        try:
            self.wait()
        finally:
            self.is_pausing = False

    @contextmanager
    def intercepting(self, intercept: Intercept) -> Iterator[None]:
        usual, self._intercept = self._intercept, intercept
        try:
            yield
        finally:
            self._intercept = usual

    def whereabouts(self) -> str:
        """What the current session is doing, for a progress line."""
        statement = self.current.statement
        if statement is None or not self.current.is_busy:
            return "running"
        span, wait = statement.span, self.current.wait
        doing = span.line_text.strip() if wait is None else f"waiting for {wait}"
        return f"{span.source.file or 'line'}:{span.line}: {doing}"

    def interrupt(self) -> None:
        """Cancel all that is running, and stop the script. A signal handler may call this."""
        self.must_stop = True
        for session in self.server.connections.values():
            session.cancel()

    def note_error(self) -> None:
        self.error_count += 1
        self.must_stop |= "ON_ERROR_STOP" in self._variables.switched_on

    def stop_if_needed(self) -> None:
        if self.printer.console.failure is not None:
            raise Quit
        if self.must_stop:
            raise StopInput

    def deliver_notifications(self) -> None:
        behind = self.server.engine.notifications.clients_behind()
        if not behind:
            return
        for notification in self.current.take_notifications():
            self.printer.notification(self.own_label, notification)
        if behind == [self.current.client]:
            return
        for session in self._own_sessions(behind):
            for notification in session.take_notifications():
                self.printer.notification(session.name, notification)

    def _own_sessions(self, clients: Iterable[Client]) -> list[Connection]:
        """Those of these clients that are the shell's, in the order they were opened."""
        found = [
            session
            for client in clients
            if (session := self.sessions.get(client.name)) and session.client is client
        ]
        return sorted(found, key=lambda session: self._first_pids[session.name])

    # Opening and closing sessions.

    def switch(self, name: str) -> None:
        left = self.current
        found = self.sessions.get(name)
        self.current = found or self._connect(name, left.database.name, left.dialect)
        self._variables.automatic["DBNAME"] = self.current.database.name

    def close(self, session: Connection) -> None:
        self.sessions.pop(session.name, None)
        session.close()
        self.settle()

    def reconnect(self, database: str) -> None:
        """If the new connection fails, the old one stays."""
        old = self.current
        self.current = self._connect(old.name, database, old.dialect)
        old.close()
        self.settle()

    def _connect(self, name: str, database: str, dialect: str | None = None) -> Connection:
        session = self.server.connect(
            name, lambda output: self.hear(session, output), database, dialect
        )
        if name not in self.sessions:
            self._first_pids[name] = session.client.pid
        self.sessions[name] = session
        self._variables.automatic["DBNAME"] = session.database.name
        return session

    def _note_disconnection(self, event: Disconnected) -> None:
        if event.client.name in self.sessions:
            self._disconnected.append(event.client)

    def catch_up(self) -> None:
        """Show what happened while no statement of ours was finishing."""
        self.deliver_notifications()
        if not self._disconnected:
            return
        closed, self._disconnected = self._own_sessions(self._disconnected), []
        for session in closed:
            del self.sessions[session.name]
            killer = session.killed_by
            closer = "the error closed" if killer is None else f"{killer} killed"
            self.printer.remark(messages.notice_text(f"{closer} {session.client}"))
            self.must_stop |= killer is None or session is self.current
            if session is self.current:
                self.current = self._connect(session.name, "master", session.dialect)

    # What sessions say. This part runs inside their tasks.

    def hear(self, session: Connection, output: Output) -> None:
        is_current = session is self.current
        if isinstance(output, Started):
            self._gave_rows.discard(session)
            session.implicit_transactions = _IMPLICIT["AUTOCOMMIT" in self._variables.switched_on]
        elif isinstance(output, ResultSet | CopiedLines):
            self._gave_rows.add(session)
        elif isinstance(output, Done) and session in self._gave_rows:
            if (tag_of(output) or "").startswith(("SELECT", "COPY")):  # its rows speak for it
                output = output._replace(kind=None)
        elif isinstance(output, Failed) and self.printer.console.failure is None:
            self.last_error = output.error
            self.note_error()
        shown = self._intercept(output) if is_current and self._intercept else output
        if shown is not None:
            self.printer.show(self.own_label if is_current else session.name, shown)
        if isinstance(output, Done):
            if output.ends_batch and output.error is not None:
                self.batch_enders[session] = output.error
            if is_current:
                self._set_status(output)
            self.deliver_notifications()

    def _set_status(self, finished: Done) -> None:
        status = self._variables.automatic
        error = finished.error
        status["DBNAME"] = self.current.database.name
        status["ROW_COUNT"] = str(finished.row_count)
        status["ERROR"] = "false" if error is None else "true"
        status["SQLSTATE"] = "00000" if error is None else error.sqlstate
        if error is not None:
            status["LAST_ERROR_MESSAGE"] = error.message
            status["LAST_ERROR_SQLSTATE"] = error.sqlstate
