"""The shell's named sessions, and when each one runs.

Text runs until it ends or blocks. A blocked session is waited for only when its own next input
comes, or the script ends: until then the script may move to another session and unblock it.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from dialogsql.engine.scheduler import InterruptedTask, Task, Wait
from dialogsql.interpreter.batches import submit
from dialogsql.interpreter.output import Failed, Finished, Output, ResultSet, Started
from dialogsql.interpreter.server import Server
from dialogsql.interpreter.session import Session
from dialogsql.repl.display.printer import Printer
from dialogsql.repl.script.statements import Runnable
from dialogsql.repl.signals import Quit, ShellError, StopInput

# Sees a session's output first, and returns what is still to be shown.
Intercept = Callable[[Output], Output | None]

FIRST_SESSION = "main"
_NEEDS_NO_BEGIN = re.compile(
    r"(BEGIN\s*(;|$|TRAN|WORK|READ|ISOLATION)|START|COMMIT|ROLLBACK|ABORT|END\s*(;|$)|DISCARD"
    r"|(CREATE|ALTER|DROP)\s+DATABASE)",
    re.I,
)


class Pace(Protocol):
    """How time passes while the shell waits. A script uses the engine's `Driver`."""

    def settle(self) -> None: ...

    def finish(self, task: Task) -> None: ...

    def advance(self, duration: int) -> None: ...


class Runner:
    def __init__(self, server: Server, printer: Printer, database: str = "master") -> None:
        self.server = server
        self.pace: Pace = server.engine.driver
        self.sessions: dict[str, Session] = {}  # in the order they were opened
        self.left_running: set[Task | None] = set()  # what the user chose not to wait for
        self.error_count = 0
        self.must_stop = False  # set where it is noticed, and acted on between texts
        self.is_pausing = False
        self._intercept: Intercept | None = None
        self._gave_rows: set[Session] = set()  # in the statement that each is running
        self._printer = printer
        self._variables = printer.variables
        self.current = self._connect(FIRST_SESSION, database)

    @property
    def is_busy(self) -> bool:
        return any(session.is_busy for session in self.server.sessions.values())

    # Running text.

    def run(self, text: Runnable) -> None:
        """Start the text in the current session, and let all run that can."""
        if not text:
            return
        self.wait()
        session = self.current
        if session.is_busy:
            raise ShellError(
                f'session "{session.name}" is still busy, so this did not run',
                "\\session NAME moves to another, \\wait waits for this one, \\cancel stops it.",
            )
        submit(session, text, stop_on_error="ON_ERROR_STOP" in self._variables.switched_on)
        self.settle()

    def run_batch(self, text: Runnable, times: int) -> None:
        for _ in range(times if text else 1):
            self.run(text)
            self.current.end_batch()

    def settle(self) -> None:
        self.pace.settle()
        self.catch_up()
        self.stop_if_needed()

    def wait(self, session: Session | None = None) -> None:
        task = (session or self.current).task
        if task is not None and not task.is_done and task not in self.left_running:
            self.pace.finish(task)
        self.catch_up()
        self.stop_if_needed()

    def wait_for_all(self) -> None:
        for session in list(self.sessions.values()):
            self.wait(session)

    def sleep(self, duration: int) -> None:
        self.pace.advance(duration)
        self.catch_up()
        self.stop_if_needed()

    def pause(self, duration: int) -> None:
        """Keep the current session idle while time passes at its usual pace."""
        engine = self.server.engine
        wait = Wait("the next round", deadline=engine.clock.now() + duration)

        def idle() -> None:
            with suppress(InterruptedTask):
                engine.scheduler.block(wait)

        self.current.task = engine.scheduler.spawn(self.current.client, idle)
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
        statement, task = self.current.statement, self.current.task
        if statement is None or task is None or task.is_done:
            return "running"
        span, wait = statement.span, task.wait
        doing = span.line_text.strip() if wait is None else f"waiting for {wait}"
        return f"{span.source.file or 'line'}:{span.line}: {doing}"

    def interrupt(self) -> None:
        """Cancel all that is running, and stop the script. A signal handler may call this."""
        self.must_stop = True
        for session in self.server.sessions.values():
            session.cancel()

    def note_error(self) -> None:
        self.error_count += 1
        self.must_stop |= "ON_ERROR_STOP" in self._variables.switched_on

    def stop_if_needed(self) -> None:
        if self._printer.console.failure is not None:
            raise Quit
        if self.must_stop:
            raise StopInput

    def deliver_notifications(self) -> None:
        if not self.server.engine.notifications.listeners:
            return
        for notification in self.current.take_notifications():
            self._printer.notification(None, notification)
        for session in self.sessions.values():
            if session is not self.current:
                for notification in session.take_notifications():
                    self._printer.notification(session.name, notification)

    # Opening and closing sessions.

    def switch(self, name: str) -> None:
        left = self.current
        self.current = self.sessions.get(name) or self._connect(name, left.database.name)
        self._variables.automatic["DBNAME"] = self.current.database.name

    def close(self, session: Session) -> None:
        self.sessions.pop(session.name, None)
        self.server.disconnect(session)
        self.settle()

    def reconnect(self, database: str) -> None:
        """If the new connection fails, the old one stays."""
        old = self.current
        self.current = self._connect(old.name, database)
        self.server.disconnect(old)
        self.settle()

    def _connect(self, name: str, database: str) -> Session:
        session = self.server.connect(name, lambda output: self._hear(session, output), database)
        self.sessions[name] = session
        self._variables.automatic["DBNAME"] = session.database.name
        return session

    def catch_up(self) -> None:
        """Show what happened while no statement of ours was finishing."""
        self.deliver_notifications()
        for session in [each for each in self.sessions.values() if not each.is_open]:
            del self.sessions[session.name]
            self._printer.remark(f"NOTICE:  the error closed {session.client}\n")
            if session is self.current:
                self.current = self._connect(session.name, "master")
            self.must_stop = True

    # What sessions say. This part runs inside their tasks.

    def _hear(self, session: Session, output: Output) -> None:
        is_current = session is self.current
        if isinstance(output, Started):
            self._gave_rows.discard(session)
            self._begin_implicitly(session, output)
        elif isinstance(output, ResultSet):
            self._gave_rows.add(session)
        elif isinstance(output, Finished) and session in self._gave_rows:
            if (output.tag or "").startswith("SELECT"):  # its rows speak for it
                output = output._replace(tag=None)
        elif isinstance(output, Failed) and self._printer.console.failure is None:
            self.note_error()
        shown = self._intercept(output) if is_current and self._intercept else output
        if shown is not None:
            self._printer.show(None if is_current else session.name, shown)
        if isinstance(output, Finished):
            if is_current:
                self._set_status(output)
            self.deliver_notifications()

    def _begin_implicitly(self, session: Session, started: Started) -> None:
        if "AUTOCOMMIT" in self._variables.switched_on or session.control.depth:
            return
        if not _NEEDS_NO_BEGIN.match(started.span.text):
            session.control.begin(postgres=True)

    def _set_status(self, finished: Finished) -> None:
        status = self._variables.automatic
        error = finished.error
        status["DBNAME"] = self.current.database.name
        status["ROW_COUNT"] = str(finished.row_count)
        status["ERROR"] = "false" if error is None else "true"
        status["SQLSTATE"] = "00000" if error is None else error.sqlstate
        if error is not None:
            status["LAST_ERROR_MESSAGE"] = error.message
            status["LAST_ERROR_SQLSTATE"] = error.sqlstate
