r"""The shells of an explored script: one for `main`, and one for each named session.

`main`'s shell reads the whole script. It sets aside what follows a `\session NAME` for that
session's own shell, which reads it in a greenlet, side by side with the others. So each session can
use `GO` and commands such as `\gset`, with variables of its own, as if it were another psql.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from copy import copy
from typing import NamedTuple

from greenlet import GreenletExit, greenlet

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.scheduler import Task
from dialogsql.explorer.conductor import Conductor
from dialogsql.explorer.footprint import Reach
from dialogsql.grammar.source import Source
from dialogsql.insight.catalog import unquoted_name
from dialogsql.interpreter.batches import Text
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime.output import Failed, Output, Printed, ResultSet
from dialogsql.interpreter.server import Server
from dialogsql.script.commands.table import SECTIONS, Definition
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import Quit, ShellError, StopInput
from dialogsql.script.files import read_script
from dialogsql.script.runner import FIRST_SESSION, Runner
from dialogsql.script.shell import Input, Shell
from dialogsql.script.splitter import Command, Go
from dialogsql.script.words import words_of

# These would write files, start programs or replace the instance, again in every run.
_REFUSED = (r"\reset", r"\e", r"\o", r"\watch")
_ONLY_IN_A_REPLAY = (r"\trace", r"\diagram", r"\state", r"\timing")
_KEEP_TO_THEIR_SESSION = (SECTIONS["scripting"], SECTIONS["formatting"], SECTIONS["queries"])


class UnexplorableError(Exception):
    """The script does something that cannot be repeated in many orders."""


class Library:
    """What every run of one program can share: its files, read once, and its text, parsed once."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.parsed: dict[tuple[str, str | None, int, str], Text] = {}


class Cast:
    """The sessions of one run."""

    def __init__(
        self,
        server: Server,
        conductor: Conductor,
        library: Library,
        printer_for: Callable[[str], Printer],
        *,
        is_replay: bool,
    ) -> None:
        self.server = server
        self.conductor = conductor
        self.library = library
        self.printer_for = printer_for
        self.is_replay = is_replay
        self.named: dict[str, NamedShell] = {}
        self.runners: list[Runner] = []
        self.errors: list[SqlError] = []
        self.included: list[str] = []  # the texts of files
        conductor.after_work = self._after_work

    def let_named_sessions_run(self) -> None:
        """Until nothing can run, and each has ended its text or waits with no deadline."""
        self._after_work()
        self.conductor.run_until()
        while any(each.waits_for_deadline for each in self.named.values()):
            self.conductor.pass_time()
            self.conductor.run_until()

    def _after_work(self) -> None:
        if self.server.engine.notifications.clients_behind():
            for runner in self.runners:
                runner.deliver_notifications()
        for shell in self.named.values():
            shell.go_on()


class _CastRunner(Runner):
    def __init__(self, cast: Cast, name: str, database: str, dialect: str | None = None) -> None:
        self._cast = cast
        cast.conductor.session(name)
        super().__init__(cast.server, cast.printer_for(name), database, name, dialect)
        cast.runners.append(self)

    def parse(self, source: Source) -> Text:
        known = self._cast.library.parsed
        key = (source.text, source.file, source.first_line, self.current.dialect)
        if key not in known:
            known[key] = super().parse(source)
        return known[key]

    def hear(self, session: Connection, output: Output) -> None:
        if isinstance(output, ResultSet | Printed | Failed):
            step = self._cast.conductor.recording.step
            step.has_output = True
            if isinstance(output, Failed):
                step.errors.append(output.error.number)
                self._cast.errors.append(output.error)
        super().hear(session, output)


class _CastShell(Shell):
    def __init__(
        self, cast: Cast, runner: Runner, encoding: str | None, parent: Shell | None = None
    ) -> None:
        self._cast = cast
        super().__init__(runner, runner.printer, encoding, parent)
        self.puts_off_looks = False  # when a command runs is for the conductor to say

    def run_file(self, path: str) -> None:
        files = self._cast.library.files
        if path not in files:
            files[path] = read_script(path, self.encoding)
        self._cast.included.append(files[path])
        self.tracing.foresee_history([files[path]])
        self.run_text(files[path], path)

    def report(self, error: ShellError, line: int | None = None) -> None:
        self._cast.errors.append(SqlError(UNNUMBERED, error.message, sqlstate="42000"))
        super().report(error, line)

    def call(self, definition: Definition, command: Command) -> None:
        if definition.names[0] in _REFUSED:
            raise self._unexplorable(f"{command.name} cannot be used in a script that is explored")
        if self._cast.is_replay or definition.names[0] not in _ONLY_IN_A_REPLAY:
            super().call(definition, command)

    def _session_named_by(self, item: Go | Command) -> str | None:
        if not isinstance(item, Command) or item.name != r"\session":
            return None
        words = words_of(item, self.variables)
        return unquoted_name(words[0]) if len(words) == 1 and words[0] != "close" else None

    def _unexplorable(self, message: str) -> UnexplorableError:
        splitter = self.input.splitter
        return UnexplorableError(f"{splitter.file or 'line'}:{splitter.line_number}: {message}")


class _Piece(NamedTuple):
    """A named session's text up to a GO or a command, with nothing pasted into it yet."""

    source: Source
    item: Go | Command | None  # None where the script moves to another session
    line: int
    pastes: bool


