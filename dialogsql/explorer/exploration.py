"""The result of a search: each outcome with its simplest order, and what caused the odd ones."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from dialogsql.explorer.causes import Cause, find_cause
from dialogsql.explorer.choosers import Chooser, Departing, Following, departures_in
from dialogsql.explorer.programs import DISPLAY_VARIABLES, Program
from dialogsql.explorer.script_run import ScriptRun
from dialogsql.explorer.search import Found, Search
from dialogsql.explorer.shells import Library
from dialogsql.explorer.shortening import with_fewest_turns
from dialogsql.explorer.steps import Actor, Faults, switches
from dialogsql.explorer.tokens import Token, digest_of

_MOST_SHORTENED = 50
_MOST_EXPLAINED = 3


class Finding(NamedTuple):
    output: dict[str, str]
    errors: list[int]
    thrown: tuple[str, ...]
    token: Token
    runs: int
    run: ScriptRun | None  # only the first few keep theirs
    cause: Cause | None = None  # given for those whose order is worth showing


class Exploration(NamedTuple):
    findings: list[Finding]  # the simplest first
    runs: int
    cut: str | None

    @property
    def exit_status(self) -> int:
        return 3 if any(each.errors for each in self.findings) else 4 if self.cut else 0


def conclude(search: Search, program: Program, library: Library) -> Exploration:
    def run_with(chooser: Chooser, faults: Faults) -> ScriptRun:
        return ScriptRun(program, library, chooser, faults).run()

    def simplest(found: Found, tries: int) -> ScriptRun:
        runs = [run_with(Departing(each.departures), each.faults) for each in found.orders[:tries]]
        for run in list(runs) if tries > 1 else ():
            shortened = run_with(Following(with_fewest_turns(run.steps)), run.faults)
            if shortened.masked_outcome == run.masked_outcome:
                runs.append(shortened)
        return min(runs, key=_complexity)

    # Those with errors come first here, so that they are among the ones that are shortened.
    ranked = sorted(
        search.found.items(), key=lambda each: (not each[0].errors, each[1].orders[0].complexity)
    )
    findings = []
    for place, (_, found) in enumerate(ranked):
        is_kept = place < _MOST_SHORTENED
        run = simplest(found, len(found.orders) + 1 if is_kept else 1)
        token = token_for(run, program)
        output, errors = dict(run.outcome.output), list(run.outcome.errors)
        finding = Finding(
            output, errors, run.outcome.thrown, token, found.runs, run if is_kept else None
        )
        findings.append((_complexity(run), len(token.departures), place, finding))
    in_order = [each[-1] for each in sorted(findings, key=lambda each: each[:-1])]
    for index in _worth_explaining(in_order):
        if (odd := in_order[index].run) is not None:

            def follow(actors: Sequence[Actor], faults: Faults = odd.faults) -> ScriptRun:
                return run_with(Following(actors), faults)

            in_order[index] = in_order[index]._replace(cause=find_cause(odd, follow))
    return Exploration(in_order, search.runs, search.cut)


def token_for(run: ScriptRun, program: Program) -> Token:
    variables = {name: value for name, value in program.variables if name not in DISPLAY_VARIABLES}
    digest = digest_of(run.texts, program.config, variables)
    return Token(digest, run.faults, departures_in(run.steps))


def _complexity(run: ScriptRun) -> tuple[int, ...]:
    steps = run.steps
    turns = sum(step.actor != last.actor for last, step in pairwise(steps))
    return sum(each is not None for each in run.faults), switches(steps), turns, len(steps)


def _worth_explaining(findings: Sequence[Finding]) -> list[int]:
    """One for each set of errors. With no errors, those that the simplest order does not give."""
    by_errors: dict[tuple[int | str, ...], int] = {}
    for index, finding in enumerate(findings):
        if finding.errors:
            by_errors.setdefault((*finding.errors, *finding.thrown), index)
    return list(by_errors.values() or range(1, len(findings)))[:_MOST_EXPLAINED]
