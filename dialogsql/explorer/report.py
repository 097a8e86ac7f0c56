"""Tells a person, or a program, what a search found."""

import json
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence

from dialogsql.explorer import order_table
from dialogsql.explorer.exploration import Exploration, Finding
from dialogsql.explorer.script_run import ScriptRun
from dialogsql.explorer.steps import Role, Step
from dialogsql.insight.text import counted, printable

REPORT_VERSION = 1
_MOST_LISTED = 20
_LONGEST_SUMMARY = 200
_RULE = frozenset("-+ ")

ReplayCommand = Callable[[str], str]


def as_json(exploration: Exploration) -> str:
    outcomes = [
        {"output": each.output, "errors": each.errors, "replay": str(each.token)}
        for each in exploration.findings
    ]
    report = {
        "version": REPORT_VERSION,
        "complete": exploration.cut is None,
        "runs": exploration.runs,
        "outcomes": outcomes,
    }
    return json.dumps(report, indent=2) + "\n"


def as_text(exploration: Exploration, command: ReplayCommand, columns: int) -> str:
    findings = exploration.findings
    lines = []
    for number, summary in list(enumerate(summaries(findings), 1))[:_MOST_LISTED]:
        lines += _paragraph(f"Outcome {number}: {summary}", columns, "  ")
    if len(findings) > _MOST_LISTED:
        lines.append(f"And {len(findings) - _MOST_LISTED:,} more, which --report lists.")
    for number, finding in enumerate(findings, 1):
        if finding.cause is not None:
            lines += ["", f"Outcome {number} comes from this order:", ""]
            lines += explanation(finding, command, columns)
    return (
        "\n".join([*lines, *[""] * bool(lines), *_paragraph(verdict(exploration), columns)]) + "\n"
    )


def verdict(exploration: Exploration) -> str:
    findings, runs = exploration.findings, counted(exploration.runs, "run")
    failing = sum(bool(each.errors) for each in findings)
    tally = counted(len(findings), "outcome")
    if failing:
        tally += f", {failing} with an error"
    if exploration.cut is not None:
        return (
            f"The search was cut after {runs}: {exploration.cut}. It found {tally}, "
            "and orders that it did not try may give others."
        )
    if failing:
        return f"Every order was tried, in {runs}: {tally}."
    if len(findings) == 1:
        return f"Safe: every order gives this one outcome, with no error ({runs})."
    return (
        f"Every order was tried, in {runs}: {tally}. "
        "None has an error, but what is printed depends on the order."
    )


def summaries(findings: Sequence[Finding]) -> list[str]:
    """For each outcome, the lines that set it apart from the others, and its errors."""
    printed = [
        [
            (name, " ".join(line.split()))
            for name, text in each.output.items()
            for line in text.splitlines()
            if not _RULE.issuperset(line)
        ]
        for each in findings
    ]
    common = Counter(printed[0]) if len(printed) > 1 else Counter()
    for lines in printed:
        common &= Counter(lines)
    telling = [_without(lines, common) for lines in printed]
    alike = Counter(
        (tuple(each), tuple(f.errors), f.thrown) for each, f in zip(telling, findings, strict=True)
    )
    messages: dict[tuple[int, ...], set[tuple[str, ...]]] = {}
    for finding in findings:
        messages.setdefault(tuple(finding.errors), set()).add(finding.thrown)
    results = []
    for lines, own, finding in zip(printed, telling, findings, strict=True):
        if alike[tuple(own), tuple(finding.errors), finding.thrown] > 1:  # only the order differs
            own = [line for index, line in enumerate(lines) if _varies(printed, index)]
        summary = _summary(own, finding, has_output=bool(lines))
        if finding.thrown and len(messages[tuple(finding.errors)]) > 1:
            summary += f" ({textwrap.shorten('; '.join(finding.thrown), _LONGEST_SUMMARY)})"
        results.append(summary)
    return results


def explanation(finding: Finding, command: ReplayCommand, columns: int) -> list[str]:
    run, cause = finding.run, finding.cause
    lines = []
    if run is not None:
        marked = [] if cause is None else [cause.first, cause.second]
        lines = [*order_table.draw(run.steps, run.conductor.names, marked, columns), ""]
    for sentence in findings_of(finding):
        lines += _paragraph(sentence, columns, "  ")
    return [*lines, f"Replay it with: {command(str(finding.token))}"]


def findings_of(finding: Finding) -> list[str]:
    """Its errors, its race and the usual fix."""
    run, cause = finding.run, finding.cause
    if run is None:
        return []
    sentences = []
    for error in run.errors[:_MOST_LISTED]:
        place = "" if error.place is None else f" at line {error.place.line}"
        sentences.append(f"Error {error.number}{place}: {error.message}")
    if cause is not None and cause.first is not None and cause.second is not None:
        first, second = _named(cause.first, run), _named(cause.second, run)
        sentences.append(f"The race (*): first {first}, and then {second}.")
    if cause is not None and cause.fix is not None:
        sentences.append(f"The usual fix: {cause.fix}")
    return sentences


def _without(
    lines: list[tuple[str, str]], common: Counter[tuple[str, str]]
) -> list[tuple[str, str]]:
    unmatched, kept = common.copy(), []
    for line in lines:
        unmatched[line] -= 1
        if unmatched[line] < 0:
            kept.append(line)
    return kept


def _varies(printed: Sequence[Sequence[tuple[str, str]]], index: int) -> bool:
    return any(each[index : index + 1] != printed[0][index : index + 1] for each in printed)


def _summary(lines: Sequence[tuple[str, str]], finding: Finding, *, has_output: bool) -> str:
    by_session: dict[str, list[str]] = {}
    for name, line in lines:
        by_session.setdefault(name, []).append(line)
    parts = [f"{name} prints {' / '.join(texts)}" for name, texts in by_session.items()]
    text = "; ".join(parts) or ("no other output" if has_output else "no output")
    if len(text) > _LONGEST_SUMMARY:
        text = text[:_LONGEST_SUMMARY] + " ..."
    if finding.errors:
        noun = "errors" if len(finding.errors) > 1 else "error"
        text = "; ".join([*[text] * bool(parts), f"{noun} {', '.join(map(str, finding.errors))}"])
    return text


def _named(step: Step, run: ScriptRun) -> str:
    name = run.conductor.names[step.actor]
    if step.statement is None:
        return f"{name} {step.note}" if step.actor.role is not Role.CLOCK else step.note
    text = textwrap.shorten(order_table.statement_text(step), 70, placeholder=" ...")
    return f'"{text}" ({name}, line {step.statement.span.line})'


def _paragraph(text: str, columns: int, indent: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        columns,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
