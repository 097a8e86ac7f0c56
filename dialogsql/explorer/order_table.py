"""One order of a script as a table, with a column for each session and a row for each step."""

from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from dialogsql.explorer.footprint import Reach
from dialogsql.explorer.steps import Actor, Role, Step
from dialogsql.grammar import nodes
from dialogsql.insight import wording
from dialogsql.insight.text import fitted, printable, width, wrapped

_MOST_ROWS = 60
_MOST_LINES_IN_CELL = 3
_NARROWEST_COLUMN = 14
_GAP = " | "
_MARK = "* "
_ALWAYS_SHOWN = (
    nodes.BeginTransaction,
    nodes.StartTransaction,
    nodes.Commit,
    nodes.Rollback,
    nodes.Listen,
    nodes.Notify,
    nodes.Send,
)


def statement_text(step: Step) -> str:
    return step.note if step.statement is None else wording.statement_text(step.statement)


def shown_steps(steps: Sequence[Step], marked: Collection[Step | None]) -> list[Step]:
    """Without `main`'s setting up and checking, and steps that keep to a session's variables."""
    others = [n for n, step in enumerate(steps) if step.actor.role is not Role.MAIN]
    if not others:
        return [step for step in steps if step.errors]
    first, last = others[0], others[-1]
    # What `main` did just before counts only if it goes on beside the others.
    while first and steps[first - 1].phase == steps[first].phase and _goes_on(steps, first):
        first -= 1
    while last + 1 < len(steps) and steps[last + 1].phase == steps[last].phase:
        last += 1
    return [
        step
        for index, step in enumerate(steps)
        if step in marked or (first <= index <= last and (step.errors or _is_worth_a_row(step)))
    ]


def _goes_on(steps: Sequence[Step], index: int) -> bool:
    phase = takewhile(lambda step: step.phase == steps[index].phase, steps[index:])
    is_ddl = steps[index - 1].footprint.reach is Reach.ALL
    return not is_ddl and any(step.actor.role is Role.MAIN for step in phase)


def draw(
    steps: Sequence[Step], names: Mapping[Actor, str], marked: Collection[Step | None], columns: int
) -> list[str]:
    shown = shown_steps(steps, marked)
    kept = _within_limit(shown, marked)
    column_of = _columns([step for step in shown if step in kept])
    if not column_of:
        return []
    actors = list(dict.fromkeys(column_of.values()))
    titles = {
        actor: printable(names[actor])
        + "".join(f", {each.number}" for each in column_of if column_of[each] == actor != each)
        for actor in actors
    }
    numbers = [str(each.statement.span.line) if each.statement else "" for each in shown]
    margin = max(len("line"), *map(len, numbers)) + len(_MARK)
    room = max((columns - margin) // len(actors) - len(_GAP), _NARROWEST_COLUMN)
    cells = {step: _cell(step, room) for step in kept if step.actor in column_of}
    widths = [
        max(
            min(width(titles[actor]), room),
            *(
                width(line)
                for step in cells
                if column_of[step.actor] == actor
                for line in cells[step]
            ),
        )
        for actor in actors
    ]

    def row(label: str, texts: Sequence[str]) -> str:
        parts = (fitted(text, size) for text, size in zip(texts, widths, strict=True))
        return _GAP.join([label.rjust(margin), *parts]).rstrip()

    headings = [wrapped([titles[each]], room) for each in actors]
    lines = [
        row("" if depth else "line", [(each[depth:] or [""])[0] for each in headings])
        for depth in range(max(map(len, headings)))
    ]
    lines.append("-+-".join("-" * size for size in (margin, *widths)))
    left_out = 0
    for step, number in zip(shown, numbers, strict=True):
        if step not in kept:
            left_out += 1
            continue
        if left_out:
            lines.append(f"{'...':>{margin}}   {left_out:,} steps")
            left_out = 0
        label = f"{_MARK}{number}" if step in marked else number
        if step not in cells:
            lines.append(f"{label:>{margin}}{_GAP}... {step.note} ...")
        for text in cells.get(step, ()):
            own = column_of[step.actor]
            lines.append(row(label, [text if each == own else "" for each in actors]))
            label = ""
    return lines


def _columns(steps: Sequence[Step]) -> dict[Actor, Actor]:
    """Whose column each actor is in. A reader takes over that of one which has ended."""
    last_steps = {step.actor: index for index, step in enumerate(steps)}
    column_of: dict[Actor, Actor] = {}
    free_from: dict[Actor, int] = {}
    for index, step in enumerate(steps):
        actor = step.actor
        if actor not in column_of and actor.role is not Role.CLOCK:
            is_reader = actor.role is Role.READER
            alike = (each for each in free_from if is_reader and each.queue_id == actor.queue_id)
            column_of[actor] = next((each for each in alike if free_from[each] < index), actor)
            free_from[column_of[actor]] = last_steps[actor]
    return column_of


def _is_worth_a_row(step: Step) -> bool:
    if step.statement is None:
        return bool(step.note)
    return isinstance(step.statement, _ALWAYS_SHOWN) or step.has_output or bool(step.footprint)


def _within_limit(shown: Sequence[Step], marked: Collection[Step | None]) -> set[Step]:
    """The steps that are nearest to the race, to an error or to the end."""
    anchors = [index for index, step in enumerate(shown) if step in marked or step.errors]
    anchors = [*anchors[:_MOST_ROWS], len(shown) - 1]
    nearest = sorted(range(len(shown)), key=lambda index: min(abs(index - at) for at in anchors))
    return {shown[index] for index in nearest[:_MOST_ROWS]}


def _cell(step: Step, room: int) -> list[str]:
    errors = [f"(error {number})" for number in step.errors]
    if step.statement is None:
        return wrapped([printable(f"({step.note})")] if step.note else errors, room)
    lines = ["(goes on)"] if step.is_resumed else wrapped([statement_text(step)], room)
    if len(lines) > _MOST_LINES_IN_CELL:
        lines = lines[:_MOST_LINES_IN_CELL]
        lines[-1] = wrapped(lines[-1:], room - len(" ..."))[0] + " ..."
    notes = [f"(waits for {step.awaited})"] if step.awaited else []
    return lines + wrapped([printable(each) for each in notes + errors], room)
