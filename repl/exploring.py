"""--explore and --replay."""

import argparse
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from dialogsql.explorer import replaying, report
from dialogsql.explorer.api import stopping_on_interrupt
from dialogsql.explorer.choosers import Departing
from dialogsql.explorer.command_lines import replay_command
from dialogsql.explorer.conductor import Performer
from dialogsql.explorer.exploration import conclude
from dialogsql.explorer.programs import Program, Text, explored
from dialogsql.explorer.script_run import ScriptRun
from dialogsql.explorer.search import DEFAULT_MAX_RUNS, Search
from dialogsql.explorer.shells import Library, UnexplorableError
from dialogsql.explorer.tokens import read_token
from dialogsql.explorer.workers import Workers
from dialogsql.insight.text import counted
from dialogsql.repl.arguments import config_of
from dialogsql.repl.progress import Progress
from dialogsql.repl.replay_stepping import ReplayStepper
from dialogsql.repl.stepping import Rewind
from dialogsql.script.diagram_files import check_destination, is_page, write_file
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import Quit, ShellError
from dialogsql.script.files import Script, read_script

_PIPED_COLUMNS = 100
_SECONDS_BETWEEN_LINES = 10  # of progress, where there is no terminal to redraw one on
_CUT_SHORT = 4


def explore(arguments: argparse.Namespace, scripts: Sequence[Script], printer: Printer) -> int:
    program = program_of(arguments, scripts, printer)
    if arguments.report is not None and not os.path.isdir(folder := Path(arguments.report).parent):
        raise ShellError(f'{arguments.report}: there is no folder "{folder}"')
    if arguments.diagram is not None:
        check_destination(arguments.diagram)
        if not is_page(arguments.diagram):
            hint = "To draw one order, use --replay TOKEN."
            raise ShellError("with --explore, --diagram writes only a page: FILE.html", hint)
    try:
        with closing(Workers(program, arguments.workers or os.cpu_count() or 1)) as workers:
            search = Search(workers, arguments.faults or (), arguments.max_runs or DEFAULT_MAX_RUNS)
            _search_with_progress(search, printer)
        exploration = conclude(search, program, workers.library)
    except UnexplorableError as cause:
        raise ShellError(str(cause)) from None

    channel = printer.console.results
    columns = shutil.get_terminal_size().columns - 1 if channel.is_terminal else _PIPED_COLUMNS
    text = report.as_text(exploration, lambda token: replay_command(program, token), columns)
    printer.console.write(channel, text)
    if arguments.report is not None:
        write_file(arguments.report, report.as_json(exploration))
    if arguments.diagram is not None and exploration.findings:
        write_file(arguments.diagram, replaying.page_of(exploration, program, workers.library))
    return exploration.exit_status


def replay(arguments: argparse.Namespace, scripts: Sequence[Script], printer: Printer) -> int:
    program, token = program_of(arguments, scripts, printer), read_token(arguments.replay)
    library, unseen_steps = Library(), 0
    try:
        rehearsal = replaying.rehearse(program, library, token)
    except UnexplorableError as cause:
        raise ShellError(str(cause)) from None
    texts = library.files | {each.file: each.content for each in program.texts if each.file}
    while True:
        run = ScriptRun(program, library, Departing(token.departures), token.faults, shown=printer)
        is_stepped = arguments.step is not None
        stepper = ReplayStepper(run, rehearsal.steps, texts, unseen_steps) if is_stepped else None
        try:
            _show(run, rehearsal, stepper, arguments)
        except Rewind as rewind:
            unseen_steps = rewind.steps_taken
        else:
            return 3 if run.errors else _CUT_SHORT if run.cut else 0


def _show(
    run: ScriptRun,
    rehearsal: ScriptRun,
    stepper: ReplayStepper | None,
    arguments: argparse.Namespace,
) -> None:
    shell, note_event = run.shell, replaying.noting_events(run, rehearsal)
    shell.tracing.prepare((), trace=arguments.trace, diagram=arguments.diagram, opens_prompt=False)

    def before_step(performer: Performer) -> None:
        if stepper is not None:
            stepper.before_step(performer)
        note_event(performer)

    def finish() -> None:
        if stepper is not None:
            with suppress(Quit):
                stepper.at_the_end()
        if arguments.summary:
            shell.hinting.summarize()
        shell.tracing.finish()

    run.conductor.before_step = before_step
    run.run(finish)


def program_of(
    arguments: argparse.Namespace, scripts: Sequence[Script], printer: Printer
) -> Program:
    if not scripts:
        raise ShellError("there is no script to explore", "Name a file, or give SQL with -c.")
    texts = (
        Text(read_script(text, arguments.encoding), text) if is_file else Text(text, pastes=False)
        for text, is_file in scripts
    )
    options = printer.options
    return Program(
        tuple(texts),
        explored(config_of(arguments)),
        replace(options, format="aligned") if options.format == "rich" else options,
        tuple(printer.variables.assigned().items()),
        arguments.dbname,
        arguments.encoding,
    )


def _search_with_progress(search: Search, printer: Printer) -> None:
    def whereabouts() -> str:
        found = counted(len(search.found), "outcome")
        return f"{search.runs:,} runs, {found}, at least {search.waiting:,} more orders to try"

    last_line = time.monotonic()

    def write_line() -> None:
        nonlocal last_line
        is_due = time.monotonic() - last_line > _SECONDS_BETWEEN_LINES
        if is_due and not printer.console.err.is_terminal:
            last_line = time.monotonic()
            printer.remark(f"Exploring: {whereabouts()}\n")
            printer.console.flush()

    with stopping_on_interrupt(search), Progress(printer.console, whereabouts).shown():
        search.run(write_line)
