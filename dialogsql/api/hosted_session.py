"""The engine's side of a `Connection`: its session. All of this runs on the engine's thread."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogsql.api.engine_thread import Abandoned
from dialogsql.api.errors import OperationalError, ProgrammingError, translated
from dialogsql.api.host import Host, message_text
from dialogsql.api.outcome import Outcome
from dialogsql.engine.errors import SqlError
from dialogsql.engine.notifications import Notification
from dialogsql.engine.scheduler import Task, Wait
from dialogsql.grammar.source import Source
from dialogsql.interpreter.connection import ImplicitTransactions, Parameter
from dialogsql.interpreter.runtime.output import Output, Printed, Started, Warned

_IMPLICIT = {True: ImplicitTransactions.OFF, False: ImplicitTransactions.TSQL}  # by autocommit


class Run(NamedTuple):
    task: Task
    outcome: Outcome


class HostedSession:
    def __init__(
        self, host: Host, name: str, database: str, autocommit: bool, dialect: str | None
    ) -> None:
        self.host = host
        self.session = host.connect(name, self._hear, database, dialect)
        self.session.implicit_transactions = _IMPLICIT[bool(autocommit)]
        self._messages: list[str] = []
        self._notifications: list[Notification] = []
        self._outcome = Outcome()  # of what is running
        self._left_running: Task | None = None

    def check_open(self) -> None:
        self.host.check_open()
        if not self.session.is_open:
            raise ProgrammingError("the connection is closed")

    def catch_up(self) -> None:
        """Run what can run: since the last call, a timer may be due or a lock freed."""
        self.host.new_driver().settle()

    # Running statements.

    def execute(self, sql: str, parameters: Sequence[Parameter]) -> Outcome:
        return self.collect(self._submit(sql, parameters))

    def start(self, sql: str, parameters: Sequence[Parameter]) -> Run:
        run = self._submit(sql, parameters)
        self._left_running = run.task
        self._stopping_if_abandoned(run.task, self.catch_up)
        return run

    def collect(self, run: Run) -> Outcome:
        if not run.outcome.errors:  # one of which may be what closed the connection
            self.check_open()
        self._stopping_if_abandoned(run.task, lambda: self.host.new_driver().finish(run.task))
        if not self.session.is_open and not run.outcome.errors:
            raise OperationalError("the connection was closed while its statement was running")
        return run.outcome

    def cancel(self, task: Task | None) -> None:
        if task is self.session.task:
            self.session.cancel(at_once=True)

    def _submit(self, sql: str, parameters: Sequence[Parameter]) -> Run:
        self._wait_for_turn()
        if not isinstance(sql, str):
            raise TypeError(f"the SQL must be a str, not {type(sql).__name__}")
        try:
            batch = self.session.prepare(Source(sql), "qmark")
        except SqlError as cause:
            self.session.fail_request()
            raise translated(cause) from None
        if batch.parameter_count != len(parameters):
            raise ProgrammingError(
                f"the number of parameters is {len(parameters)}, "
                f"but the number of ? marks in the SQL is {batch.parameter_count}"
            )
        self._outcome = Outcome()
        self.session.end_batch()
        return Run(self.session.start(batch.statements, parameters), self._outcome)

    def _perform(self, work: Callable[[], None]) -> None:
        """Run Python code as the session's task, so that it can wait as a statement does."""
        self._outcome = Outcome()
        self.collect(Run(self.session.start_task(work), self._outcome)).raise_errors()

    def _wait_for_turn(self) -> None:
        """Let due timers fire, and any statement of another thread on this connection end."""
        self.check_open()
        self.catch_up()
        while (task := self.session.task) is not None and not task.is_done:
            if task is self._left_running:
                raise ProgrammingError(
                    "the connection is still running the statement that start() began: "
                    "call its result() or cancel(), or use another connection"
                )
            self.host.new_driver().finish(task)
        self.check_open()

    def _stopping_if_abandoned(self, task: Task, wait: Callable[[], None]) -> None:
        try:
            wait()
        except Abandoned:
            self.cancel(task)
            raise

    # Transactions.

    def end_transaction(self, *, commits: bool) -> None:
        self._wait_for_turn()
        if self.session.transaction_depth:
            self._perform(self.session.commit if commits else self.session.rollback)

    def set_autocommit(self, autocommit: bool) -> None:
        self._wait_for_turn()
        session, wanted = self.session, _IMPLICIT[bool(autocommit)]
        if session.transaction_depth and wanted is not session.implicit_transactions:
            raise ProgrammingError("commit or roll back before changing autocommit")
        session.implicit_transactions = wanted

    # What the session has heard.

    def take_messages(self) -> list[str]:
        taken, self._messages = self._messages, []
        return taken

    def take_notifications(self, timeout: int | None) -> list[Notification]:
        if timeout == 0:
            self.check_open()
            self.catch_up()
            if not self.session.is_busy:
                self._gather_notifications()
        else:
            self._wait_for_turn()
            if self.session.transaction_depth and not self._notifications:
                raise ProgrammingError(
                    "no notification can arrive during a transaction: "
                    "commit first, or connect with autocommit=True"
                )
            self._perform(lambda: self._wait_for_notification(timeout))
        taken, self._notifications = self._notifications, []
        return taken

    def _wait_for_notification(self, timeout: int | None) -> None:
        engine = self.session.engine
        task = engine.scheduler.running_task()
        deadline = None if timeout is None else engine.clock.now() + timeout
        wait = Wait("a notification", deadline=deadline)
        self.host.awaiting_notifications.append(task)
        try:
            self._gather_notifications()
            while not self._notifications and engine.scheduler.block(wait):
                self._gather_notifications()
        finally:
            self.host.awaiting_notifications.remove(task)

    def _gather_notifications(self) -> None:
        self._notifications += self.session.take_notifications()

    def _hear(self, output: Output) -> None:
        if isinstance(output, Started):
            self._gather_notifications()  # before this statement can UNLISTEN or begin
        elif isinstance(output, Printed | Warned):
            self._messages.append(message_text(output))
        else:
            self._outcome.hear(output)
            self._outcome.identity = self.session.scope_identity
