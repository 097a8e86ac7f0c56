"""Runs a script with the command line's own shell, so that it may hold all that a script can."""

import io
from collections.abc import Callable, Mapping
from contextlib import suppress

from dialogsql.api.errors import DatabaseError, OperationalError, ProgrammingError, translated
from dialogsql.api.host import Host
from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.runtime.output import Failed, Output
from dialogsql.script.display import messages
from dialogsql.script.display.console import Console
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import Quit, ShellError, StopInput
from dialogsql.script.runner import Runner
from dialogsql.script.shell import Shell
from dialogsql.script.variables import Variables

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

    def _fresh_runner(self) -> Runner:
        """The fresh server must be the instance's, or the rest of the script would be lost."""
        self._host.reset()
        return _runner(self._host, self.printer, "master")

    def close(self) -> None:
        self.printer.console.redirect(None)
        for session in self.runner.sessions.values():
            session.close()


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
    host.new_driver().settle()
    return transcript.text.getvalue()


def _runner(host: Host, printer: Printer, database: str) -> Runner:
    host.check_open()
    try:
        runner = Runner(host.server, printer, database)
    except SqlError as cause:
        raise translated(cause, OperationalError) from None
    runner.driver = host.new_driver()
    return runner


def _command_error(cause: ShellError, location: str) -> ProgrammingError:
    error = ProgrammingError(
        messages.shell_error_text(cause, location).removeprefix("error: ").rstrip()
    )
    error.message = cause.message
    error.hint = cause.hint
    return error
