"""Runs a script with the command line's own shell, so that it may hold all that a script can."""

import io
from collections.abc import Callable, Mapping
from contextlib import suppress

from dialogsql.api.errors import DatabaseError, OperationalError, ProgrammingError, translated
from dialogsql.api.host import Host
from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import Config
from dialogsql.interpreter.output import Failed, Output
from dialogsql.repl.display import messages
from dialogsql.repl.display.console import Console
from dialogsql.repl.display.options import PrintOptions
from dialogsql.repl.display.printer import Printer
from dialogsql.repl.runner import Runner
from dialogsql.repl.script.variables import Variables
from dialogsql.repl.shell import Shell
from dialogsql.repl.signals import Quit, ShellError, StopInput

_NOTED_LINES = 20


class _Transcript(Printer):
    """Keeps what is printed, and the error to blame if the script stops."""

    def __init__(self) -> None:
        self.text = io.StringIO()
        super().__init__(Console(self.text, self.text), Variables(), PrintOptions())
        self.culprit: DatabaseError | None = None
        self.printed_before = 0  # characters, when the culprit came
        self._is_culprit_known = False

    def show(self, label: str | None, output: Output) -> None:
        if isinstance(output, Failed):
            self.suspect(translated(output.error))
        super().show(label, output)

    def suspect(self, error: DatabaseError) -> None:
        if not self._is_culprit_known:
            self.culprit = error
            self.printed_before = self.text.tell()
            self._is_culprit_known = "ON_ERROR_STOP" in self.variables.switched_on

    def failure(self) -> DatabaseError:
        error = self.culprit or OperationalError("the script's session was closed")
        if lines := self.text.getvalue()[: self.printed_before].splitlines()[-_NOTED_LINES:]:
            error.add_note("\n".join(["The script had printed:", *lines]))
        return error


class _HostedShell(Shell):
    def __init__(
        self, host: Host, transcript: _Transcript, database: str, encoding: str | None
    ) -> None:
        super().__init__(_runner(host, transcript, database), transcript, encoding)
        self._host = host
        self._transcript = transcript

    def report(self, error: ShellError, line: int | None = None) -> None:
        line = line or self.input.splitter.line_number
        failure = _command_error(error, messages.location(self.input.file, line))
        failure.line = line
        self._transcript.suspect(failure)
        super().report(error, line)

    def reset(self, config: Config) -> None:
        """The fresh server must be the instance's, or the rest of the script would be lost."""
        self._host.reset()
        self.runner = _runner(self._host, self.printer, "master")
        for observer in self.on_reset:
            observer(self.runner.server)

    def close(self) -> None:
        self.printer.console.redirect(None)
        for session in self.runner.sessions.values():
            self.runner.server.disconnect(session)


def run_script(
    host: Host,
    feed: Callable[[Shell], None],
    database: str,
    variables: Mapping[str, str],
    stop_on_error: bool,
    encoding: str | None,
) -> str:
    transcript = _Transcript()
    shell = _HostedShell(host, transcript, database, encoding)
    try:
        settings = {"QUIET": "on", "ON_ERROR_STOP": "on" if stop_on_error else "off", **variables}
        for name, value in settings.items():
            shell.variables.set(name, value)
        with suppress(Quit):
            feed(shell)
            shell.runner.wait_for_all()
    except ShellError as error:
        raise _command_error(error, "") from None
    except StopInput:
        raise transcript.failure() from None
    finally:
        shell.close()
    host.pace().settle()
    return transcript.text.getvalue()


def _runner(host: Host, printer: Printer, database: str) -> Runner:
    host.check_open()
    try:
        runner = Runner(host.server, printer, database)
    except SqlError as cause:
        raise translated(cause, OperationalError) from None
    runner.pace = host.pace()
    return runner


def _command_error(cause: ShellError, location: str) -> ProgrammingError:
    error = ProgrammingError(
        messages.shell_error_text(cause, location).removeprefix("error: ").rstrip()
    )
    error.message = cause.message
    error.hint = cause.hint
    return error
