"""Finds the two statements whose order decides an outcome, and the usual fix for their pattern."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dialogsql.explorer.broker_recording import LISTENERS
from dialogsql.explorer.footprint import RowChanged, Stage, sees
from dialogsql.explorer.races import phases_with_a_choice
from dialogsql.explorer.script_run import ScriptRun
from dialogsql.explorer.steps import Actor, Role, Step

_MOST_RACES_TRIED = 60
_WRITTEN = (Stage.MOVED, Stage.UNCOMMITTED)
_DUPLICATE_KEYS = {2601, 2627}

_LOST_UPDATE = (
    "This is a lost update: the row was changed between a read and the write that relied on it. "
    "Read it WITH (UPDLOCK) or FOR UPDATE in the same transaction, or do both in one UPDATE."
)
_OTHER_GROUPS = (
    " The readers hold different conversation groups, so a group lock does not protect the row."
    " Dialogs begun WITH RELATED_CONVERSATION share one."
)
_CHECK_THEN_INSERT = (
    "The row was inserted between a check that it is missing and the write that relied on that. "
    "Check WITH (UPDLOCK, HOLDLOCK) in the same transaction, or use INSERT ... ON CONFLICT."
)
_WRITE_SKEW = (
    "This is write skew: each transaction changes a row that the other has read. "
    "Lock what they read WITH (UPDLOCK) or FOR UPDATE. Or run both at SERIALIZABLE, "
    "and retry the one that then fails."
)
_READ_TWICE = (
    "Another session committed between two reads that should agree. "
    "Read in one statement, or in a transaction at SNAPSHOT or REPEATABLE READ."
)
_DEADLOCK = (
    "This is a deadlock. Take the locks in the same order everywhere, and the strongest first: "
    "read a row that you will change WITH (UPDLOCK) or FOR UPDATE. "
    "Or catch error 1205 and run the transaction again."
)
_RETRY = "The isolation level refused a conflict. Catch the error and run the transaction again."
_RECEIVE_ALONE = (
    "A RECEIVE outside a transaction commits at once, which frees its group and forgets the "
    "message. Put BEGIN TRANSACTION before the RECEIVE, and COMMIT after the work."
)
_LOOK_THEN_LISTEN = (
    "A notification that is sent before LISTEN commits is never heard. "
    "LISTEN first, and then look for work that is already there."
)
_HALF_DONE = "The session died between two commits. Put the statements in one transaction."
_EARLY_DEADLINE = (
    "The deadline came before the work that it allows for. Handle both orders: whichever comes "
    "first should record that in the state, and the other should check it under the same lock."
)


class Cause(NamedTuple):
    first: Step | None
    second: Step | None
    fix: str | None


def find_cause(run: ScriptRun, follow: Callable[[Sequence[Actor]], ScriptRun]) -> Cause:
    """`follow` runs the script again, with the same faults, in the order of the given actors."""
    steps = run.steps
    pairs = list(_deciding_pairs(run, follow))
    causes = [_explain(run, *pair) for pair in [*pairs, *_with_later_seconds(steps, pairs)]]
    if 1205 in run.outcome.errors and (pair := _deadlocked(steps)):
        return Cause(*pair, _DEADLOCK)
    known = [each for each in causes if each.fix is not None]
    cause = next(iter(known or causes), Cause(None, None, None))
    if (death := next((each for each in steps if each.is_crash), None)) is not None:
        own = [each for each in steps[: steps.index(death)] if each.actor == death.actor]
        if alone := [each for each in own if each.received_alone]:
            return Cause(alone[-1], death, _RECEIVE_ALONE)
        if commits := [each for each in own if _rows_at(each, Stage.COMMITTED)]:
            return Cause(commits[-1], death, _HALF_DONE)
    if any(each.sqlstate == "40001" for each in run.errors):
        return cause._replace(fix=_RETRY)
    return cause


def _deciding_pairs(
    run: ScriptRun, follow: Callable[[Sequence[Actor]], ScriptRun]
) -> Iterator[tuple[int, int]]:
    """The races that give another outcome when they go the other way round."""
    steps = run.steps
    races = [race for phase in phases_with_a_choice(steps) for race in phase.races() if race.detour]
    for race in races[:_MOST_RACES_TRIED]:
        order = [*range(race.first), *race.detour]
        other = follow([steps[index].actor for index in order])
        if other.cut is None and other.masked_outcome != run.masked_outcome:
            yield race.first, race.second


def _with_later_seconds(
    steps: Sequence[Step], pairs: Sequence[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """Two reads can race for a lock, while the second session does the harm in a later step."""
    for first, second in pairs:
        if any(each.actor == steps[first].actor for each in steps[first + 1 : second]):
            continue
        for later in range(second + 1, len(steps)):
            if steps[later].actor != steps[second].actor:
                break
            yield first, later


def _explain(run: ScriptRun, earlier: int, later: int) -> Cause:
    steps = run.steps
    first, second = steps[earlier], steps[later]
    if Role.CLOCK in (first.actor.role, second.actor.role):
        return Cause(first, second, _EARLY_DEADLINE)
    if LISTENERS in first.footprint.looked_at and LISTENERS in second.footprint.changed:
        return Cause(first, second, _LOOK_THEN_LISTEN)
    rivals = (first.actor, second.actor)
    has_received_alone = any(
        each.received_alone and each.actor in rivals for each in steps[: later + 1]
    )
    overtaken = [row for row in _rows_at(second, Stage.COMMITTED, *_WRITTEN) if _reads(first, row)]
    if not overtaken:
        return Cause(first, second, _RECEIVE_ALONE if has_received_alone else None)
    # The commit only published the change, so name the statement that made it.
    writer = next(
        each
        for each in reversed(steps[: later + 1])
        if each.actor == second.actor
        and any(_reads(first, row) for row in _rows_at(each, *_WRITTEN))
    )
    fix = _fix_for_stale_read(run, earlier, writer, overtaken)
    if fix is _LOST_UPDATE and first.actor.role is second.actor.role is Role.READER:
        fix += _OTHER_GROUPS
    return Cause(first, writer, _RECEIVE_ALONE if has_received_alone else fix)


def _fix_for_stale_read(
    run: ScriptRun, place: int, writer: Step, overtaken: Sequence[RowChanged]
) -> str | None:
    reader = run.steps[place]
    afterwards = [each for each in run.steps[place + 1 :] if each.actor == reader.actor]
    written = [row for each in afterwards for row in _rows_at(each, *_WRITTEN)]
    is_refused = any(_DUPLICATE_KEYS.intersection(each.errors) for each in afterwards)
    rewritten = [row for row in written if _reads(reader, row)]
    if all(row.is_new for row in overtaken) and (is_refused or any(r.is_new for r in rewritten)):
        return _CHECK_THEN_INSERT
    # The other's change may have taken the row out of the read's WHERE, so `rewritten` is too few.
    theirs = [*overtaken, *_rows_at(writer, *_WRITTEN)]
    if any((row.table, row.keys) == (each.table, each.keys) for row in written for each in theirs):
        return _LOST_UPDATE
    others = [each for each in run.steps if each.actor == writer.actor]
    if any(_reads(each, row) for each in others for row in written):
        return _WRITE_SKEW
    changed = [row for each in others for row in _rows_at(each, Stage.COMMITTED)]
    return _READ_TWICE if any(_reads(each, row) for each in afterwards for row in changed) else None


def _deadlocked(steps: Sequence[Step]) -> tuple[Step, Step] | None:
    """The statement that closed the cycle, and the last to wait before it."""
    closer = next((each for each in steps if each.closes_deadlock), None)
    if closer is None:
        return None
    earlier = reversed(steps[: steps.index(closer)])
    waiter = next((each for each in earlier if each.awaited and each.actor != closer.actor), None)
    return None if waiter is None else (waiter, closer)


def _rows_at(step: Step, *stages: Stage) -> list[RowChanged]:
    return [row for row in step.footprint.rows_changed if row.stage in stages]


def _reads(step: Step, row: RowChanged) -> bool:
    published = row._replace(stage=Stage.COMMITTED)
    return any(sees(seen, published) for seen in step.footprint.rows_seen)
