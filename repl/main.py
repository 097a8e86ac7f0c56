"""The `dialogsql` command: set up a shell, run the scripts, perhaps open the prompt."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from typing import TextIO

from dialogsql.engine.errors import SqlError
from dialogsql.grammar.source import Source
from dialogsql.interpreter.connection import ImplicitTransactions
from dialogsql.interpreter.runtime.output import Failed, Warned, unexpected
from dialogsql.interpreter.server import Server
from dialogsql.repl.arguments import BAD_USAGE, config_of, parse_arguments
from dialogsql.repl.progress import Progress
from dialogsql.script.commands.formatting import open_output
from dialogsql.script.display import messages
from dialogsql.script.display.console import Console
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import Quit, ShellError, StopInput
from dialogsql.script.files import STANDARD_INPUT, Script
from dialogsql.script.interrupting import canceling_on_interrupt
from dialogsql.script.runner import Runner
from dialogsql.script.shell import Shell
from dialogsql.script.variables import Variables

SQL_ERROR = 3
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(argv)
    console = Console(_prepared(sys.stdout), _prepared(sys.stderr))
    console.is_buffered = arguments.clock != "real"
    printer = Printer(console, Variables(), PrintOptions())
    try:
        status = _run(arguments, printer)
    except ShellError as error:
        printer.remark(messages.shell_error_text(error, "dialogsql: "))
        status = BAD_USAGE
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception as cause:
        printer.remark(messages.error_text(unexpected(cause)))
        status = SQL_ERROR
    console.redirect(None)
    if console.failure is not None and not _is_closed_pipe(console.failure):
        print(f"dialogsql: error: cannot write output: {console.failure.strerror}", file=sys.stderr)
        return BAD_USAGE
    return status


def _is_closed_pipe(failure: OSError) -> bool:
    """Windows reports a pipe that nobody reads any more as an invalid argument."""
    is_windows_form = sys.platform == "win32" and failure.errno == errno.EINVAL
    return is_windows_form or isinstance(failure, BrokenPipeError)


def _prepared(stream: TextIO | None) -> TextIO:
    """UTF-8 unless it is a terminal. Python gives None for a stream that was closed."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    return stream or io.StringIO()


def _run(arguments: argparse.Namespace, printer: Printer) -> int:
    if arguments.exercise is not None:
        from dialogsql.repl.exercises import command

        _apply_settings(arguments, printer)
        return command.run(arguments, printer)
    presents = arguments.step is not None or arguments.lesson is not None
    if presents:
        from dialogsql.repl import presenting
        from dialogsql.repl.lessons import LESSONS

        if arguments.lesson == "":
            LESSONS.show(printer)
            return 0
        presenting.settle_arguments(arguments)
    has_terminal = sys.stdin is not None and sys.stdin.isatty()
    if arguments.interactive and not has_terminal:
        raise ShellError("-i needs a terminal on standard input")
    opens_prompt = arguments.interactive or (has_terminal and (presents or not arguments.scripts))
    scripts = arguments.scripts or ([] if has_terminal or presents else [Script(STANDARD_INPUT)])
    serving = None
    if arguments.serve:
        from dialogsql.repl.serving import Serving

        serving = Serving(arguments)  # a taken port fails before any script
        opens_prompt = arguments.interactive or (has_terminal and printer.console.out.is_terminal)
        scripts = arguments.scripts
    _apply_settings(arguments, printer)
    if arguments.check:
        from dialogsql.repl.checker import count_errors

        error_count = count_errors(
            scripts, printer, arguments.encoding, arguments.dialect, strict=arguments.strict
        )
        return SQL_ERROR if error_count else 0

    if arguments.explore or arguments.replay is not None:
        from dialogsql.repl import exploring

        if presents:  # the file is to be searched or replayed, like any other
            scripts = [*arguments.scripts, Script(arguments.step)]
        run = exploring.explore if arguments.explore else exploring.replay
        return run(arguments, scripts, printer)

    shell = _open_shell(arguments, printer)
    shell.tracing.prepare(
        scripts,
        trace=arguments.trace,
        diagram=arguments.diagram,
        opens_prompt=opens_prompt or presents,
    )
    progress = Progress(printer.console, lambda: shell.runner.whereabouts())
    shell.with_terminal = progress.lend
    try:
        shell.runner.server.limit_memory()
    except ValueError as cause:
        raise ShellError(str(cause)) from None
    shell.on_reset.append(Server.limit_memory)
    set_up = partial(_run_scripts, shell, scripts, arguments, opens_prompt)
    try:
        with suppress(StopInput), canceling_on_interrupt(shell), progress.shown():
            set_up()
        if presents:
            presenting.present(shell, arguments, has_terminal, set_up)
        elif serving is not None:
            serving.run(shell, opens_prompt=opens_prompt)
        elif opens_prompt:
            from dialogsql.repl.prompt.loop import Prompt

            Prompt(shell, skips_time=arguments.clock == "skip").run()
    except Quit:
        pass
    finally:
        with closing(shell.runner.server):
            if arguments.summary:
                shell.hinting.summarize()
            shell.tracing.finish()
            has_failed = _has_failed(shell, arguments)
    return SQL_ERROR if has_failed else 0


