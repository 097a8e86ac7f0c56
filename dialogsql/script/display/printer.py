"""Shows what sessions say. Results go to standard output, and remarks about them to standard error.

Methods that take a `label` start each line with it: the runner passes the session's name, or None
for the current session.
"""

from __future__ import annotations

import re
import time
from collections import deque
from typing import TYPE_CHECKING

from dialogsql.engine.clients import Client
from dialogsql.engine.errors import UnsupportedError
from dialogsql.engine.notifications import Notification
from dialogsql.grammar.source import Span
from dialogsql.insight.text import defused, printable, width, wrapped
from dialogsql.interpreter.runtime.output import (
    CopiedLines,
    Done,
    Failed,
    Output,
    Printed,
    ResultSet,
    Skipped,
    Started,
    Warned,
)
from dialogsql.script.display import messages
from dialogsql.script.display.console import Channel, Console
from dialogsql.script.display.layouts import lay_out
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.display.tags import tag_of
from dialogsql.script.statements import as_written
from dialogsql.script.variables import Variables

if TYPE_CHECKING:
    from dialogsql.insight.diagrams.diagram import Diagram

_LEVEL = re.compile(r"\b(ERROR|error|WARNING|NOTICE|DETAIL|HINT|FIX|CONTEXT):(?= )")
_LEVEL_COLOURS = {"ERROR": "1;31", "error": "1;31", "WARNING": "1;33", "HINT": "1;36"}
_REMEMBERED_ERRORS = 100
_NARROWEST = 20  # columns
_LONGEST_FOLDED = 2_000  # characters; more than that is data, and not prose


