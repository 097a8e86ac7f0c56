"""The model's sessions: transactions, locks and waits.

A statement is a generator, which yields when it must wait. The model never chooses which of several
woken sessions goes first: the server tells it that, and the model checks that each could go on and
that none is left asleep.
"""

from collections import Counter
from typing import NamedTuple

from simulation.world import POISON_PROOF, World

DEADLOCK = 1205
LOCK_TIMEOUT = 1222
POISON_ROLLBACKS = 5


class RefusalError(Exception):
    """A statement fails with this error number."""


class Outcome(NamedTuple):
    error: int | None
    rows: list


class Wait(NamedTuple):
    lock: object  # None for a WAITFOR, which `can_go_on` describes
    deadline: int | None
    can_go_on: object


class Model:
    def __init__(self):
        self.world = World()  # what is committed
        self.sessions = []
        self.holders = {}  # of locks
        self.lines = {}  # who waits for each lock, first come first
        self.rollbacks = Counter()  # in a row, of each queue's readers

    def group_of(self, side):
        """Where the side is now, counting moves that are not committed yet."""
        return dict(self._placements()).get(side)

    def group_named(self, name):
        """A group exists from the statement that makes it to the commit that empties it."""
        return next((group for _, group in self._placements() if group.name == name), None)

    def poison(self, queue):
        """Turn the queue off. That overrules an earlier ALTER QUEUE that has yet to commit."""
        if queue in self.world.off:
            return
        self.world.switch(queue, False)
        on, off = (World.switch, queue, True), (World.switch, queue, False)
        for session in self.sessions:
            session.changes = [off if change == on else change for change in session.changes]

    def _placements(self):
        for side, endpoint in self.world.endpoints.items():
            yield side, endpoint.group
        for session in self.sessions:
            for method, *arguments in session.changes:
                if method is World.begin:
                    yield arguments[0], arguments[1].group
                elif method is World.move:
                    yield arguments


class ModelSession:
    def __init__(self, model):
        self.model = model
        model.sessions.append(self)
        self.depth = 0
        self.changes = []  # each a method of World and its arguments
        self.savepoints = []  # each a name and how many changes came before it
        self.lock_timeout = None
        self.wait = None
        self.outcome = None
        self._running = None

    def view(self):
        """What is committed, plus this session's own changes."""
        if not self.changes:
            return self.model.world
        world = self.model.world.draft()
        for method, *arguments in self.changes:
            method(world, *arguments)
        return world

    def change(self, method, *arguments):
        self.changes.append((method, *arguments))

    def start(self, statement, *arguments):
        self._running = self._run(statement, arguments)
        self.outcome = None
        self.resume()

    def resume(self):
        self.wait = next(self._running, None)

    def _run(self, statement, arguments):
        try:
            rows = statement(self, *arguments)
            if hasattr(rows, "send"):
                rows = yield from rows
            self.outcome = Outcome(None, rows or [])
        except RefusalError as refusal:
            self.outcome = Outcome(refusal.args[0], [])
            if self.outcome.error == DEADLOCK:
                self.roll_back()
        if not self.depth:
            self.commit()

    # Locks.

    def holds(self, thing):
        return self.model.holders.get(thing) is self

    def may_lock(self, thing):
        return self.model.holders.get(thing, self) is self

    def lock(self, thing, deadline=None):
        holders = self.model.holders
        if holders.setdefault(thing, self) is self:
            return
        if self.lock_timeout is not None:
            impatient = self.model.world.now + self.lock_timeout
            deadline = impatient if deadline is None else min(deadline, impatient)
        if deadline == self.model.world.now:
            raise RefusalError(LOCK_TIMEOUT)
        if self._is_awaited_by(holders[thing]):
            raise RefusalError(DEADLOCK)
        line = self.model.lines.setdefault(thing, [])
        line.append(self)
        try:
            yield Wait(thing, deadline, lambda: holders[thing] is self)
        finally:
            line.remove(self)
        if holders[thing] is not self:
            assert self.model.world.now == deadline, f"woken while {thing} is still held"
            raise RefusalError(LOCK_TIMEOUT)

    def unlock(self, thing):
        line = [each for each in self.model.lines.get(thing, ()) if each is not self]
        if line:
            self.model.holders[thing] = line[0]
        else:
            del self.model.holders[thing]

    def _is_awaited_by(self, other):
        while other is not self:
            if other.wait is None or other.wait.lock is None or other.wait.can_go_on():
                return False
            other = self.model.holders[other.wait.lock]
        return True

    # Ends.

    def commit(self):
        world = self.model.world
        for method, *arguments in self.changes:
            method(world, *arguments)
        if self._queues(World.switch):
            world.retry_held()
        for queue in self._queues(World.receive) | self._queues(World.switch):
            del self.model.rollbacks[queue]
        self._finish()

    def roll_back(self):
        for queue in self._queues(World.receive) - {POISON_PROOF}:
            self.model.rollbacks[queue] += 1
            if self.model.rollbacks[queue] >= POISON_ROLLBACKS:
                self.model.poison(queue)
        self._finish()

    def disconnect(self):
        if self.wait is not None:
            self._running.close()
            self.wait = None
        self.roll_back()
        self.model.sessions.remove(self)

    def _queues(self, method):
        return {change[1] for change in self.changes if change[0] is method}

    def _finish(self):
        self.depth = 0
        self.changes, self.savepoints = [], []
        for thing in [thing for thing, holder in self.model.holders.items() if holder is self]:
            self.unlock(thing)
