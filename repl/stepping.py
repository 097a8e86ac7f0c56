"""Runs a file one statement or command at a time, showing each with its comment first.

The shell reads the file as it reads any script, and calls the stepper before it acts. So variables,
branches and sessions work as usual, and a pause is just the prompt, opened in the middle. A batch's
statements become its session's sequels, so those after one that blocks are taken when it goes on.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source
from dialogsql.interpreter.batches import Text
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime.output import Skipped
from dialogsql.repl.listing import Listing
from dialogsql.repl.step_plan import Step, foreseen_steps, steps_of
from dialogsql.script.errors import ShellError, StopInput
from dialogsql.script.runner import FIRST_SESSION
from dialogsql.script.sequels import Sequel
from dialogsql.script.shell import Shell

# Takes entries until an empty one, or until its argument says that there is no more to take.
Pause = Callable[[Callable[[], bool]], None]

_CANCELED = "57014"


class Rewind(Exception):
    """Nothing can be undone, so the way back is to start again and take fewer steps."""

    def __init__(self, steps_taken: int) -> None:
        self.steps_taken = steps_taken


def step_heading(number: int, total: int, session: str) -> str:
    whose = "" if session == FIRST_SESSION else f", in {session}"
    return f"step {number} of {total}{whose}"


class Stepper:
    def __init__(
        self, shell: Shell, text: str, path: str, pause: Pause | None, unseen_steps: int = 0
    ) -> None:
        self._shell = shell
        self._text = text
        self._path = path
        self._pause = pause
        self._unseen_steps = unseen_steps
        self._listing = Listing(text, shell.printer.console)
        self._depth = len(shell.inputs) + 1  # what is typed or included lies deeper
        self._foreseen = foreseen_steps(text, shell.runner)
        self._taken = 0
        self._waiting = 0  # steps that have been read, and not yet taken
        self._rewind: Rewind | None = None
        self._is_paused = False
        self._unfinished: dict[Connection, deque[tuple[Step, range]]] = {}
        self._waits_told: dict[Connection, str] = {}

    def go_through(self) -> None:
        shell = self._shell
        shell.stepper = self
        try:
            shell.run_text(self._text, self._path)
            self._wait(shell.runner.current)
            for session in [each for each, steps in self._unfinished.items() if steps]:
                self._wait(session)
        except StopInput:
            for session in self._unfinished:
                self._skip_rest(session)
            raise
        self._listing.show_rest()

    def stay_at_the_end(self) -> None:
        """Take entries until someone quits or goes back."""
        while True:
            self._take_entries()

    # What the shell calls.

    @property
    def says_who_waits(self) -> bool:
        """Before each pause, so that nobody has to take another step to find out."""
        return self._pause is not None

    def run(self, text: Text, times: int = 1, *, is_whole: bool = True) -> bool:
        """Run the text in steps. False means that the shell must run it itself."""
        if not text or not self._is_in_the_file:
            return False
        runner = self._shell.runner
        if isinstance(text, Source) or times != 1:
            self.before_command(waits=True)()
            return False
        if self._listing.is_claimed(text[-1].span.last_line):
            return False  # it shares the line of an earlier step, or is that of a \gset
        if not self._shell.is_mid_batch:
            self._wait(runner.current)
        session, claim = runner.current, self._listing.claim_through
        steps = [(each, claim(each[-1].span.last_line)) for each in steps_of(text)]
        self._unfinished.setdefault(session, deque()).extend(steps)
        self._waiting += len(steps)
        for index, (step, _) in enumerate(steps):
            take = partial(self._take, session, step, index == 0, is_whole)
            runner.sequels.add(session, Sequel(take))
        with self._surviving_interruption():
            runner.settle()
        return True

    def before_command(self, *, waits: bool) -> Callable[[], None]:
        line = self._shell.input.splitter.line_number
        if not self._is_in_the_file:
            return lambda: None
        if waits:
            self._wait(self._shell.runner.current)
        if self._listing.is_claimed(line):
            return lambda: None
        self._waiting += 1
        return partial(self._stop_at, self._listing.claim_through(line), FIRST_SESSION)

    def go_back(self, steps: int) -> None:
        if not self._taken:
            raise ShellError("this is the first step")
        self._rewind = Rewind(max(0, self._taken - steps))

    # Taking steps.

    @property
    def _is_in_the_file(self) -> bool:
        return len(self._shell.inputs) == self._depth and not self._is_paused

    def _take(self, session: Connection, step: Step, opens_text: bool, is_whole: bool) -> None:
        runner, unfinished = self._shell.runner, self._unfinished[session]
        error = runner.batch_enders.pop(session, None)
        if error is not None and error.sqlstate != _CANCELED and not opens_text:
            self._skip_rest(session)  # a cancel ends only its step
        if not unfinished or unfinished[0][0] is not step:
            return
        self._stop_at(unfinished.popleft()[1], session.name)
        runner.batch_enders.pop(session, None)
        if session.is_open:
            goes_on = bool(unfinished) and _source_of(unfinished[0][0]) is _source_of(step)
            with self._surviving_interruption():
                runner.start(session, step, is_whole=is_whole and not goes_on)

    def _skip_rest(self, session: Connection) -> None:
        steps = self._unfinished[session]
        source = _source_of(steps[0][0]) if steps else None
        skipped: list[nodes.Statement] = []
        while steps and _source_of(steps[0][0]) is source:
            skipped += steps.popleft()[0]
            self._waiting -= 1
        if skipped:
            label = None if session is self._shell.runner.current else session.name
            lines = skipped[0].span.line, skipped[-1].span.last_line
            self._shell.printer.show(label, Skipped(self._path, *lines))

    def _stop_at(self, lines: range, session_name: str) -> None:
        shell = self._shell
        unread = len(self._foreseen) - bisect_right(self._foreseen, self._listing.claimed)
        total = self._taken + self._waiting + unread
        if self._taken >= self._unseen_steps:
            shell.printer.console.is_muted = False
            if self.says_who_waits:
                self._say_who_waits()
            self._listing.show(lines, step_heading(self._taken + 1, total, session_name))
            if self._pause is not None:
                self._pause_between_steps()
        self._taken += 1
        self._waiting -= 1

    def _say_who_waits(self) -> None:
        waits = {each: f"{each.wait}" for each in self._unfinished if each.wait is not None}
        for session, wait in waits.items():
            if self._waits_told.get(session) != wait:
                self._shell.printer.remark(f"NOTICE:  waiting for {wait}\n", session.name)
        self._waits_told = waits

    def _pause_between_steps(self) -> None:
        shell, runner = self._shell, self._shell.runner
        session, usual = runner.current, (shell.last_query, shell.is_mid_batch)
        # A step may be meant to stay blocked, and must not hold up the prompt.
        runner.left_running.add(task := session.task)
        shell.is_mid_batch = False
        with runner.sequels.suspended():
            self._take_entries()
        runner.left_running.discard(task)
        shell.runner.must_stop = False
        shell.last_query, shell.is_mid_batch = usual
        if session.is_open and runner.current is not session:
            runner.switch(session.name)
            shell.printer.reply(f"The file goes on in {session.client}.")

    def _take_entries(self) -> None:
        assert self._pause is not None
        self._is_paused = True
        self._pause(lambda: self._rewind is not None)
        self._is_paused = False
        if self._rewind is not None:
            raise self._rewind

    def _wait(self, session: Connection) -> None:
        while self._shell.runner.is_held_up(session):
            with self._surviving_interruption():
                self._shell.runner.wait(session)

    @contextmanager
    def _surviving_interruption(self) -> Iterator[None]:
        """At a prompt, Ctrl-C ends the step and not the presentation."""
        try:
            yield
        except StopInput:
            if self._pause is None or "ON_ERROR_STOP" in self._shell.variables.switched_on:
                raise
            self._shell.runner.must_stop = False


def _source_of(step: Step) -> Source:
    return step[0].span.source
