"""--step and --lesson: chooses the file, and goes through it again whenever someone goes back."""

import argparse
import os
from collections.abc import Callable
from contextlib import suppress
from copy import copy

from dialogsql.repl.lessons import LESSONS
from dialogsql.repl.stepping import Rewind, Stepper
from dialogsql.script.errors import ShellError, StopInput
from dialogsql.script.files import read_script
from dialogsql.script.shell import Shell

OPENING = "Enter runs the step shown, \\back goes back, and \\state shows how things stand."
_AT_THE_PROMPT = "Anything else that you type runs too, and \\q quits."
_CLOSING = "That was the last step. All is as it was left. \\back goes back, and \\q quits."


def settle_arguments(arguments: argparse.Namespace) -> None:
    """Afterwards `step` names the file, and `lesson` is set only if that is one of ours."""
    if arguments.lesson is not None:
        if arguments.step is not None:
            raise ShellError("--lesson and --step cannot be used together")
        name = arguments.lesson
        if os.path.isfile(name) or os.path.dirname(name):
            arguments.step, arguments.lesson = name, None
        else:
            arguments.step = str(LESSONS.find(name).path)
    if arguments.check:
        raise ShellError("--check cannot be used with --step or --lesson")
    if arguments.seed is None and arguments.clock != "real":
        arguments.seed = 1  # stops the clock, so that no timer fires while the presenter talks


def present(
    shell: Shell, arguments: argparse.Namespace, has_terminal: bool, set_up: Callable[[], None]
) -> None:
    """`set_up` runs the command line's other scripts again."""
    text = read_script(arguments.step, None if arguments.lesson else shell.encoding)
    name = os.path.basename(arguments.step) if arguments.lesson else arguments.step
    if not has_terminal:
        with suppress(StopInput):
            Stepper(shell, text, name, pause=None).go_through()
            shell.runner.wait_for_all()
        return

    from dialogsql.repl.prompt.loop import Prompt

    printer = shell.printer
    variables, options = shell.variables.assigned(), copy(printer.options)

    def start_again() -> None:
        printer.console.is_muted = True
        shell.reset()
        with suppress(StopInput):
            set_up()
        for each in shell.variables.assigned().keys() - variables.keys():
            shell.variables.unset(each)
        for setting in variables.items():
            shell.variables.set(*setting)
        printer.options = copy(options)

    def go_through(unseen_steps: int) -> None:
        stepper = Stepper(shell, text, name, prompt.pause, unseen_steps)
        with suppress(StopInput):
            stepper.go_through()
        printer.console.is_muted = False
        printer.say(f"\n{_CLOSING}")
        if arguments.clock != "skip":
            shell.runner.server.engine.clock.thaw()
        stepper.stay_at_the_end()

    def opening() -> None:
        printer.say(f"{OPENING}\n{_AT_THE_PROMPT}")
        unseen_steps = 0
        while True:
            try:
                go_through(unseen_steps)
            except Rewind as rewind:
                unseen_steps = rewind.steps_taken
                start_again()

    prompt = Prompt(shell, skips_time=arguments.clock != "real")
    prompt.run(opening)
