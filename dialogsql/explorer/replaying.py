"""Runs the one order that a token names, for someone to watch or for a page."""

import io
from collections.abc import Callable
from copy import copy

from dialogsql.explorer import report
from dialogsql.explorer.choosers import Departing
from dialogsql.explorer.conductor import Performer
from dialogsql.explorer.exploration import Exploration, Finding, token_for
from dialogsql.explorer.programs import Program
from dialogsql.explorer.script_run import ScriptRun
from dialogsql.explorer.shells import Library
from dialogsql.explorer.tokens import Token
from dialogsql.insight.replay import page
from dialogsql.insight.replay.recording import Frame
from dialogsql.script.display.console import Console
from dialogsql.script.display.printer import Printer
from dialogsql.script.errors import ShellError
from dialogsql.script.variables import Variables

_MOST_ON_A_PAGE = 8


def rehearse(program: Program, library: Library, token: Token) -> ScriptRun:
    """Run it unseen first, since a token also stands for the files that the script includes."""
    run = ScriptRun(program, library, Departing(token.departures), token.faults).run()
    own = token_for(run, program)
    if own.digest != token.digest:
        raise ShellError(
            "this token is for another script, or for other flags",
            "Give the text, --seed, --strict, --dialect and variables that --explore had.",
        )
    if own != token or (token.faults.crash and not any(step.is_crash for step in run.steps)):
        raise ShellError("this token names no order of the script", "Was all of it copied?")
    return run


def noting_events(run: ScriptRun, rehearsal: ScriptRun) -> Callable[[Performer], None]:
    """A `before_step` that gives the page a frame for each step that is no statement."""

    def before_step(performer: Performer) -> None:
        recording, step = run.shell.tracing.recording, rehearsal.steps[len(run.steps)]
        if recording is not None and step.note:
            script = recording.frames[-1].script
            recording.begin(Frame(performer.name, f"({step.note})", script))

    return before_step


def page_of(exploration: Exploration, program: Program, library: Library) -> str:
    findings = exploration.findings
    summaries = report.summaries(findings)
    # The simplest, then those that were explained, then the rest.
    ranked = sorted(range(len(findings)), key=lambda n: (n > 0, findings[n].cause is None))
    shown = sorted(ranked[:_MOST_ON_A_PAGE])
    runs = [_recorded(findings[n], n + 1, summaries[n], program, library) for n in shown]
    verdict = [report.verdict(exploration)]
    if len(shown) < len(findings):
        verdict.append(f"This page has {len(shown)} of them.")
    return page.write(runs, verdict)


def _recorded(
    finding: Finding, number: int, summary: str, program: Program, library: Library
) -> page.Run:
    token, variables = finding.token, Variables()
    for setting in program.variables:
        variables.set(*setting)
    printer = Printer(Console(io.StringIO(), io.StringIO()), variables, copy(program.options))
    rehearsal = finding.run or rehearse(program, library, token)
    run = ScriptRun(program, library, Departing(token.departures), token.faults, shown=printer)
    recording = run.shell.tracing.record_steps()
    recording.tagging = lambda: len(run.steps)
    run.conductor.before_step = noting_events(run, rehearsal)
    run.run(recording.finish)
    cause = finding.cause
    racing = [rehearsal.steps.index(each) for each in cause[:2] if each] if cause else []
    is_bad = bool(finding.errors) or cause is not None
    return page.Run(recording, number, summary, report.findings_of(finding), is_bad, racing)
