"""Commands that act on the text before them: the last statement, or all that has not yet run."""

import os
import re
from collections.abc import Callable
from copy import copy

from dialogsql.engine.clock import SECOND
from dialogsql.grammar.source import Source
from dialogsql.interpreter.batches import Text
from dialogsql.interpreter.runtime.output import Failed, Output, ResultSet
from dialogsql.interpreter.values.display import displayer
from dialogsql.script.commands.formatting import open_output
from dialogsql.script.commands.table import Before, command
from dialogsql.script.display.layouts import heading
from dialogsql.script.display.options import PrintOptions
from dialogsql.script.errors import ShellError
from dialogsql.script.shell import Shell
from dialogsql.script.statements import text_of

_WATCH_SETTING = re.compile(
    r"(?:(?:i|interval)=)?(?P<interval>\d{1,6}(?:\.\d*)?|\.\d+)|(?:c|count)=(?P<count>[1-9]\d{0,9})"
)


@command(
    r"\g",
    "[FILE]",
    "run the statement, or the last one again",
    before=Before.ALL_BUT_LAST,
    completes="file",
)
def go(shell: Shell, path: str | None = None) -> None:
    if path is None:
        shell.run(_last_statement(shell))
    else:
        _run_to(shell, path, shell.printer.options)


@command(r"\gx", "[FILE]", "as \\g, showing records", before=Before.ALL_BUT_LAST, completes="file")
def go_expanded(shell: Shell, path: str | None = None) -> None:
    options = copy(shell.printer.options)
    options.expanded = "on"
    _run_to(shell, path, options)


@command(
    r"\gset", "[PREFIX]", "store the statement's one row in variables", before=Before.ALL_BUT_LAST
)
def go_and_set(shell: Shell, prefix: str = "") -> None:
    results: list[ResultSet] = []
    if not _run_taking_results(shell, _last_statement(shell), results.append) or not results:
        return
    columns, rows = results[-1]
    if len(rows) != 1:
        raise ShellError(f"{'more than one row' if rows else 'no rows'} returned for \\gset")
    for column, value in zip(columns, rows[0], strict=True):
        if value is None:
            shell.variables.unset(prefix + heading(column))
        else:
            shell.variables.set(prefix + heading(column), displayer(column.type)(value))


@command(
    r"\watch", "[i=SECS] [c=TIMES]", "repeat the statement until Ctrl-C", before=Before.ALL_BUT_LAST
)
def watch(shell: Shell, *settings: str) -> None:
    statement = _last_statement(shell)
    interval, count = _watch_settings(settings)
    if not statement:
        raise ShellError("\\watch cannot be used with an empty query")
    clock = shell.runner.server.engine.clock
    if count is None:
        clock.thaw()  # someone is watching, and skipping would only flood them
        shell.printer.console.is_buffered = False
    options = copy(shell.printer.options)
    rounds = 0
    while True:
        title = f"{shell.printer.options.title}\t{clock.utc_now():%c} (every {interval:g}s)"
        options.title = title.lstrip()
        if not _run_taking_results(
            shell, statement, lambda rows: shell.printer.table(rows, options)
        ):
            return
        rounds += 1
        if rounds == count:
            return
        shell.runner.pause(round(interval * SECOND))


def _watch_settings(settings: tuple[str, ...]) -> tuple[float, int | None]:
    interval, count = 2.0, None
    for setting in settings:
        found = _WATCH_SETTING.fullmatch(setting)
        if found is None:
            raise ShellError(f'\\watch: cannot use "{setting}"', "Write, say, \\watch i=0.5 c=10.")
        if found["count"]:
            count = int(found["count"])
        else:
            interval = float(found["interval"])
    return interval, count


@command(r"\p, \print", "", "show the text that has not run yet", before=Before.NOTHING)
def print_buffer(shell: Shell) -> None:
    if text := _buffer_or_last_query(shell):
        shell.printer.say(text)
    else:
        shell.printer.reply("Query buffer is empty.")


@command(r"\r, :reset", "", "forget the text that has not run yet", before=Before.NOTHING)
def reset_buffer(shell: Shell) -> None:
    shell.input.splitter.clear()
    shell.printer.reply("Query buffer reset (cleared).")


@command(
    r"\e, \edit",
    "[FILE]",
    "edit that text, or the last query, and run it",
    before=Before.NOTHING,
    completes="file",
)
def edit(shell: Shell, path: str | None = None) -> None:
    from dialogsql.script.programs import edit_file, edit_text

    if path is None:
        edited = edit_text(_buffer_or_last_query(shell), shell.with_terminal)
    else:
        edited = edit_file(os.path.expanduser(path), shell.encoding, shell.with_terminal)
    if edited is not None:
        shell.input.splitter.clear()
        shell.feed_in_place(edited, path)


def _buffer_or_last_query(shell: Shell) -> str:
    return (shell.input.splitter.text or text_of(shell.last_query)).strip()


def _last_statement(shell: Shell) -> Text:
    text = shell.last_query
    return text if isinstance(text, Source) else text[-1:]


def _run_to(shell: Shell, path: str | None, options: PrintOptions) -> None:
    statement = _last_statement(shell)
    console = shell.printer.console
    usual = console.results
    console.results = usual if path is None else open_output(path)
    try:
        _run_taking_results(shell, statement, lambda rows: shell.printer.table(rows, options))
    finally:
        if path is not None:
            console.redirect(usual)


def _run_taking_results(shell: Shell, text: Text, take: Callable[[ResultSet], None]) -> bool:
    """Run the text to its end, and say whether it had no error."""
    errors = []

    def intercept(output: Output) -> Output | None:
        if isinstance(output, Failed):
            errors.append(output)
        if not isinstance(output, ResultSet):
            return output
        take(output)
        return None

    with shell.runner.intercepting(intercept):
        shell.run(text)
        shell.runner.wait()
    return not errors
