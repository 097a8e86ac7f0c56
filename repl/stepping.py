"""--step: runs a file one statement or command at a time, showing each with its comment first.

The shell reads the file as it reads any script, and calls the stepper before it acts. So variables,
branches and sessions work as usual, and a pause is just the prompt, opened in the middle.
"""

import argparse
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from dialogsql.engine.errors import Aborts
from dialogsql.grammar import editing, nodes
from dialogsql.grammar.source import Source
from dialogsql.interpreter.output import Skipped
from dialogsql.repl import lessons
from dialogsql.repl.display.printer import Printer
from dialogsql.repl.script.files import read_script
from dialogsql.repl.script.statements import Runnable
from dialogsql.repl.shell import Shell
from dialogsql.repl.signals import ShellError, StopInput
from dialogsql.repl.trace.listing import Listing

_OPENING = "Enter runs the step shown. Anything else that you type runs too, and \\q quits."
_CLOSING = "That was the last step. All is as it was left, and \\q quits."
# From a statement's last line: only comments and GO stand before a command that does not wait.
_SWITCH_OF_SESSION = re.compile(
    r".*?(?:\n(?:\s|--.*|(?s:/\*.*?\*/)|go\b.*)*+)?\\(?:session|cancel)\b", re.I
)
_TAKE_NO_LOCK = (nodes.Declare, nodes.Print, nodes.BeginTransaction, nodes.Commit, nodes.Rollback)


def list_lessons(printer: Printer) -> None:
    found = lessons.all_lessons()
    longest = max(len(lesson.name) for lesson in found)
    columns = shutil.get_terminal_size().columns if printer.console.out.is_terminal else sys.maxsize
    for lesson in found:
        label = f"{lesson.number:>2}  {lesson.name:<{longest}}  "
        title = textwrap.wrap(lesson.title, max(columns - len(label), len(label)))
        printer.say(label + f"\n{' ' * len(label)}".join(title))
    printer.say("\nTake one with: dialogsql --lesson NAME (or its number)")


def settle_arguments(arguments: argparse.Namespace) -> None:
    if arguments.lesson is not None:
        if arguments.step is not None:
            raise ShellError("--lesson and --step cannot be used together")
        arguments.step = str(lessons.find_lesson(arguments.lesson).path)
    if arguments.check:
        raise ShellError("--check cannot be used with --step or --lesson")
    if arguments.seed is None and arguments.clock != "real":
        arguments.seed = 1  # stops the clock, so that no timer fires while the presenter talks


def present(shell: Shell, arguments: argparse.Namespace, has_terminal: bool) -> None:
    path = arguments.step
    text = read_script(path, None if arguments.lesson else shell.encoding)
    if not has_terminal:
        with suppress(StopInput):
            Stepper(shell, text, path, pause=None).go_through()
            shell.runner.wait_for_all()
        return

    from dialogsql.repl.prompt.loop import Prompt

    def opening() -> None:
        shell.printer.say(_OPENING)
        with suppress(StopInput):
            Stepper(shell, text, path, prompt.pause).go_through()
        shell.printer.say(f"\n{_CLOSING}")
        if arguments.clock != "skip":
            shell.runner.server.engine.clock.thaw()

    prompt = Prompt(shell, skips_time=arguments.clock != "real")
    prompt.run(opening)


