"""Makes something happen at the nth function call inside dialogsql, wherever that may be."""

import sys
from contextlib import contextmanager
from inspect import CO_GENERATOR


class PlantedError(Exception):
    """Stands for a bug of ours."""


def fail():
    raise PlantedError


class Tripwire:
    def __init__(self, nth_call=None, action=fail, is_watched=lambda frame: True):
        self.calls = 0
        self.place = None  # of the call that tripped it
        self._nth_call = nth_call
        self._action = action
        self._is_watched = is_watched

    def arm(self):
        sys.setprofile(self._notice)

    @contextmanager
    def armed(self):
        self.arm()
        try:
            yield self
        finally:
            sys.setprofile(None)

    def _notice(self, frame, event, _):
        module = frame.f_globals.get("__name__", "")
        if event != "call" or not module.startswith("dialogsql.") or not self._is_watched(frame):
            return
        if frame.f_code.co_flags & CO_GENERATOR:
            return  # it may be closing, and Python only prints what is raised then
        self.calls += 1
        if self.calls == self._nth_call:
            sys.setprofile(None)
            self.place = f"{module}.{frame.f_code.co_qualname}"
            self._action()
