"""--replay with --step: one order of a script, a statement at a time.

Typed SQL would make it another order, so between the steps only the commands that look will run.
"""

import sys
from collections.abc import Sequence

from dialogsql.explorer.conductor import Performer
from dialogsql.explorer.script_run import ScriptRun
from dialogsql.explorer.steps import Step
from dialogsql.repl.listing import Listing
from dialogsql.repl.presenting import OPENING
from dialogsql.repl.stepping import Rewind, step_heading
from dialogsql.script.commands.sessions import number_of_steps
from dialogsql.script.commands.table import find_command
from dialogsql.script.display import messages
from dialogsql.script.errors import Quit, ShellError
from dialogsql.script.splitter import Command

_CLOSING = "That was the last step. \\back goes back, and Enter quits."


class ReplayStepper:
    def __init__(
        self, run: ScriptRun, steps: Sequence[Step], texts: dict[str, str], unseen_steps: int
    ) -> None:
        """`steps` are those of an earlier run in the same order."""
        self._run = run
        self._steps = steps
        self._unseen_steps = unseen_steps
        self._printer = printer = run.shell.printer
        self._listings = {file: Listing(text, printer.console) for file, text in texts.items()}
        self._is_watched = sys.stdin is not None and sys.stdin.isatty()
        self._has_quit = False
        if self._is_watched and not unseen_steps:
            printer.say(OPENING)
        printer.console.is_muted = unseen_steps > 0
        run.shell.tracing.record()

    def before_step(self, performer: Performer) -> None:
        taken = len(self._run.steps)
        if taken < self._unseen_steps:
            return
        self._printer.console.is_muted = False
        step = self._steps[taken]
        heading = step_heading(taken + 1, len(self._steps), performer.name)
        span = None if step.statement is None else step.statement.span
        if span is None:
            self._printer.say(f"\n{heading}: {step.note or 'nothing happens'}")
        elif listing := self._listings.get(span.source.file or ""):
            heading += ", after its wait" * step.is_resumed
            listing.show(range(span.line, span.last_line + 1), heading)
        else:
            self._printer.say(f"\n{heading}\n{span.text}")
        self._pause()

    def at_the_end(self) -> None:
        self._printer.console.is_muted = False
        if self._is_watched and not self._has_quit:
            self._printer.say(f"\n{_CLOSING}")
            self._pause()

    def _pause(self) -> None:
        self._has_quit = True  # unless it returns
        while self._is_watched:
            self._printer.console.flush()
            try:
                entry = input("replay> ").strip()
            except EOFError:
                raise Quit from None
            if not entry:
                break
            try:
                self._obey(Command(*entry.partition(" ")[::2]))
            except ShellError as error:
                self._printer.remark(messages.shell_error_text(error, ""))
        self._has_quit = False

    def _obey(self, command: Command) -> None:
        if command.name == r"\back":
            steps = number_of_steps(command.arguments.strip() or "1")
            raise Rewind(max(0, len(self._run.steps) - steps))
        definition = find_command(command.name) if command.name.startswith("\\") else None
        if definition is None or not (definition.before.only_looks or r"\q" in definition.names):
            hint = "Commands that only look do run, such as \\state, \\why and \\diagram."
            raise ShellError("that could change the order, so it does not run in a replay", hint)
        definition.call(self._run.shell, command)
