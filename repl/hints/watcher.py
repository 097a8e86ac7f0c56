"""From a server to a stream of hints: `Watcher(server, on_hint)`.

It watches no event that comes with every message. Mistakes that may be intended are only noted,
for `why` to tell on request.
"""

from collections.abc import Callable
from itertools import islice

from dialogsql.engine.broker.events import NothingReceived
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.events import Merged
from dialogsql.grammar.source import Span
from dialogsql.interpreter.server import Server
from dialogsql.repl.hints.adviser import Adviser, Hint, remember
from dialogsql.repl.hints.batches import BatchHints
from dialogsql.repl.hints.bodies import BodyHints
from dialogsql.repl.hints.delivery import DeliveryHints
from dialogsql.repl.hints.dialog_log import DialogLog
from dialogsql.repl.hints.handles import HandleHints
from dialogsql.repl.hints.notifications import Channel, NotificationHints
from dialogsql.repl.hints.readers import ReaderHints

_ENDPOINTS_EXAMINED = 20  # a loop may poll a queue in which thousands are locked


class Watcher:
    def __init__(self, server: Server, on_hint: Callable[[Hint], None]) -> None:
        self.server = server
        self._adviser = adviser = Adviser(server, on_hint)
        self.dialogs = DialogLog(adviser)
        self.batches = BatchHints(adviser)
        self.readers = ReaderHints(adviser)
        self.notifications = NotificationHints(adviser)
        DeliveryHints(adviser, self.dialogs)
        HandleHints(adviser, self.dialogs)
        BodyHints(adviser)
        # The latest RECEIVE that a lock left empty: its span, its session and the holder's.
        self.locked_out: dict[Queue, tuple[Span | None, str, str]] = {}
        self.merged: dict[Channel, tuple[Span | None, int]] = {}  # the latest, and how many
        server.engine.events.subscribe(NothingReceived, self._nothing_received)
        server.engine.events.subscribe(Merged, self._merged)

    def _nothing_received(self, event: NothingReceived) -> None:
        client, queue = event
        for endpoint in islice(queue.occupied, _ENDPOINTS_EXAMINED):
            holder = endpoint.group.holder
            if endpoint.inbox.first and holder is not None and holder.client is not client:
                note = (self._adviser.running_span(), client.name, holder.client.name)
                remember(self.locked_out, queue, note)
                return

    def _merged(self, event: Merged) -> None:
        channel = (event.notification.database, event.notification.channel)
        _, count = self.merged.get(channel, (None, 0))
        remember(self.merged, channel, (self._adviser.running_span(), count + 1))
