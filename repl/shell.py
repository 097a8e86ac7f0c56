"""Reads input line by line: SQL goes to the runner, and commands to their handlers.

A script and the prompt come through the same code, so a pasted script acts as its file does.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dialogsql.engine.instance import Config
from dialogsql.grammar import editing
from dialogsql.interpreter.server import Server
from dialogsql.repl.commands.table import Before, find_command
from dialogsql.repl.display import messages
from dialogsql.repl.display.printer import Printer
from dialogsql.repl.hints.hinting import Hinting
from dialogsql.repl.runner import Runner
from dialogsql.repl.script.branches import Branches
from dialogsql.repl.script.files import read_script
from dialogsql.repl.script.splitter import Command, Go, Splitter, lines_of
from dialogsql.repl.script.statements import Runnable, parsed, take_finished
from dialogsql.repl.script.variables import STATUS_NAMES, Variables
from dialogsql.repl.signals import ShellError, StopInput
from dialogsql.repl.trace.tracing import Tracing

if TYPE_CHECKING:
    from dialogsql.repl.stepping import Stepper

MAX_INCLUDE_DEPTH = 32
_STATUS_REFERENCE = re.compile(rf""":['"]?(?:{"|".join(STATUS_NAMES)})\b""")


class Input:
    r"""A file, a -c text or the prompt. Each has its own unfinished text and its own \if blocks."""

    def __init__(self, file: str | None, variables: Variables | None) -> None:
        self.file = file
        self.splitter = Splitter(file, variables)
        self.branches = Branches()


class Shell:
    def __init__(self, runner: Runner, printer: Printer, encoding: str | None = None) -> None:
        self.runner = runner
        self.printer = printer
        self.variables = printer.variables
        self.encoding = encoding
        self.inputs: list[Input] = []  # innermost last
        self.last_query: Runnable = ()
        self.is_interactive = False
        self.edit_mode = "emacs"
        # Each is called with the new server after \reset, to subscribe to its events again.
        self.on_reset: list[Callable[[Server], None]] = []
        self.tracing = Tracing(self)
        self.hinting = Hinting(self)
        self.stepper: Stepper | None = None  # with --step, pauses before statements and commands
        # Runs an editor or a pager. A prompt replaces this, to lend it the terminal.
        self.with_terminal: Callable[[Callable[[], None]], None] = lambda program: program()

    @property
    def input(self) -> Input:
        return self.inputs[-1]

    def run_file(self, path: str) -> None:
        self.run_text(read_script(path, self.encoding), path)

    def run_text(self, text: str, file: str | None = None, *, pastes: bool = True) -> None:
        self.tracing.foresee(text, file)
        with self.reading(Input(file, self.variables if pastes else None)) as script:
            self.feed(text)
            self.run(parsed(script.splitter.take()))
            self.printer.echo_lines()
            if (line := script.branches.open_line) is not None:
                self.report(ShellError("this \\if has no \\endif"), line)

    @contextmanager
    def reading(self, source: Input) -> Iterator[Input]:
        if len(self.inputs) > MAX_INCLUDE_DEPTH:
            message = f"the nesting of included files is over the limit of {MAX_INCLUDE_DEPTH}"
            self.report(ShellError(message, f"Does {source.file} include itself?"))
            raise StopInput
        self.inputs.append(source)
        try:
            yield source
        finally:
            self.inputs.pop()
            self.printer.forget_unechoed()

    def feed(self, text: str) -> None:
        """Act on the GO lines and commands in the text. SQL after the last of them is kept."""
        splitter = self.input.splitter
        for line in lines_of(text):
            if ":" in line and _STATUS_REFERENCE.search(line):
                self._bring_status_up_to_date()
            if line and self.variables.get("ECHO") == "all" and not self.is_typed:
                self.printer.echo_later(splitter.line_number + 1, line)
            for item in splitter.feed(line):
                try:
                    self._act(item)
                except ShellError as error:
                    self.report(error)
                splitter.is_skipping = self.input.branches.is_skipping

    def feed_in_place(self, text: str, file: str | None) -> None:
        """Read text as part of the current input, continuing its unfinished statement."""
        splitter = self.input.splitter
        inner = Input(file, self.variables)
        inner.splitter = splitter
        was_pasting, splitter.is_pasting = splitter.is_pasting, splitter.file is not None
        try:
            with self.reading(inner):
                self.feed(text)
        finally:
            splitter.is_pasting = was_pasting

    @property
    def is_typed(self) -> bool:
        return self.is_interactive and self.input.file is None

    def run(self, text: Runnable) -> None:
        self.last_query = text or self.last_query
        if self.stepper is None or not self.stepper.run(text):
            self.runner.run(text)

    def report(self, error: ShellError, line: int | None = None) -> None:
        self.printer.echo_lines()
        splitter = self.input.splitter
        prefix = messages.location(splitter.file, line or splitter.line_number)
        self.printer.remark(messages.shell_error_text(error, prefix))
        self.runner.note_error()
        self.runner.stop_if_needed()

    def reset(self, config: Config) -> None:
        """Start again on a new, empty instance."""
        self.runner.server.close()
        error_count = self.runner.error_count
        self.runner = Runner(Server(config, self.printer.log), self.printer)
        self.runner.error_count = error_count
        for observer in self.on_reset:
            observer(self.runner.server)

    def _act(self, item: Go | Command) -> None:
        is_skipping = self.input.branches.is_skipping
        if isinstance(item, Command):
            self._obey(item, is_skipping)
        elif not is_skipping:
            text = parsed(self.input.splitter.take())
            self.last_query = text or self.last_query
            if self.stepper is not None and self.stepper.run(text, item.times):
                text = ()  # only the end of the batch is left
            scope = self.runner.current.scope
            self.runner.run_batch(text, item.times)
            splitter = self.input.splitter
            self.hinting.watcher.batches.note_go(scope, splitter.file, splitter.line_number)
            self.printer.echo_lines()

    def _obey(self, command: Command, is_skipping: bool) -> None:
        try:
            definition = find_command(command.name)
        except ShellError:
            if is_skipping:
                return
            self.run(take_finished(self.input.splitter))
            raise
        if is_skipping and not definition.is_conditional:
            return
        if definition.before is not Before.NOTHING:
            self.run(take_finished(self.input.splitter))
        if self.stepper is not None:
            self.stepper.before_command(waits=definition.before is Before.WAIT)
        if definition.before is Before.WAIT:
            self.runner.wait()
        if definition.before is not Before.NOTHING:
            self.printer.echo_lines()
        definition.call(self, command)
        self.runner.stop_if_needed()

    def _bring_status_up_to_date(self) -> None:
        """:ERROR and its like are pasted as they are read, so what they describe must run first."""
        splitter = self.input.splitter
        text = splitter.text
        is_whole = editing.ends_with_semicolon(text) and editing.completeness(text) is None
        if splitter.opener is None and is_whole:
            self.run(take_finished(splitter))
            self.runner.wait()
