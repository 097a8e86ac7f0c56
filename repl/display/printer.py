"""Shows what sessions say. Results go to standard output, and remarks about them to standard error.

Methods that take a `label` start each line with it: the runner passes the session's name, or None
for the current session.
"""

import re
import shutil
import time
from collections import deque

from dialogsql.engine.notifications import Notification
from dialogsql.grammar.source import Span
from dialogsql.interpreter.output import (
    Failed,
    Finished,
    Output,
    Printed,
    ResultSet,
    Skipped,
    Started,
    Warned,
)
from dialogsql.interpreter.session import Session
from dialogsql.repl.display import messages
from dialogsql.repl.display.console import Channel, Console
from dialogsql.repl.display.layouts import lay_out
from dialogsql.repl.display.options import PrintOptions
from dialogsql.repl.display.text import defused
from dialogsql.repl.script.statements import as_written
from dialogsql.repl.script.variables import Variables

_LEVEL = re.compile(r"\b(ERROR|error|WARNING|NOTICE|DETAIL|HINT|FIX|CONTEXT):(?= )")
_LEVEL_COLOURS = {"ERROR": "1;31", "error": "1;31", "WARNING": "1;33", "HINT": "1;36"}
_REMEMBERED_ERRORS = 100


class Printer:
    def __init__(self, console: Console, variables: Variables, options: PrintOptions) -> None:
        self.console = console
        self.options = options
        self.is_timing = False
        self.shows_hints = True
        self.variables = variables
        self._running: dict[str | None, tuple[Span, float]] = {}
        self._unechoed: deque[tuple[int, str]] = deque()
        self._logged_errors: deque[str] = deque(maxlen=_REMEMBERED_ERRORS)

    def show(self, label: str | None, output: Output) -> None:
        if isinstance(output, Started):
            self._start(label, output.span)
        elif isinstance(output, Finished):
            self._finish(label, output)
        elif isinstance(output, ResultSet):
            self.table(output, self.options, label)
        elif isinstance(output, Printed):
            self._write(self.console.results, output.text + "\n", label)
        else:
            self.remark(self._remark_text(output), label)

    def log(self, session: Session, output: Output) -> None:
        """The output of an activated procedure, which has nobody to take its result sets."""
        if isinstance(output, Printed):
            self._write(self.console.err, output.text + "\n", session.name)
        elif isinstance(output, Failed | Warned):
            text = self._remark_text(output)
            if text not in self._logged_errors:  # activation retries what fails
                self._logged_errors.append(text)
                self.remark(text, session.name)

    def notification(self, label: str | None, notification: Notification) -> None:
        self._write(self.console.results, messages.notification_text(notification), label)

    def table(self, result: ResultSet, options: PrintOptions, label: str | None = None) -> None:
        channel = self.console.results
        if not channel.is_terminal:
            self._write(channel, lay_out(result, options), label)
            return
        columns = shutil.get_terminal_size().columns - (0 if label is None else len(label) + 3)
        if options.format == "rich":
            from dialogsql.repl.display.rich_layout import draw

            text = draw(result, options, columns, channel)
        else:
            text = defused(lay_out(result, options, columns))
        self.console.write_styled(channel, _labelled(text, label), may_page=label is None)

    def remark(self, text: str, label: str | None = None) -> None:
        """Write whole lines to standard error."""
        channel = self.console.err
        if not channel.has_colour:
            self._write(channel, text, label)
            return
        lines = [_LEVEL.sub(_coloured, line, count=1) for line in defused(text).split("\n")]
        self.console.write_styled(channel, _labelled("\n".join(lines), label))

    def say(self, line: str) -> None:
        self.console.write(self.console.out, line + "\n")

    def page(self, text: str) -> None:
        """As `say`, for text that may be taller than the screen."""
        self.console.write_styled(self.console.out, defused(text) + "\n", may_page=True)

    def reply(self, line: str | None) -> None:
        """A command's answer, which -q leaves out."""
        if line is not None and "QUIET" not in self.variables.switched_on:
            self.say(line)

    def echo_later(self, number: int, line: str) -> None:
        """Text is read a batch ahead, so a line is echoed only when its statement starts."""
        self._unechoed.append((number, line))

    def echo_lines(self, last: float = float("inf")) -> None:
        while self._unechoed and self._unechoed[0][0] <= last:
            self.say(self._unechoed.popleft()[1])

    def forget_unechoed(self) -> None:
        self._unechoed.clear()

    def _start(self, label: str | None, span: Span) -> None:
        if self._unechoed and label is None:
            self.echo_lines(span.last_line)
        if self.variables.get("ECHO") == "queries":
            self._write(self.console.out, as_written(span) + "\n", label)
        self._running[label] = span, time.perf_counter()

    def _finish(self, label: str | None, finished: Finished) -> None:
        if finished.tag is not None and "QUIET" not in self.variables.switched_on:
            # A tag among JSON objects would break the reader of the stream.
            is_json = self.options.format == "json"
            channel = self.console.err if is_json else self.console.results
            self._write(channel, finished.tag + "\n", label)
        if label not in self._running:
            return
        span, started = self._running.pop(label)
        if finished.error is not None and self.variables.get("ECHO") == "errors":
            self.remark(f"STATEMENT:  {as_written(span)}\n", label)
        if self.is_timing:
            elapsed = time.perf_counter() - started
            self._write(self.console.out, messages.timing_text(elapsed), label)

    def _remark_text(self, output: Failed | Warned | Skipped) -> str:
        verbosity = self.variables.get("VERBOSITY")
        if isinstance(output, Skipped):
            return messages.skipped_text(output)
        if isinstance(output, Warned):
            return messages.warning_text(output.warning, output.place, verbosity, self.shows_hints)
        if self._unechoed and output.error.place is not None:
            self.echo_lines(output.error.place.line)
        return messages.error_text(output.error, verbosity, self.shows_hints)

    def _write(self, channel: Channel, text: str, label: str | None) -> None:
        self.console.write(channel, _labelled(text, label))


def _labelled(text: str, label: str | None) -> str:
    if label is None or not text:
        return text
    prefix = f"[{defused(label)}] "
    return "".join(f"{prefix}{line}\n" for line in text.removesuffix("\n").split("\n"))


def _coloured(level: re.Match[str]) -> str:
    return f"\x1b[{_LEVEL_COLOURS.get(level[1], '1')}m{level[0]}\x1b[0m"
