"""From a server to a stream of hints: `Watcher(server, on_hint)`.

It watches no event that comes with every message. Mistakes that may be intended are only noted,
for `why` to tell on request.
"""

from collections.abc import Callable
from itertools import islice

from dialogsql.engine.broker.events import NothingReceived
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.notifications import Merged
from dialogsql.grammar.source import Span
from dialogsql.insight.hints.adviser import Adviser, Hint, remember
from dialogsql.insight.hints.batches import BatchHints
from dialogsql.insight.hints.bodies import BodyHints
from dialogsql.insight.hints.delivery import DeliveryHints
from dialogsql.insight.hints.dialog_log import DialogLog
from dialogsql.insight.hints.handles import HandleHints
from dialogsql.insight.hints.notifications import Channel, NotificationHints
from dialogsql.insight.hints.phrases import statement_words
from dialogsql.insight.hints.readers import ReaderHints
from dialogsql.insight.hints.triggers import TriggerHints
from dialogsql.interpreter.runtime.events import SubscriptionRefused
from dialogsql.interpreter.server import Server

_ENDPOINTS_EXAMINED = 20  # a loop may poll a queue in which thousands are locked


class Watcher:
    def __init__(self, server: Server, on_hint: Callable[[Hint], None]) -> None:
        self.server = server
        self._adviser = adviser = Adviser(server, on_hint)
        self.dialogs = DialogLog(adviser)
        self.batches = BatchHints(adviser)
        self.readers = ReaderHints(adviser)
        self.notifications = NotificationHints(adviser)
        self.triggers = TriggerHints(adviser)
        DeliveryHints(adviser, self.dialogs)
        HandleHints(adviser, self.dialogs)
        BodyHints(adviser)
        # The latest RECEIVE that a lock left empty: its span, its session and the holder's.
        self.locked_out: dict[Queue, tuple[Span | None, str, str]] = {}
        self.merged: dict[Channel, tuple[Span | None, int]] = {}  # the latest, and how many
        server.engine.events.subscribe(NothingReceived, self._nothing_received)
        server.engine.events.subscribe(Merged, self._merged)
        server.engine.events.subscribe(SubscriptionRefused, self._subscription_refused)

    def _nothing_received(self, event: NothingReceived) -> None:
        client, queue = event
        for endpoint in islice(queue.occupied, _ENDPOINTS_EXAMINED):
            holder = endpoint.group.holder
            if endpoint.inbox.first and holder is not None and holder.client is not client:
                note = (self._adviser.running_span(), client.name, holder.client.name)
                remember(self.locked_out, queue, note)
                return

    def _subscription_refused(self, event: SubscriptionRefused) -> None:
        span, rule, fix = event
        if self._adviser.is_new("subscription", (span.text, rule), span):
            statement = statement_words("statement", span)
            cause = f"The query notification for {statement} fires at once, because {rule}."
            self._adviser.say(cause, fix, span)

    def _merged(self, event: Merged) -> None:
        channel = (event.notification.database, event.notification.channel)
        _, count = self.merged.get(channel, (None, 0))
        remember(self.merged, channel, (self._adviser.running_span(), count + 1))
