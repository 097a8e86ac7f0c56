"""Triggers that announce too little, or too much."""

from dialogsql.engine.broker.events import Sent
from dialogsql.engine.clients import Client
from dialogsql.engine.notifications import NotifyIssued
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Span
from dialogsql.insight.hints.adviser import Adviser, remember
from dialogsql.interpreter.runtime.events import FiringForNoRows, PartlyNull, TriggerPassedOver


class TriggerHints:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._events = adviser.engine.events
        self._without_rows: list[tuple[Client, SchemaObject]] = []  # those that are running
        self.never_ran: dict[SchemaObject, Span | None] = {}  # the latest statement for each
        self._events.subscribe(FiringForNoRows, self._firing)
        self._events.subscribe(TriggerPassedOver, self._passed_over)
        self._events.subscribe(PartlyNull, self._partly_null)

    def _firing(self, event: FiringForNoRows) -> None:
        """Messages are watched only while such a trigger runs."""
        firing = (event.client, event.trigger)
        if not event.is_over:
            self._without_rows.append(firing)
        elif firing in self._without_rows:
            self._without_rows.remove(firing)
        else:
            return
        if len(self._without_rows) == (0 if event.is_over else 1):
            change = self._events.unsubscribe if event.is_over else self._events.subscribe
            change(Sent, self._announced)
            change(NotifyIssued, self._announced)

    def _announced(self, event: Sent | NotifyIssued) -> None:
        span = self._adviser.running_span()
        for client, trigger in self._without_rows:
            if client is event.client and self._adviser.is_new("no rows", trigger.key, span):
                deed = "sent a message" if isinstance(event, Sent) else "notified"
                cause = (
                    f'Trigger "{trigger.name}" {deed} though no row changed: '
                    "it runs once for each statement, even one that finds no rows."
                )
                fix = "RETURN at its start if inserted and deleted are both empty."
                if _is_postgres(trigger):
                    fix = "Make it FOR EACH ROW, or test a table that REFERENCING gives it."
                self._adviser.say(cause, fix, span)

    def _passed_over(self, event: TriggerPassedOver) -> None:
        trigger, span = event.trigger, self._adviser.running_span()
        if not event.by_truncate:
            remember(self.never_ran, trigger, span)
            return
        from dialogsql.interpreter.inspection import announces_changes

        if announces_changes(trigger) and self._adviser.is_new("truncate", trigger.key, span):
            cause = f'TRUNCATE does not run trigger "{trigger.name}", so nobody hears of this.'
            fix = "Use DELETE"
            if _is_postgres(trigger):
                fix += ", or add a trigger AFTER TRUNCATE ... FOR EACH STATEMENT"
            self._adviser.say(cause, f"{fix}.", span)

    def _partly_null(self, event: PartlyNull) -> None:
        span, column = event
        row = span.text.upper().removesuffix(".*")
        if row in ("NEW", "OLD") and self._adviser.is_new("partly null", span, span):
            cause = (
                f'{row} IS NOT NULL is false here, because column "{column}" is NULL. '
                "Of a row, it asks whether every column has a value."
            )
            self._adviser.say(cause, f"Test TG_OP, or write {row} IS DISTINCT FROM NULL.", span)


def _is_postgres(trigger: SchemaObject) -> bool:
    return isinstance(getattr(trigger, "definition", None), nodes.CreatePostgresTrigger)
