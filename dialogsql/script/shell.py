"""Reads input line by line: SQL goes to the runner, and commands to their handlers.

A script and the prompt come through the same code, so a pasted script acts as its file does.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

from dialogsql.grammar import editing
from dialogsql.grammar.source import Source
from dialogsql.interpreter.batches import Text
from dialogsql.interpreter.server import Server
from dialogsql.script.branches import Branches
from dialogsql.script.commands.table import Before, Definition, find_command
from dialogsql.script.display import messages
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import ShellError, StopInput
from dialogsql.script.files import read_script
from dialogsql.script.hinting import Hinting
from dialogsql.script.runner import FIRST_SESSION, Runner
from dialogsql.script.sequels import Sequel
from dialogsql.script.splitter import Command, Go, Splitter, lines_of
from dialogsql.script.statements import parsed, take_finished
from dialogsql.script.tracing import Tracing
from dialogsql.script.variables import STATUS_NAMES, Variables

MAX_INCLUDE_DEPTH = 32
_STATUS_REFERENCE = re.compile(rf""":['"]?(?:{"|".join(STATUS_NAMES)})\b""")


class Input:
    r"""A file, a -c text or the prompt. Each has its own unfinished text and its own \if blocks."""

    def __init__(self, file: str | None, variables: Variables | None) -> None:
        self.file = file
        self.splitter = Splitter(file, variables)
        self.branches = Branches()


class Stepper(Protocol):
    """Pauses a script before its statements and commands, as --step does."""

    @property
    def says_who_waits(self) -> bool: ...

    def run(self, text: Text, times: int = 1, *, is_whole: bool = True) -> bool: ...

    def before_command(self, *, waits: bool) -> Callable[[], None]:
        """Gives the pause to make before the command is called."""

    def go_back(self, steps: int) -> None: ...


class Shell:
    def __init__(
        self,
        runner: Runner,
        printer: Printer,
        encoding: str | None = None,
        parent: "Shell | None" = None,
    ) -> None:
        """A shell with a `parent` works on the same instance, and shares its trace and hints."""
        self.runner = runner
        self.printer = printer
        self.variables = printer.variables
        self.encoding = encoding
        self.inputs: list[Input] = []  # innermost last
        self.last_query: Text = ()
        self.is_interactive = False
        self.edit_mode = "emacs"
        # Each is called with the new server after \reset, to subscribe to its events again.
        self.on_reset: list[Callable[[Server], None]] = []
        self.tracing: Tracing = Tracing(self) if parent is None else parent.tracing
        self.hinting: Hinting = Hinting(self) if parent is None else parent.hinting
        self.stepper: Stepper | None = None
        self.puts_off_looks = True
        self.is_mid_batch = False  # only commands that look have come since some SQL was started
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
            for command in script.splitter.finish():
                self.act_and_report(command)
            self.run(self.take_text())
            self.printer.echo_lines()
            if (line := script.branches.open_line) is not None:
                self.report(ShellError("this \\if has no \\endif"), line)

    def run_sealed(self, text: str, file: str | None) -> None:
        """Run text that is not trusted to leave its batch or its session in order."""
        database = self.runner.current.database.name
        self.run_text(text, file, pastes=False)
        with self.reading(Input(file, None)):
            self.act(Go(1))
            self._seal(database)

    def _seal(self, database: str) -> None:
        if self.runner.current.name != FIRST_SESSION:
            return  # it runs beside others, and whatever it does to itself they can check
        self.runner.wait()
        if self.runner.current.transaction_depth:
            self.report(ShellError(f"{self.input.file} leaves a transaction open", "COMMIT it."))
        self.runner.reconnect(database)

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
            splitter.is_postgres = self.runner.dialect == "postgres"
            for item in splitter.feed(line):
                self.act_and_report(item)

    def act_and_report(self, item: Go | Command) -> None:
        try:
            self.act(item)
        except ShellError as error:
            self.report(error)
        self.input.splitter.is_skipping = self.input.branches.is_skipping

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

    def take_text(self) -> Text:
        """All the SQL that has been read and has not run."""
        return parsed(self.input.splitter.take(), self.runner)

    def run(self, text: Text, *, is_whole: bool = True) -> None:
        """Text is not whole if a command that only looks has cut it short."""
        self.last_query = text or self.last_query
        if self.stepper is None or not self.stepper.run(text, is_whole=is_whole):
            self._start(text, is_whole=is_whole)
        self.is_mid_batch = not is_whole and (self.is_mid_batch or bool(text))

    def _start(self, text: Text, *, is_whole: bool = True) -> None:
        runner, session = self.runner, self.runner.current
        if not text:
            if self.is_mid_batch and is_whole:
                runner.end_text()
        elif self.is_mid_batch and self.puts_off_looks and runner.is_held_up(session):
            start = partial(runner.start, session, text, is_whole=is_whole)
            runner.sequels.add(session, Sequel(start))
        else:
            runner.run(text, is_whole=is_whole)

    def report(self, error: ShellError, line: int | None = None) -> None:
        self.printer.echo_lines()
        splitter = self.input.splitter
        prefix = messages.location(splitter.file, line or splitter.line_number)
        self.printer.remark(messages.shell_error_text(error, prefix))
        self.runner.note_error()
        self.runner.stop_if_needed()

    def reset(self) -> None:
        """Start again on a new, empty instance."""
        error_count = self.runner.error_count
        self.runner = self._fresh_runner()
        self.runner.error_count = error_count
        for observer in self.on_reset:
            observer(self.runner.server)

    def _fresh_runner(self) -> Runner:
        self.runner.server.close()
        return Runner(Server(self.runner.server.engine.config, self.printer.log), self.printer)

    def _run_finished(self, *, is_whole: bool = True) -> None:
        self.run(take_finished(self.input.splitter, self.runner), is_whole=is_whole)

    def _run_all_but_last(self) -> None:
        """The last statement becomes `last_query`. With no text at all, that stays as it is."""
        text = self.take_text()
        if not isinstance(text, Source):
            self.run(text[:-1])
        self.last_query = text or self.last_query

    def act(self, item: Go | Command) -> None:
        is_skipping = self.input.branches.is_skipping
        if isinstance(item, Command):
            self._obey(item, is_skipping)
        elif not is_skipping:
            self._run_batch(item.times)

    def _run_batch(self, times: int) -> None:
        splitter = self.input.splitter
        text = self.take_text()
        self.last_query = text or self.last_query
        if self.stepper is not None and self.stepper.run(text, times):
            text = ()  # only the end of the batch is left
            self.is_mid_batch = False
        for number in range(times if text else 1):
            self._start(text)
            self.is_mid_batch = False
            session = self.runner.current
            if number == 0:
                self.hinting.watcher.batches.note_go(session, splitter.file, splitter.line_number)
            self.runner.end_batch()
        self.printer.echo_lines()

    def _obey(self, command: Command, is_skipping: bool) -> None:
        try:
            definition = find_command(command.name)
        except ShellError:
            if is_skipping:
                return
            self._run_finished()
            raise
        if is_skipping and not definition.is_conditional:
            return
        before = definition.before
        if before.only_looks and self.puts_off_looks:
            self._look(definition, command)
            return
        if before is Before.ALL_BUT_LAST:
            self._run_all_but_last()
        elif before is not Before.NOTHING:
            self._run_finished(is_whole=not before.only_looks)
        waits = before in (Before.WAIT, Before.LOOK, Before.ALL_BUT_LAST)
        if self.stepper is not None:
            self.stepper.before_command(waits=waits)()
        if waits:
            self.runner.wait()
        if before not in (Before.NOTHING, Before.ALL_BUT_LAST):
            self.printer.echo_lines()
        self.call(definition, command)
        self.runner.stop_if_needed()

    def _look(self, definition: Definition, command: Command) -> None:
        self._run_finished(is_whole=False)
        runner, source, line = self.runner, self.input, self.input.splitter.line_number
        pause = None if self.stepper is None else self.stepper.before_command(waits=False)

        def look() -> None:
            if pause is not None:
                pause()
            self.printer.echo_lines(line)
            self.inputs.append(source)  # its file may have ended by now
            try:
                self.call(definition, command)
            except ShellError as error:
                self.report(error, line)
            finally:
                self.inputs.pop()
            runner.stop_if_needed()

        wait = runner.current.wait
        is_endless = wait is not None and wait.deadline is None
        is_due = definition.before is Before.GLANCE or (
            definition.before is Before.ASK and is_endless
        )
        if is_due or not runner.is_held_up(runner.current):
            look()
        else:
            runner.sequels.add(runner.current, Sequel(look, only_looks=True))

    def call(self, definition: Definition, command: Command) -> None:
        definition.call(self, command)

    def _bring_status_up_to_date(self) -> None:
        """:ERROR and its like are pasted as they are read, so what they describe must run first."""
        splitter = self.input.splitter
        text = splitter.text
        is_whole = editing.ends_with_semicolon(text) and (
            splitter.is_postgres or editing.completeness(text) is None
        )
        if splitter.opener is None and is_whole:
            self._run_finished()
            self.runner.wait()
