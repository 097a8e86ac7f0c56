"""The only source of time, and the alarms that go off as it passes.

Time is a whole number of microseconds since 1970, in UTC. It follows the machine's clock plus
whatever was skipped. A frozen clock ignores the machine, so that a run can be repeated exactly.
"""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from heapq import heapify, heappop, heappush
from itertools import count

MILLISECOND = 1_000
SECOND = 1_000_000
MINUTE = 60 * SECOND

_EPOCH = datetime(1970, 1, 1)
_FROZEN_START = 1_735_732_800 * SECOND  # 2025-01-01 12:00:00


def as_datetime(moment: int) -> datetime:
    return _EPOCH + timedelta(microseconds=moment)


class Alarm:
    """Something to do at a moment. It has no action once it has rung or been cancelled."""

    __slots__ = ("action", "due")

    def __init__(self, due: int, action: Callable[[], None]) -> None:
        self.due = due
        self.action: Callable[[], None] | None = action


class Alarms:
    """Alarms in the order they are due, and for equal moments in the order they were set."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Alarm]] = []
        self._numbers = count()
        self._cancelled = 0

    def set(self, due: int, action: Callable[[], None]) -> Alarm:
        alarm = Alarm(due, action)
        heappush(self._heap, (due, next(self._numbers), alarm))
        return alarm

    def cancel(self, alarm: Alarm | None) -> None:
        if alarm is None or alarm.action is None:
            return
        alarm.action = None
        self._cancelled += 1
        # A heap gives up only its top, so far-off cancelled alarms would pile up.
        if self._cancelled * 2 > len(self._heap):
            self._heap = [entry for entry in self._heap if entry[2].action is not None]
            heapify(self._heap)
            self._cancelled = 0

    @property
    def pending(self) -> int:
        return len(self._heap) - self._cancelled

    def next_due(self) -> int | None:
        while self._heap and self._heap[0][2].action is None:
            heappop(self._heap)
            self._cancelled -= 1
        return self._heap[0][0] if self._heap else None

    def ring_until(self, now: int) -> None:
        while (due := self.next_due()) is not None and due <= now:
            alarm = heappop(self._heap)[2]
            action, alarm.action = alarm.action, None
            assert action is not None
            action()


class Clock:
    def __init__(self, *, skips: bool, frozen: bool) -> None:
        self.skips = skips  # jump over idle time instead of sleeping through it
        self.frozen = frozen
        self.readings = 0  # of a frozen clock, to tell whether a statement depends on the time
        self.alarms = Alarms()
        self.cleanups = Alarms()  # these wake no session, so the clock never jumps to them
        self._offset = _FROZEN_START if frozen else (time.time_ns() - time.monotonic_ns()) // 1000

    def now(self) -> int:
        if self.frozen:
            self.readings += 1
            return self._offset
        return self._offset + time.monotonic_ns() // 1000

    def utc_now(self) -> datetime:
        return as_datetime(self.now())

    def jump_to(self, moment: int) -> None:
        self._offset += max(0, moment - self.now())

    def thaw(self) -> None:
        """Follow real time from here on, as a prompt does after a script."""
        if self.frozen:
            self._offset -= time.monotonic_ns() // 1000
        self.frozen = False
        self.skips = False

    def ring_due_alarms(self) -> None:
        now = self.now()
        self.cleanups.ring_until(now)
        self.alarms.ring_until(now)
