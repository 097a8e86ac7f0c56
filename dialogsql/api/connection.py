"""PEP 249's connection, with what messaging adds: notifications, and statements left waiting."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple, Self

from dialogsql.api.cursor import Cursor
from dialogsql.api.durations import microseconds
from dialogsql.api.link import Link, Run
from dialogsql.api.values import bound

if TYPE_CHECKING:
    from dialogsql.api.instance import Instance


class Notification(NamedTuple):
    channel: str
    payload: str
    pid: int  # the sender's


class Connection:
    """One session. `Instance.connect` and `dialogsql.connect` make one."""

    def __init__(self, instance: Instance, link: Link) -> None:
        self._instance = instance
        self._link = link
        self._call = link.host.call
        weakref.finalize(self, link.host.engine_thread.post, link.close).atexit = False

    @property
    def instance(self) -> Instance:
        return self._instance

    @property
    def pid(self) -> int:
        """The session's @@SPID and pg_backend_pid()."""
        return self._link.session.client.pid

    @property
    def closed(self) -> bool:
        return not self._link.session.is_open

    @property
    def in_transaction(self) -> bool:
        return self._link.session.control.depth > 0

    @property
    def autocommit(self) -> bool:
        """If false, a statement outside a transaction begins one."""
        return self._link.autocommit

    @autocommit.setter
    def autocommit(self, autocommit: bool) -> None:
        link = self._link
        self._call(lambda: link.set_autocommit(autocommit))

    def cursor(self) -> Cursor:
        self._link.check_open()
        return Cursor(self, self._link)

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> Cursor:
        """`Cursor.execute` on a new cursor."""
        return self.cursor().execute(sql, parameters)

    def executemany(self, sql: str, parameter_sets: Iterable[Sequence[object]]) -> Cursor:
        """`Cursor.executemany` on a new cursor."""
        return self.cursor().executemany(sql, parameter_sets)

    def start(self, sql: str, parameters: Sequence[object] = ()) -> Pending:
        """Run a batch until it ends or blocks, and leave it there. No time is skipped."""
        link, values = self._link, bound(parameters)
        return Pending(self, link, self._call(lambda: link.start(sql, values)))

    def commit(self) -> None:
        """Commit the transaction, however deeply it is nested."""
        self._call(self._link.commit)

    def rollback(self) -> None:
        self._call(self._link.rollback)

    def cancel(self) -> None:
        """Stop whatever is running on this connection, for any thread."""
        link = self._link
        self._call(lambda: link.cancel(link.session.task))

    def take_messages(self) -> list[str]:
        """The PRINT output, notices and warnings since the last call."""
        return self._call(self._link.take_messages)

    def take_notifications(self, timeout: float | timedelta | None = 0) -> list[Notification]:
        """The notifications since the last call.

        If there are none, wait up to `timeout` seconds on the instance's clock for the first.
        None sets no limit.
        """
        link, limit = self._link, None if timeout is None else microseconds(timeout)
        taken = self._call(lambda: link.take_notifications(limit))
        return [Notification(each.channel, each.payload, each.sender_pid) for each in taken]

    def close(self) -> None:
        """Stop what is running, roll back and stop listening."""
        self._link.host.call_to_close(self._link.close)

    def __enter__(self) -> Self:
        self._link.check_open()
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
        return f"<dialogsql.Connection: {self._link.session.client}{', closed' * self.closed}>"


class Pending:
    """A batch that `Connection.start` began. It goes on by itself whenever it can."""

    def __init__(self, connection: Connection, link: Link, run: Run) -> None:
        self._connection = connection
        self._link = link
        self._run = run
        self._cursor: Cursor | None = None

    def done(self) -> bool:
        link, task = self._link, self._run.task
        link.host.call(link.catch_up)
        return task.is_done

    def waiting_for(self) -> str | None:
        """What the batch is blocked on and who holds it, in words. None if it is not blocked."""
        link, task = self._link, self._run.task

        def describe() -> str | None:
            link.catch_up()
            return None if task.wait is None else str(task.wait)

        return link.host.call(describe)

    def result(self) -> Cursor:
        """Wait for the batch as `execute` would have, and return its cursor or raise its error."""
        link, run = self._link, self._run
        if self._cursor is None:
            outcome = link.host.call(lambda: link.collect(run))
            self._cursor = Cursor(self._connection, link, outcome)
        run.outcome.raise_errors()
        return self._cursor

    def cancel(self) -> None:
        """Stop the batch unless it has ended. `result` then raises OperationalError."""
        link, task = self._link, self._run.task
        link.host.call(lambda: link.cancel(task))