class Stepper:
    def __init__(
        self, shell: Shell, text: str, path: str, pause: Callable[[], None] | None
    ) -> None:
        self._shell = shell
        self._text = text
        self._path = path
        self._pause = pause
        self._listing = Listing(text, shell.printer.console)
        self._depth = len(shell.inputs) + 1  # what is typed or included lies deeper

    def go_through(self) -> None:
        self._shell.stepper = self
        try:
            self._shell.run_text(self._text, self._path)
        finally:
            self._shell.stepper = None
        self._wait()
        self._listing.show_rest()

    def run(self, text: Runnable, times: int = 1) -> bool:
        """Run the text in steps. False means that the shell must run it itself."""
        if not text or len(self._shell.inputs) != self._depth:
            return False
        if isinstance(text, Source) or times != 1:
            self._wait()
            self._stop_at(self._shell.input.splitter.line_number)
            return False
        if self._listing.has_shown(text[-1].span.last_line):
            return False  # as part of a command's step, such as \gset
        done = 0
        may_be_left = self._listing.matches_from(text[-1].span.last_line, _SWITCH_OF_SESSION)
        for statements in _steps_of(text):
            self._wait()
            # What follows a blocked statement must be with it when the file moves on without it.
            step = text[done:] if may_be_left and self._may_block(statements) else statements
            self._stop_at(step[-1].span.last_line)
            done += len(step)
            is_last = done == len(text)
            try:
                self._run_step(step, is_last=is_last)
            except StopInput:
                self._skip(text[done:])
                raise
            if is_last or self._has_ended_batch():
                self._skip(text[done:])
                break
        return True

    def before_command(self, *, waits: bool) -> None:
        if len(self._shell.inputs) == self._depth:
            if waits:
                self._wait()
            self._stop_at(self._shell.input.splitter.line_number)

    def _stop_at(self, line: int) -> None:
        if self._listing.has_shown(line):
            return
        self._listing.show_through(line)
        if self._pause is None:
            return
        runner = self._shell.runner
        session, last_query = runner.current, self._shell.last_query
        # A step may be meant to stay blocked, and must not hold up the prompt.
        runner.left_running.add(task := session.task)
        self._pause()
        runner.left_running.discard(task)
        self._shell.runner.must_stop = False
        self._shell.last_query = last_query
        if session.is_open and runner.current is not session:
            runner.switch(session.name)
            self._shell.printer.reply(f"The file goes on in {session.client}.")

    def _run_step(self, step: Sequence[nodes.Statement], *, is_last: bool) -> None:
        with self._surviving_interruption():
            self._shell.runner.run(step)
            if not is_last:  # the last may stay blocked, as in any script
                self._shell.runner.wait()

    def _skip(self, statements: Sequence[nodes.Statement]) -> None:
        if statements:
            first, last = statements[0].span.line, statements[-1].span.last_line
            self._shell.printer.show(None, Skipped(self._path, first, last))
            self._listing.skip_through(last)

    def _wait(self) -> None:
        with self._surviving_interruption():
            self._shell.runner.wait()

    def _may_block(self, statements: Sequence[nodes.Statement]) -> bool:
        if any(_has_keyword(each, "WAITFOR", "EXEC", "EXECUTE") for each in statements):
            return True
        runner = self._shell.runner
        others = [each for each in runner.server.sessions.values() if each is not runner.current]
        are_locks_held = any(each.transaction.locks or each.lasting_locks.locks for each in others)
        return are_locks_held and not all(isinstance(each, _TAKE_NO_LOCK) for each in statements)

    def _has_ended_batch(self) -> bool:
        session = self._shell.runner.current
        error = session.reported
        is_fatal = error is not None and error.aborts is not Aborts.STATEMENT
        was_canceled = error is not None and error.sqlstate == "57014"
        return is_fatal and not was_canceled and not session.control.is_postgres

    @contextmanager
    def _surviving_interruption(self) -> Iterator[None]:
        """At a prompt, Ctrl-C ends the step and not the presentation."""
        try:
            yield
        except StopInput:
            if self._pause is None or "ON_ERROR_STOP" in self._shell.variables.switched_on:
                raise
            self._shell.runner.must_stop = False


def _steps_of(statements: Sequence[nodes.Statement]) -> list[Sequence[nodes.Statement]]:
    """One statement each, but for those that a jump or a shared line ties together."""
    steps: list[list[nodes.Statement]] = []
    may_jump = False
    for statement in statements:
        if steps and (may_jump or steps[-1][-1].span.last_line == statement.span.line):
            steps[-1].append(statement)
        else:
            steps.append([statement])
        may_jump |= isinstance(statement, nodes.Label) or _has_keyword(statement, "GOTO", "RETURN")
    return list(steps)


def _has_keyword(statement: nodes.Statement, *keywords: str) -> bool:
    text = statement.span.text
    words = (text[each.start : each.end] for each in editing.tokens(text) if each.kind == "keyword")
    return any(word.upper() in keywords for word in words)
