"""Compiled statements that a session keeps, since programs send the same text again and again.

All that was kept is dropped whenever the text could compile differently: after DDL, USE or SET.
"""

from collections.abc import Hashable
from typing import Any

LONGEST_TEXT = 10_000  # a plan keeps its whole text alive
_MOST_PLANS = 200


class PlanCache:
    def __init__(self) -> None:
        self._plans: dict[Hashable, Any] = {}
        self._context: object = None
        self._settings: dict[str, str] = {}

    def valid_for(self, context: object, settings: dict[str, str]) -> dict[Hashable, Any]:
        """The plans that were compiled in an equal context, with room for one more."""
        if context != self._context or settings != self._settings:
            self._plans, self._context, self._settings = {}, context, dict(settings)
        elif len(self._plans) > _MOST_PLANS:
            del self._plans[next(iter(self._plans))]
        return self._plans
