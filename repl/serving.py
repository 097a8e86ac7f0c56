"""`--serve`: lets PostgreSQL clients in, beside the prompt or until a signal comes."""

import asyncio
import errno
import os
import shlex
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from dialogsql.interpreter.server import Server
from dialogsql.repl.arguments import DEFAULT_HOST, DEFAULT_PORT
from dialogsql.repl.display import messages
from dialogsql.repl.pump import Pump
from dialogsql.repl.shell import Shell
from dialogsql.repl.signals import ShellError
from dialogsql.wire.listener import Listener
from dialogsql.wire.login import Password

PASSWORD_VARIABLE = "DIALOGSQL_PASSWORD"
_EVERY_ADDRESS = ("0.0.0.0", "::")


class Serving:
    """The port is taken at once. A client that comes while the scripts run waits for their end."""

    def __init__(self, host: str | None, port: int | None) -> None:
        self._host = DEFAULT_HOST if host is None else host
        self._password = _read_password(self._host)
        self._socket = _bind(self._host, DEFAULT_PORT if port is None else port)

    def run(self, shell: Shell, *, opens_prompt: bool) -> None:
        with self._socket:
            if opens_prompt:
                self._serve_beside_prompt(shell)
            elif not shell.runner.must_stop:  # as after an error under ON_ERROR_STOP
                self._serve_alone(shell)

    def _serve_beside_prompt(self, shell: Shell) -> None:
        from dialogsql.repl.prompt.loop import Prompt

        prompt = Prompt(shell)
        prompt.run(beside=self._listening(shell, prompt.pump))

    def _serve_alone(self, shell: Shell) -> None:
        engine = shell.runner.server.engine
        engine.clock.thaw()
        shell.printer.console.is_buffered = False
        loop = asyncio.new_event_loop()
        pump = Pump(loop, engine)
        pump.after_turn.append(shell.runner.catch_up)
        pump.report_failures(lambda error: shell.printer.remark(messages.error_text(error)))
        stopped = asyncio.Event()
        usual = {
            number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        # A log that nobody reads any more is no reason to cancel the clients' statements.
        shell.printer.console.on_failure = lambda: None
        try:
            with self._listening(shell, pump):
                loop.run_until_complete(stopped.wait())
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
            pump.stop()
            loop.close()

    @contextmanager
    def _listening(self, shell: Shell, pump: Pump) -> Iterator[None]:
        database = shell.runner.current.database.name
        listener = Listener(shell.runner.server, database, self._password, pump.wake)

        def follow_reset(server: Server) -> None:
            listener.server = server
            pump.wake()

        shell.on_reset.append(follow_reset)
        pump.after_turn.insert(0, listener.after_turn)
        pump.loop.run_until_complete(listener.start(self._socket))
        shell.printer.say(f"Listening. Connect with:  {self._psql_command(database)}")
        pump.wake()
        try:
            yield
        finally:
            pump.loop.run_until_complete(listener.stop())

    def _psql_command(self, database: str) -> str:
        address, port, *_ = self._socket.getsockname()
        host = socket.gethostname() if address in _EVERY_ADDRESS else address
        return shlex.join(["psql", "-h", host, "-p", str(port), "-d", database])


def _read_password(host: str) -> Password | None:
    text = os.environ.get(PASSWORD_VARIABLE)
    if not text and host != DEFAULT_HOST:
        raise ShellError(
            f"--host {host} needs a password",
            f"Put one in the environment variable {PASSWORD_VARIABLE}. Traffic is not encrypted.",
        )
    try:
        return Password(text) if text else None
    except ValueError as cause:
        raise ShellError(f"{PASSWORD_VARIABLE} cannot be used: {cause}") from None


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as cause:
        reason = (cause.strerror or str(cause)).partition(" (while")[0]
        hint = "Choose another with --port. --port 0 takes a free one."
        is_taken = cause.errno == errno.EADDRINUSE
        message = f"cannot listen on {host} port {port}: {reason}"
        raise ShellError(message, hint if is_taken else None) from None
    except TypeError:  # how Python refuses a name that it cannot encode
        raise ShellError(f'"{host}" is not a host name') from None