class Printer:
    def __init__(self, console: Console, variables: Variables, options: PrintOptions) -> None:
        self.console = console
        self.options = options
        self.is_timing = False
        self.shows_hints = True
        self.hint_count = 0  # shown or not
        self.activation_error_count = 0
        self.has_logged_refusal = False
        self.variables = variables
        self._running: dict[str | None, tuple[Span, float]] = {}
        self._unechoed: deque[tuple[int, str]] = deque()
        self._logged_errors: deque[str] = deque(maxlen=_REMEMBERED_ERRORS)

    def show(self, label: str | None, output: Output) -> None:
        if isinstance(output, Started):
            self._start(label, output.span)
        elif isinstance(output, Done):
            self._finish(label, output)
        elif isinstance(output, ResultSet):
            self.table(output, self.options, label)
        elif isinstance(output, Printed):
            self._write_prose(self.prose(self.console.results), output.text + "\n", label)
        elif isinstance(output, CopiedLines):
            self._write(self.console.results, "".join(output.lines), label)
        elif isinstance(output, Failed | Warned | Skipped):
            self.remark(self._remark_text(output), label)

    def log(self, client: Client, output: Output) -> None:
        """The output of an activated procedure, which has nobody to take its result sets."""
        if isinstance(output, Failed):
            self.activation_error_count += 1
            self.has_logged_refusal |= isinstance(output.error, UnsupportedError)
        if isinstance(output, Printed):
            self._write(self.console.err, output.text + "\n", client.name)
        elif isinstance(output, Failed | Warned):
            text = self._remark_text(output)
            if text not in self._logged_errors:  # activation retries what fails
                self._logged_errors.append(text)
                self.remark(text, client.name)

    def notification(self, label: str | None, notification: Notification) -> None:
        channel = self.prose(self.console.results)
        self._write_prose(channel, messages.notification_text(notification), label)

    def prose(self, channel: Channel) -> Channel:
        """Where to write what is not a row. Among JSON objects it would break their reader."""
        has_json = self.options.format == "json" and channel is self.console.results
        return self.console.err if has_json else channel

    def table(self, result: ResultSet, options: PrintOptions, label: str | None = None) -> None:
        channel = self.console.results
        if not channel.is_terminal:
            label = None if options.format == "json" else label
            self._write(channel, lay_out(result, options), label)
            return
        columns = _columns_beside(label)
        if options.format == "rich":
            from dialogsql.script.display.rich_layout import draw

            text = draw(result, options, columns, channel)
        else:
            text = defused(lay_out(result, options, columns))
        self.console.write_styled(channel, _labelled(text, label), may_page=label is None)

    def diagram(self, diagram: Diagram, *, may_page: bool) -> None:
        import shutil

        from dialogsql.insight.diagrams import terminal

        channel = self.prose(self.console.results)
        size = shutil.get_terminal_size() if channel.is_terminal else (terminal.USUAL_COLUMNS, None)
        text = terminal.draw(diagram, *size, has_colour=channel.has_colour)
        self.console.show(channel, text, may_page=may_page)

    def remark(self, text: str, label: str | None = None) -> None:
        """Write whole lines to standard error."""
        channel = self.console.err
        if not channel.has_colour:
            self._write_prose(channel, text, label)
            return
        lines = [_LEVEL.sub(_coloured, line, count=1) for line in _folded(text, label).split("\n")]
        self.console.write_styled(channel, _labelled("\n".join(lines), label))

    def say(self, line: str) -> None:
        self._write_prose(self.prose(self.console.out), line + "\n", None)

    def page(self, text: str) -> None:
        """As `say`, for text that may be taller than the screen."""
        self.console.write_styled(self.prose(self.console.out), defused(text) + "\n", may_page=True)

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
            self._write(self.prose(self.console.out), as_written(span) + "\n", label)
        self._running[label] = span, time.perf_counter()

    def _finish(self, label: str | None, finished: Done) -> None:
        if (tag := tag_of(finished)) is not None and "QUIET" not in self.variables.switched_on:
            self._write(self.prose(self.console.results), tag + "\n", label)
        if label not in self._running:
            return
        span, started = self._running.pop(label)
        if finished.error is not None and self.variables.get("ECHO") == "errors":
            self.remark(f"STATEMENT:  {as_written(span)}\n", label)
        if self.is_timing:
            elapsed = time.perf_counter() - started
            self._write(self.prose(self.console.out), messages.timing_text(elapsed), label)

    def _remark_text(self, output: Failed | Warned | Skipped) -> str:
        verbosity = self.variables.get("VERBOSITY")
        if isinstance(output, Skipped):
            return messages.skipped_text(output)
        if isinstance(output, Warned):
            self.hint_count += output.warning.is_hint
            return messages.warning_text(output.warning, output.place, verbosity, self.shows_hints)
        if self._unechoed and output.error.place is not None:
            self.echo_lines(output.error.place.line)
        return messages.error_text(output.error, verbosity, self.shows_hints)

    def _write_prose(self, channel: Channel, text: str, label: str | None) -> None:
        self._write(channel, _folded(text, label) if channel.is_terminal else text, label)

    def _write(self, channel: Channel, text: str, label: str | None) -> None:
        self.console.write(channel, _labelled(text, label))


def _columns_beside(label: str | None) -> int:
    import shutil  # which is slow to load

    return shutil.get_terminal_size().columns - (0 if label is None else width(label) + 3)


def _folded(text: str, label: str | None) -> str:
    """A terminal would break a long line in the middle of a word."""
    room = _columns_beside(label)
    lines = []
    for line in defused(text).split("\n"):
        is_excerpt = line.startswith("LINE ") or line.strip() == "^"
        stays = is_excerpt or "\t" in line or len(line) > _LONGEST_FOLDED or width(line) <= room
        lines += [line] if stays else wrapped([line], max(room, _NARROWEST))
    return "\n".join(lines)


def _labelled(text: str, label: str | None) -> str:
    if label is None or not text:
        return text
    prefix = f"[{printable(label)}] "
    return "".join(f"{prefix}{line}\n" for line in text.removesuffix("\n").split("\n"))


def _coloured(level: re.Match[str]) -> str:
    return f"\x1b[{_LEVEL_COLOURS.get(level[1], '1')}m{level[0]}\x1b[0m"
