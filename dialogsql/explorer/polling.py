"""Loops that only poll, such as `WHILE NOT EXISTS (...) CONTINUE`.

Such a loop could go round any number of times while others work, so the orders would never end.
Once two rounds have done nothing, another could only do the same. The loop then waits until some
step changes what it reads.
"""

from dialogsql.explorer.footprint import Footprint
from dialogsql.explorer.steps import Step
from dialogsql.grammar import nodes

# Whatever these change shows in the footprint, the output or the loop's own variables.
_TRANSPARENT = (
    nodes.Expression,
    nodes.SetVariable,
    nodes.Declare,
    nodes.BeginTransaction,
    nodes.Commit,
    nodes.Rollback,
    nodes.GetConversationGroup,
    nodes.Query,
    nodes.Receive,
)
_RANDOM = ("rand", "newid", "random", "crypt_gen_random", "gen_random_uuid")


class Rounds:
    """Watches one actor's loop."""

    def __init__(self) -> None:
        self._progress: object = None
        self._idle_rounds = 0
        self._start = 0  # the step in which the last round ended

    def reads_if_idle(self, progress: object, steps: list[Step], current: Step) -> Footprint | None:
        """Call this as a round ends. Gives all that it read, if the next would do just the same."""
        start, self._start = self._start, len(steps)
        is_unchanged, self._progress = progress == self._progress, progress
        window = [*steps[start:], current] if is_unchanged else []
        own = [each for each in window if each.actor == current.actor]
        is_idle = is_unchanged and all(map(_does_nothing, own))
        self._idle_rounds = self._idle_rounds + 1 if is_idle else 0
        if self._idle_rounds < 2:
            return None
        reads = Footprint()
        for each in own:
            reads.add_reads_of(each.footprint)
            reads.reach = max(reads.reach, each.footprint.reach)
        current.footprint.add_reads_of(reads)  # whether it waits depends on all of them
        others = (each for each in window if each.actor != current.actor)
        return None if any(reads.conflicts_with(each.footprint) for each in others) else reads


def _does_nothing(step: Step) -> bool:
    if step.has_output or step.footprint.changed or not isinstance(step.statement, _TRANSPARENT):
        return False
    calls = (each for each in nodes.walk(step.statement) if isinstance(each, nodes.Call))
    return not any(each.name.name.lower() in _RANDOM for each in calls)