class MainShell(_CastShell):
    def __init__(self, cast: Cast, database: str, encoding: str | None) -> None:
        runner = _MainRunner(cast, FIRST_SESSION, database)
        runner.driver = _MainDriver(cast, runner)
        super().__init__(cast, runner, encoding)
        self._away: NamedShell | None = None  # the session whose text is being read

    def finish(self) -> None:
        self.runner.wait()
        for shell in self._cast.named.values():
            while (task := shell.unfinished_task) is not None:
                self.runner.driver.finish(task)

    def act(self, item: Go | Command) -> None:
        name = None if self.input.branches.is_skipping else self._session_named_by(item)
        if name is not None:
            self.run(self.take_text())
            self._away = None if name == FIRST_SESSION else self._shell_of(name)
        elif self._away is not None:
            self._set_aside(self._away, item)
        else:
            super().act(item)
        self.input.splitter.pastes = self._away is None

    def take_text(self) -> Text:
        if self._away is None:
            return super().take_text()
        self._set_aside(self._away, None)
        return ()

    def feed(self, text: str) -> None:
        self.input.splitter.pastes = self._away is None
        super().feed(text)

    def call(self, definition: Definition, command: Command) -> None:
        self._cast.let_named_sessions_run()
        super().call(definition, command)

    def _seal(self, database: str) -> None:
        if self._away is None:
            super()._seal(database)

    def _set_aside(self, shell: NamedShell, item: Go | Command | None) -> None:
        splitter = self.input.splitter
        pastes = splitter.variables is not None
        shell.pieces.append(_Piece(splitter.take(), item, splitter.line_number, pastes))

    def _shell_of(self, name: str) -> NamedShell:
        shell = self._cast.named.get(name)
        if shell is None or (shell.is_closed and not self._cast.conductor.session(name).is_dead):
            shell = self._cast.named[name] = NamedShell(self._cast, name, self)
        shell.variables.take_over(self.variables)
        shell.printer.options = copy(self.printer.options)
        return shell


class _MainRunner(_CastRunner):
    def wait(self, session: Connection | None = None) -> None:
        self._cast.let_named_sessions_run()
        for shell in self._cast.named.values():
            self.must_stop |= shell.has_stopped
        super().wait(session)


class _MainDriver:
    def __init__(self, cast: Cast, runner: Runner) -> None:
        self._cast = cast
        self._runner = runner

    def settle(self) -> None:
        """What `main`'s text has set going is left to run beside the sessions that follow it."""
        self._cast.conductor.run_until(lambda: not self._runner.current.is_busy)

    def finish(self, task: Task) -> None:
        self._cast.conductor.finish(task)
        self._cast.let_named_sessions_run()

    def advance(self, duration: int) -> None:
        conductor, clock = self._cast.conductor, self._cast.server.engine.clock
        end = clock.now() + duration
        while clock.now() < end:
            conductor.pass_time(end)
            conductor.run_until()


class NamedShell(_CastShell):
    def __init__(self, cast: Cast, name: str, main: Shell) -> None:
        left = main.runner.current
        runner = _CastRunner(cast, name, left.database.name, left.dialect)
        runner.driver = self
        runner.own_label = name if cast.is_replay else None
        super().__init__(cast, runner, main.encoding, main)
        self._performer = cast.conductor.session(name)
        self.pieces: deque[_Piece] = deque()
        self.has_stopped = False  # as ON_ERROR_STOP or \q asks
        self._reader: greenlet | None = None
        self._awaited: Task | None = None

    @property
    def is_closed(self) -> bool:
        return not self.runner.current.is_open

    @property
    def unfinished_task(self) -> Task | None:
        return self.runner.current.task if self.runner.current.is_busy else None

    @property
    def waits_for_deadline(self) -> bool:
        wait = self.runner.current.wait
        return wait is not None and wait.deadline is not None

    def go_on(self) -> None:
        """Read on to the next text that must run, if what came before has ended."""
        if self._performer.is_dead or self.has_stopped:
            return
        if not self._reader and self.pieces:
            self._reader = greenlet(self._read_pieces)
            self._reader.switch()
        elif self._reader and self._awaited is not None and self._awaited.is_done:
            self._reader.switch()

    def close(self) -> None:
        if self._reader:
            self._reader.throw()

    def act(self, item: Go | Command) -> None:
        if self._session_named_by(item) is not None:
            raise self._unexplorable("a file that a named session includes cannot change sessions")
        super().act(item)

    def call(self, definition: Definition, command: Command) -> None:
        if definition.section not in _KEEP_TO_THEIR_SESSION and definition.names[0] != r"\sleep":
            # It may look at anything, so it gets a step of its own.
            self.finish(self.runner.current.start_task(lambda: None))
            step = self._cast.conductor.recording.step
            step.footprint.reach, step.note = Reach.ALL, command.name + command.arguments
        self._cast.conductor.recording.step.has_output = True
        super().call(definition, command)

    def _read_pieces(self) -> None:
        try:
            while self.pieces:
                self._read(self.pieces.popleft())
        except (StopInput, Quit):
            self.has_stopped = True

    def _read(self, piece: _Piece) -> None:
        source = piece.source
        if not self.inputs or self.input.file != source.file:
            self.inputs[:] = [Input(source.file, self.variables if piece.pastes else None)]
        splitter = self.input.splitter
        splitter.line_number = source.first_line - 1
        self.feed(source.text)
        splitter.line_number = piece.line
        if piece.item is None:
            self.run(self.take_text())
        else:
            self.act_and_report(piece.item)

    # The runner's driver. The conductor does the work, while this shell's greenlet waits.

    def settle(self) -> None:
        if (task := self.unfinished_task) is not None:
            self.finish(task)

    def finish(self, task: Task) -> None:
        assert self._reader is not None
        assert self._reader.parent is not None
        self._awaited = task
        self._reader.parent.switch()
        if self.is_closed:  # by KILL or \session close, which the script goes on after
            self.pieces.clear()
            raise GreenletExit

    def advance(self, duration: int) -> None:
        self.runner.pause(duration)
