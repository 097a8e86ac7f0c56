"""`--serve`: lets clients in, beside the prompt or until a signal comes."""

import argparse
import asyncio
import errno
import os
import signal
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from dialogsql.engine.errors import SqlWarning
from dialogsql.repl.arguments import DEFAULT_HOST, DEFAULT_PORT, DEFAULT_TDS_PORT
from dialogsql.repl.connection_strings import psql_command, tds_lines
from dialogsql.script.display import messages
from dialogsql.script.errors import ShellError
from dialogsql.script.shell import Shell
from dialogsql.wire.postgres.backend import Backend as PostgresBackend
from dialogsql.wire.postgres.login import Password
from dialogsql.wire.tds.backend import Backend as TdsBackend
from dialogsql.wire.tds.login import Security
from dialogsql.wire.tds.tls import load_certificate
from dialogsql.wire.transport.async_driver import AsyncDriver
from dialogsql.wire.transport.listener import Listener

PASSWORD_VARIABLE = "DIALOGSQL_PASSWORD"
_EVERY_ADDRESS = ("0.0.0.0", "::")


class Serving:
    """The ports are taken at once. A client that comes during the scripts waits for their end."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        host = DEFAULT_HOST if arguments.host is None else arguments.host
        password = os.environ.get(PASSWORD_VARIABLE) or None
        self._password = _postgres_password(password, host)
        certificate = _read_certificate(arguments.tls_cert, arguments.tls_key)
        self._security = Security(password, host != DEFAULT_HOST, certificate)
        self._tds_socket: socket.socket | None = None
        self._tds_problem = ""
        with ExitStack() as sockets:
            port = DEFAULT_PORT if arguments.port is None else arguments.port
            self._socket = sockets.enter_context(_bind(host, port, "--port"))
            try:
                port = DEFAULT_TDS_PORT if arguments.tds_port is None else arguments.tds_port
                self._tds_socket = sockets.enter_context(_bind(host, port, "--tds-port"))
            except ShellError as error:
                if arguments.tds_port is not None:
                    raise
                warning = SqlWarning(
                    f"SQL Server clients are not served: {error.message}", hint=error.hint
                )
                self._tds_problem = messages.warning_text(warning, None)
            self._sockets = sockets.pop_all()

    def run(self, shell: Shell, *, opens_prompt: bool) -> None:
        with self._sockets:
            if opens_prompt:
                self._serve_beside_prompt(shell)
            elif not shell.runner.must_stop:  # as after an error under ON_ERROR_STOP
                self._serve_alone(shell)

    def _serve_beside_prompt(self, shell: Shell) -> None:
        from dialogsql.repl.prompt.loop import Prompt

        prompt = Prompt(shell)
        prompt.run(beside=self._listening(shell, prompt.async_driver))

    def _serve_alone(self, shell: Shell) -> None:
        engine = shell.runner.server.engine
        engine.clock.thaw()
        shell.printer.console.is_buffered = False
        loop = asyncio.new_event_loop()
        driver = AsyncDriver(loop, engine)
        driver.after_turn.append(shell.runner.catch_up)
        driver.report_failures(lambda error: shell.printer.remark(messages.error_text(error)))
        stopped = asyncio.Event()
        usual = {
            number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopped.set))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        # A log that nobody reads any more is no reason to cancel the clients' statements.
        shell.printer.console.on_failure = lambda: None
        try:
            with self._listening(shell, driver):
                loop.run_until_complete(stopped.wait())
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
            driver.stop()
            loop.close()

    @contextmanager
    def _listening(self, shell: Shell, driver: AsyncDriver) -> Iterator[None]:
        database = shell.runner.current.database.name
        listener = Listener(
            shell.runner.server,
            database,
            driver.wake,
            lambda news: shell.printer.remark(messages.notice_text(news)),
        )
        listener.hurry = driver.hurry
        shell.on_reset.append(listener.follow)
        driver.after_turn.insert(0, listener.after_turn)
        shell.hinting.also_tell = listener.pass_on
        new_client = partial(PostgresBackend, listener, self._password)
        driver.loop.run_until_complete(listener.start(self._socket, new_client))
        lines = [f"Listening. Connect with:  {psql_command(*_address(self._socket), database)}"]
        if self._tds_socket is not None:
            new_tds_client = partial(TdsBackend, listener, self._security)
            driver.loop.run_until_complete(listener.start(self._tds_socket, new_tds_client))
            has_password = self._security.password is not None
            lines += tds_lines(*_address(self._tds_socket), database, has_password=has_password)
        shell.printer.say("\n".join(lines))
        if self._tds_problem:
            shell.printer.remark(self._tds_problem)
        driver.wake()
        try:
            yield
        finally:
            driver.loop.run_until_complete(listener.stop())


def _address(bound: socket.socket) -> tuple[str, int]:
    address, port, *_ = bound.getsockname()
    return socket.gethostname() if address in _EVERY_ADDRESS else address, port


def _read_certificate(certificate: str | None, key: str | None) -> ssl.SSLContext | None:
    if certificate is None:
        return None
    try:
        return load_certificate(certificate, key)
    except (OSError, ValueError) as cause:
        files = " and ".join(f'"{each}"' for each in (certificate, key) if each is not None)
        is_unreadable = isinstance(cause, OSError) and not isinstance(cause, ssl.SSLError)
        reason = os.strerror(getattr(cause, "errno", 0)) if is_unreadable else "it is not valid"
        hint = "It takes a certificate and its own key, in PEM form and with no passphrase."
        raise ShellError(f"cannot use the certificate in {files}: {reason}", hint) from None


def _postgres_password(text: str | None, host: str) -> Password | None:
    if not text and host != DEFAULT_HOST:
        raise ShellError(
            f"--host {host} needs a password",
            f"Put one in the environment variable {PASSWORD_VARIABLE}. Traffic is not encrypted.",
        )
    try:
        return Password(text) if text else None
    except ValueError as cause:
        raise ShellError(f"{PASSWORD_VARIABLE} cannot be used: {cause}") from None


def _bind(host: str, port: int, flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as cause:
        reason = (cause.strerror or str(cause)).partition(" (while")[0]
        hint = f"Choose another with {flag}. {flag} 0 takes a free one."
        is_taken = cause.errno == errno.EADDRINUSE
        message = f"cannot listen on {host} port {port}: {reason}"
        raise ShellError(message, hint if is_taken else None) from None
    except TypeError:  # how Python refuses a name that it cannot encode
        raise ShellError(f'"{host}" is not a host name') from None