def _has_failed(shell: Shell, arguments: argparse.Namespace) -> bool:
    if arguments.fail_on:
        from dialogsql.repl.failing import report_failures

        if report_failures(shell, arguments.fail_on, has_summary=arguments.summary):
            return True
    # After a refusal, even an activated procedure's, the run says nothing of the real server's.
    has_error = shell.runner.error_count > 0 or shell.printer.has_logged_refusal
    return has_error and not shell.is_interactive


def _apply_settings(arguments: argparse.Namespace, printer: Printer) -> None:
    printer.shows_hints = not arguments.no_hints
    if printer.console.out.is_terminal:
        printer.options.format = "rich"
    for setting in arguments.variables:
        name, equals, value = setting.partition("=")
        if equals:
            printer.variables.set(name, value)
        else:
            printer.variables.unset(name)
    for setting in arguments.options:
        name, equals, value = setting.partition("=")
        printer.options.change(name, value if equals else None)
    if arguments.output is not None:
        printer.console.redirect(open_output(arguments.output))


def _open_shell(arguments: argparse.Namespace, printer: Printer) -> Shell:
    server = Server(config_of(arguments), printer.log)
    try:
        runner = Runner(server, printer, arguments.dbname)
    except SqlError as cause:
        hint = "An instance starts with only the system databases: CREATE DATABASE, then USE it."
        raise ShellError(cause.message, hint) from None
    shell = Shell(runner, printer, arguments.encoding)
    printer.console.on_failure = lambda: shell.runner.interrupt()
    return shell


def _run_rc_file(shell: Shell) -> None:
    path = os.path.expanduser(os.environ.get("DIALOGSQLRC") or "~/.dialogsqlrc")
    if os.path.isfile(path):
        try:
            shell.run_file(path)
        except ShellError as error:
            shell.printer.remark(messages.shell_error_text(error, "dialogsql: "))


def _run_scripts(
    shell: Shell, scripts: Sequence[Script], arguments: argparse.Namespace, opens_prompt: bool
) -> None:
    if not arguments.no_psqlrc:
        _run_rc_file(shell)
    # Holding a session keeps its whole instance in memory, even after \reset.
    first_session = shell.runner.current if arguments.single_transaction else None
    if first_session and scripts:
        first_session.begin(ImplicitTransactions.POSTGRES)
    for script in scripts:
        if script.is_file:
            shell.run_file(script.text)
        else:
            shell.run_text(script.text, pastes=False)
    runner = shell.runner
    if first_session and first_session.is_open and first_session.transaction_depth:
        runner.switch(first_session.name)
        runner.wait()
        with runner.intercepting(lambda out: out if isinstance(out, Failed | Warned) else None):
            runner.run(Source("COMMIT;"))
    if opens_prompt or arguments.serve:
        runner.wait()  # the others may yet be unblocked from the prompt, or by a client
    else:
        runner.wait_for_all()
