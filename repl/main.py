"""The `dialogsql` command: set up a shell, run the scripts, perhaps open the prompt."""

import argparse
import errno
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TextIO

from dialogsql.engine.errors import SqlError
from dialogsql.grammar.source import Source
from dialogsql.interpreter import memory
from dialogsql.interpreter.output import Failed, Warned
from dialogsql.interpreter.recovery import unexpected
from dialogsql.interpreter.server import Server
from dialogsql.repl.arguments import BAD_USAGE, Script, config_of, parse_arguments
from dialogsql.repl.commands.formatting import open_output
from dialogsql.repl.display import messages
from dialogsql.repl.display.console import Console
from dialogsql.repl.display.options import PrintOptions
from dialogsql.repl.display.printer import Printer
from dialogsql.repl.display.progress import Progress
from dialogsql.repl.runner import Runner
from dialogsql.repl.script.files import STANDARD_INPUT
from dialogsql.repl.script.variables import Variables
from dialogsql.repl.shell import Shell
from dialogsql.repl.signals import Quit, ShellError, StopInput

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
    presents = arguments.step is not None or arguments.lesson is not None
    if presents:
        from dialogsql.repl import stepping

        if arguments.lesson == "":
            stepping.list_lessons(printer)
            return 0
        stepping.settle_arguments(arguments)
    has_terminal = sys.stdin is not None and sys.stdin.isatty()
    if arguments.interactive and not has_terminal:
        raise ShellError("-i needs a terminal on standard input")
    opens_prompt = arguments.interactive or (has_terminal and (presents or not arguments.scripts))
    scripts = arguments.scripts or ([] if has_terminal or presents else [Script(STANDARD_INPUT)])
    serving = None
    if arguments.serve:
        from dialogsql.repl.serving import Serving

        serving = Serving(arguments.host, arguments.port)  # a taken port fails before any script
        opens_prompt = arguments.interactive or (has_terminal and printer.console.out.is_terminal)
        scripts = arguments.scripts
    _apply_settings(arguments, printer)
    if arguments.check:
        from dialogsql.repl.checker import count_errors

        return SQL_ERROR if count_errors(scripts, printer, arguments.encoding) else 0

    shell = _open_shell(arguments, printer)
    shell.tracing.prepare(
        scripts,
        trace=arguments.trace,
        diagram=arguments.diagram,
        opens_prompt=opens_prompt or presents,
    )
    progress = Progress(printer.console, lambda: shell.runner.whereabouts())
    shell.with_terminal = progress.lend
    stop_watching = memory.watch(_memory_limit(), lambda: shell.runner.server.engine.scheduler)
    try:
        with suppress(StopInput), _canceling_on_interrupt(shell), progress.shown():
            if not arguments.no_psqlrc:
                _run_rc_file(shell)
            _run_scripts(shell, scripts, arguments, opens_prompt)
        if presents:
            stepping.present(shell, arguments, has_terminal)
        elif serving is not None:
            serving.run(shell, opens_prompt=opens_prompt)
        elif opens_prompt:
            from dialogsql.repl.prompt.loop import Prompt

            Prompt(shell, skips_time=arguments.clock == "skip").run()
    except Quit:
        pass
    finally:
        stop_watching()
        with closing(shell.runner.server):
            if arguments.summary:
                shell.hinting.summarize()
            shell.tracing.finish()
    return SQL_ERROR if shell.runner.error_count and not shell.is_interactive else 0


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


def _memory_limit() -> int:
    setting = os.environ.get(memory.LIMIT_VARIABLE) or str(memory.DEFAULT_MEGABYTES)
    if not setting.isdecimal() or len(setting) > 9:
        raise ShellError(f'{memory.LIMIT_VARIABLE} must be a number of megabytes, not "{setting}"')
    return int(setting)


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
    if arguments.single_transaction and scripts:
        shell.runner.current.control.begin(postgres=True)
    first_session = shell.runner.current
    for script in scripts:
        if script.is_file:
            shell.run_file(script.text)
        else:
            shell.run_text(script.text, pastes=False)
    runner = shell.runner
    if arguments.single_transaction and first_session.is_open and first_session.control.depth:
        runner.switch(first_session.name)
        runner.wait()
        with runner.intercepting(lambda out: out if isinstance(out, Failed | Warned) else None):
            runner.run(Source("COMMIT;"))
    if opens_prompt or arguments.serve:
        runner.wait()  # the others may yet be unblocked from the prompt, or by a client
    else:
        runner.wait_for_all()


@contextmanager
def _canceling_on_interrupt(shell: Shell) -> Iterator[None]:
    """The first Ctrl-C cancels the statement and says where it was. A second does not wait."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        if shell.runner.must_stop or not (shell.inputs or shell.runner.is_busy):
            raise KeyboardInterrupt
        shell.runner.note_error()
        shell.runner.interrupt()

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
