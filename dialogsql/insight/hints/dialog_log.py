"""Where the latest dialogs were begun and ended. It is written often and read seldom."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from dialogsql.engine.broker.events import DialogBegun, EndIssued
from dialogsql.insight.hints.adviser import REMEMBERED, Adviser

if TYPE_CHECKING:
    from dialogsql.engine.guids import Guid
    from dialogsql.grammar.source import Span


class DialogLog:
    def __init__(self, adviser: Adviser) -> None:
        self._begins: deque[tuple[DialogBegun, Span | None]] = deque(maxlen=REMEMBERED)
        self._ends: deque[tuple[EndIssued, Span | None]] = deque(maxlen=REMEMBERED)
        subscribe, span = adviser.engine.events.subscribe, adviser.running_span
        subscribe(DialogBegun, lambda event: self._begins.append((event, span())))
        subscribe(EndIssued, lambda event: self._ends.append((event, span())))

    @property
    def is_complete(self) -> bool:
        return max(len(self._begins), len(self._ends)) < REMEMBERED

    def begin_of(self, handle: Guid) -> tuple[DialogBegun | None, Span | None]:
        found = (each for each in reversed(self._begins) if each[0].endpoint.handle == handle)
        return next(found, (None, None))

    def end_of(self, handle: Guid) -> tuple[EndIssued | None, Span | None]:
        found = (each for each in reversed(self._ends) if each[0].endpoint.handle == handle)
        return next(found, (None, None))
