"""The latest marks, and which of them still wait for their transaction to end.

Invariant: memory is bounded, however long the instance or one transaction lasts.

A SEND is drawn where it ran, as a note. If nothing else comes between it and its commit, its
arrow takes the note's place. Otherwise both stay, and the gap shows that delivery is at commit.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from dialogsql.engine.transactions import Transaction
from dialogsql.repl.trace.diagram import Diagram, Lane, Mark

MAX_MARKS = 1_000

Redraw = Callable[[Mark], Mark]


class Slot:
    __slots__ = ("mark", "number")

    def __init__(self, mark: Mark, number: int) -> None:
        self.mark = mark
        self.number = number


class Intent(NamedTuple):
    """Something that a transaction has done, and may yet undo."""

    slot: Slot
    position: int  # how many changes the transaction had, with this one
    subject: object  # what it will send at commit, if anything
    if_undone: Redraw | None  # None for a RECEIVE, which did happen and so stays


class _Work:
    def __init__(self, number: int) -> None:
        self.number = number
        self.intents: deque[Intent] = deque(maxlen=MAX_MARKS)
        self.unbroken_since = 0  # the slots from this number on are all its own


class History:
    def __init__(self) -> None:
        self._slots: deque[Slot] = deque(maxlen=MAX_MARKS)
        self._count = 0
        self._work: dict[Transaction, _Work] = {}
        self._last_author: _Work | None = None
        self._replaceable: dict[object, Slot] = {}  # by subject, for the latest commit

    @property
    def latest(self) -> Slot | None:
        return self._slots[-1] if self._slots else None

    def add(self, mark: Mark) -> Slot:
        slot = Slot(mark, self._count)
        self._slots.append(slot)
        self._count += 1
        self._last_author = None
        return slot

    def add_intent(
        self, transaction: Transaction, mark: Mark, if_undone: Redraw | None, subject: object = None
    ) -> None:
        work = self._work.get(transaction)
        if work is None or work.number != transaction.number:
            work = self._work[transaction] = _Work(transaction.number)
        if self._last_author is not work:
            work.unbroken_since = self._count
        work.intents.append(Intent(self.add(mark), len(transaction.changes), subject, if_undone))
        self._last_author = work

    def add_outcome(self, subject: object, mark: Mark) -> None:
        """What became of something that a transaction sent."""
        if slot := self._replaceable.pop(subject, None):
            slot.mark = mark
        else:
            self.add(mark)

    def intents_of(self, transaction: Transaction) -> deque[Intent]:
        work = self._work.get(transaction)
        return work.intents if work and work.number == transaction.number else deque()

    def commit(self, transaction: Transaction) -> Lane | None:
        """Returns a lane of the transaction's if others acted while it was open."""
        intents = self.intents_of(transaction)
        work = self._work.pop(transaction, None)
        self._replaceable = {}
        if work is None or not intents:
            return None
        is_whole = work is self._last_author and work.unbroken_since <= intents[0].slot.number
        if not is_whole:
            return intents[-1].slot.mark.lane
        self._replaceable = {each.subject: each.slot for each in intents if each.subject}
        return None

    def roll_back(self, transaction: Transaction) -> list[Intent]:
        """Redraw and return the intents that the transaction no longer has, newest first."""
        intents = self.intents_of(transaction)
        undone = []
        while intents and intents[-1].position > len(transaction.changes):
            intent = intents.pop()
            if intent.if_undone is not None:
                intent.slot.mark = intent.if_undone(intent.slot.mark)
            undone.append(intent)
        if not intents:
            self._work.pop(transaction, None)
        return undone

    def diagram(self) -> Diagram:
        uncommitted = {each.slot for work in self._work for each in self.intents_of(work)}
        marks = [
            _with_line(slot.mark, "(not committed)") if slot in uncommitted else slot.mark
            for slot in self._slots
        ]
        return Diagram(marks, self._count - len(marks))


def _with_line(mark: Mark, line: str) -> Mark:
    return mark._replace(lines=(*mark.lines, line))
