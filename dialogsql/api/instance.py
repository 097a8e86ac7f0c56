"""An in-memory server, and the ways to connect to one."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from itertools import count
from typing import TYPE_CHECKING, Self

from dialogsql.api.connection import Connection
from dialogsql.api.durations import microseconds
from dialogsql.api.errors import DatabaseError
from dialogsql.api.hints import Hint
from dialogsql.api.host import Host
from dialogsql.api.hosted_session import HostedSession
from dialogsql.api.servers import Servers
from dialogsql.engine.instance import Config
from dialogsql.interpreter.connection import DIALECT_NAMES

if TYPE_CHECKING:
    from dialogsql.script.shell import Shell


class Instance:
    """A server with only its system databases. It lasts until it is closed or unreferenced.

    `seed` fixes GUIDs and the clock. `strict` holds the messages that SQL Server would hold.
    `patience` is how many real seconds a blocked call waits to hear from other threads.
    `dialect` is "auto", "tsql" or "postgres": how its connections and scripts read SQL.
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        strict: bool = False,
        patience: float = 5.0,
        dialect: str = "auto",
    ) -> None:
        if not isinstance(seed, int | None):
            raise TypeError(f"seed must be an int or None, not {type(seed).__name__}")
        if not isinstance(patience, int | float) or not patience >= 0:
            raise ValueError(f"patience must be 0 or more seconds, not {patience!r}")
        _check_dialect(dialect)
        self._host = host = Host(Config(seed=seed, strict=strict, dialect=dialect), patience)
        self._numbers = count(1)
        weakref.finalize(self, host.engine_thread.post, host.close).atexit = False

    @property
    def activation_messages(self) -> list[str]:
        """All PRINT output, notices and warnings of activated procedures so far."""
        return list(self._host.activation_messages)

    @property
    def activation_errors(self) -> list[DatabaseError]:
        """All errors that activated procedures have left uncaught so far."""
        return list(self._host.activation_errors)

    @property
    def hints(self) -> list[Hint]:
        """The likely mistakes that have been seen so far, each once."""
        return list(self._host.hints.given)

    def why(self, name: str | None = None) -> str:
        """What is stuck now: anywhere, or in the named queue, service, dialog or channel."""
        host = self._host

        def explain() -> str:
            host.check_open()
            return host.hints.why(name)

        return host.call(explain)

    def connect(
        self, database: str = "master", *, autocommit: bool = False, dialect: str | None = None
    ) -> Connection:
        """With no `dialect`, the connection has the instance's."""
        if dialect is not None:
            _check_dialect(dialect)
        host, name = self._host, f"connection {next(self._numbers)}"
        hosted = host.call(lambda: HostedSession(host, name, database, autocommit, dialect))
        return Connection(self, hosted)

    def run_file(
        self,
        path: str | os.PathLike[str],
        *,
        database: str = "master",
        variables: Mapping[str, object] | None = None,
        stop_on_error: bool = True,
        encoding: str | None = None,
    ) -> str:
        """Run a script as `dialogsql -q` does, in sessions of its own. Returns what it printed."""
        file = os.fsdecode(path)
        return self._run_script(
            lambda shell: shell.run_file(file), database, variables, stop_on_error, encoding
        )

    def run_text(
        self,
        text: str,
        *,
        database: str = "master",
        variables: Mapping[str, object] | None = None,
        stop_on_error: bool = True,
    ) -> str:
        """As `run_file`, for a script in a string."""
        if not isinstance(text, str):
            raise TypeError(f"run_text takes a str, not {type(text).__name__}: see run_file")
        return self._run_script(
            lambda shell: shell.run_text(text), database, variables, stop_on_error, None
        )

    def serve(self, *, port: int = 0, tds_port: int = 0) -> Servers:
        """Let PostgreSQL's and SQL Server's clients in, on loopback, until the instance closes.

        A port of 0 is a free one. From now on the clock runs in real time.
        """
        for number in (port, tds_port):
            if not isinstance(number, int) or not 0 <= number <= 65535:
                raise ValueError(f"a port must be from 0 to 65535, not {number!r}")
        host = self._host
        return host.call(lambda: host.serve(port, tds_port))

    def advance(self, duration: float | timedelta) -> None:
        """Move the clock forward at once, stopping at each deadline to run what it wakes."""
        host, length = self._host, microseconds(duration)

        def advance() -> None:
            host.check_open()
            time_left = datetime(9999, 1, 1) - host.server.engine.clock.utc_now()
            if timedelta(microseconds=length) >= time_left:
                raise OverflowError("the clock cannot reach the year 9999")
            host.new_driver().advance(length)

        host.call(advance)

    def close(self) -> None:
        """Close every connection, and stop activated procedures."""
        self._host.call_to_close(self._host.close)

    def __enter__(self) -> Self:
        self._host.check_open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run_script(
        self,
        feed: Callable[[Shell], None],
        database: str,
        variables: Mapping[str, object] | None,
        stop_on_error: bool,
        encoding: str | None,
    ) -> str:
        from dialogsql.api.scripts import run_script

        host = self._host
        texts = {name: str(value) for name, value in (variables or {}).items()}

        def run() -> str:
            with host.running_script():
                return run_script(host, feed, database, texts, stop_on_error, encoding)

        return host.call(run)


def connect(
    database: str = "master",
    *,
    autocommit: bool = False,
    seed: int | None = None,
    dialect: str = "auto",
) -> Connection:
    """A connection to a new instance, which is its `instance` attribute."""
    return Instance(seed=seed, dialect=dialect).connect(database, autocommit=autocommit)


def _check_dialect(name: str) -> None:
    if name not in DIALECT_NAMES:
        raise ValueError(f"dialect must be one of {', '.join(DIALECT_NAMES)}, not {name!r}")
