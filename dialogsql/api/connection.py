"""PEP 249's connection, with what messaging adds: notifications, and statements left waiting."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Self

from dialogsql.api.cursor import Cursor
from dialogsql.api.durations import microseconds
from dialogsql.api.hosted_session import HostedSession, Run
from dialogsql.api.values import bound
from dialogsql.interpreter.connection import ImplicitTransactions

if TYPE_CHECKING:
    from dialogsql.api.instance import Instance


class Notification(NamedTuple):
    channel: str
    payload: str
    pid: int  # the sender's


class Connection:
    """One session. `Instance.connect` and `dialogsql.connect` make one."""

    def __init__(self, instance: Instance, hosted: HostedSession) -> None:
        self._instance = instance
        self._hosted = hosted
        self._call = hosted.host.call
        weakref.finalize(self, hosted.host.engine_thread.post, hosted.session.close).atexit = False

    @property
    def instance(self) -> Instance:
        return self._instance

    @property
    def pid(self) -> int:
        """The session's @@SPID and pg_backend_pid()."""
        return self._hosted.session.client.pid

    @property
    def closed(self) -> bool:
        return not self._hosted.session.is_open

    @property
    def in_transaction(self) -> bool:
        return self._hosted.session.transaction_depth > 0

    @property
    def autocommit(self) -> bool:
        """If false, a statement outside a transaction begins one."""
        return self._hosted.session.implicit_transactions is ImplicitTransactions.OFF

    @autocommit.setter
    def autocommit(self, autocommit: bool) -> None:
        self._call(partial(self._hosted.set_autocommit, autocommit))

    def cursor(self) -> Cursor:
        self._hosted.check_open()
        return Cursor(self, self._hosted)

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> Cursor:
        """`Cursor.execute` on a new cursor."""
        return self.cursor().execute(sql, parameters)

    def executemany(self, sql: str, parameter_sets: Iterable[Sequence[object]]) -> Cursor:
        """`Cursor.executemany` on a new cursor."""
        return self.cursor().executemany(sql, parameter_sets)

    def start(self, sql: str, parameters: Sequence[object] = ()) -> Pending:
        """Run a batch until it ends or blocks, and leave it there. No time is skipped."""
        hosted, values = self._hosted, bound(parameters, self._hosted.session.dialect)
        return Pending(self, hosted, self._call(lambda: hosted.start(sql, values)))

    def commit(self) -> None:
        """Commit the transaction, however deeply it is nested."""
        self._call(partial(self._hosted.end_transaction, commits=True))

    def rollback(self) -> None:
        self._call(partial(self._hosted.end_transaction, commits=False))

    def cancel(self) -> None:
        """Stop whatever is running on this connection, for any thread."""
        self._call(partial(self._hosted.session.cancel, at_once=True))

    def take_messages(self) -> list[str]:
        """The PRINT output, notices and warnings since the last call."""
        return self._call(self._hosted.take_messages)

    def take_notifications(self, timeout: float | timedelta | None = 0) -> list[Notification]:
        """The notifications since the last call.

        If there are none, wait up to `timeout` seconds on the instance's clock for the first.
        None sets no limit.
        """
        hosted, limit = self._hosted, None if timeout is None else microseconds(timeout)
        taken = self._call(lambda: hosted.take_notifications(limit))
        return [Notification(each.channel, each.payload, each.sender_pid) for each in taken]

    def close(self) -> None:
        """Stop what is running, roll back and stop listening."""
        self._hosted.host.call_to_close(self._hosted.session.close)

    def __enter__(self) -> Self:
        self._hosted.check_open()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Commit, or after an exception roll back. As in sqlite3, the connection stays open."""
        if self.closed:
            return
        if kind is None:
            self.commit()
        else:
            self.cancel()
            self.rollback()

    def __repr__(self) -> str:
        return f"<dialogsql.Connection: {self._hosted.session.client}{', closed' * self.closed}>"


class Pending:
    """A batch that `Connection.start` began. It goes on by itself whenever it can."""

    def __init__(self, connection: Connection, hosted: HostedSession, run: Run) -> None:
        self._connection = connection
        self._hosted = hosted
        self._run = run
        self._cursor: Cursor | None = None

    def done(self) -> bool:
        hosted, task = self._hosted, self._run.task
        hosted.host.call(hosted.catch_up)
        return task.is_done

    def waiting_for(self) -> str | None:
        """What the batch is blocked on and who holds it, in words. None if it is not blocked."""
        hosted, task = self._hosted, self._run.task

        def describe() -> str | None:
            hosted.catch_up()
            return None if task.wait is None else str(task.wait)

        return hosted.host.call(describe)

    def result(self) -> Cursor:
        """Wait for the batch as `execute` would have, and return its cursor or raise its error."""
        hosted, run = self._hosted, self._run
        if self._cursor is None:
            outcome = hosted.host.call(lambda: hosted.collect(run))
            self._cursor = Cursor(self._connection, hosted, outcome)
        run.outcome.raise_errors()
        return self._cursor

    def cancel(self) -> None:
        """Stop the batch unless it has ended. `result` then raises OperationalError."""
        hosted, task = self._hosted, self._run.task
        hosted.host.call(lambda: hosted.cancel(task))
