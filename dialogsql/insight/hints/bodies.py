"""Bodies that are lost without an error: cast to the wrong kind of text, or overwritten."""

from collections.abc import Iterator
from itertools import chain, islice

from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.messages import Message
from dialogsql.grammar.source import Span
from dialogsql.insight.hints.adviser import Adviser, remember
from dialogsql.insight.hints.phrases import statement_words
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime.events import (
    BodiesOverwritten,
    OddlyDecoded,
    send_span,
    sent_type,
)
from dialogsql.interpreter.values.types import Family, SqlType

# Text in some alphabets always looks odd, so looking into it must stay cheap.
_LOOKS_FOR_A_STATEMENT = 20
_MESSAGES_SEARCHED = 200
_SHORTEST_TELLING = 10  # bytes; fewer may spell both English in varchar and Chinese in nvarchar


class BodyHints:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._looks: dict[Span, int] = {}
        adviser.engine.events.subscribe(OddlyDecoded, self._oddly_decoded)
        adviser.engine.events.subscribe(BodiesOverwritten, self._overwritten)

    def _overwritten(self, event: BodiesOverwritten) -> None:
        span = self._adviser.running_span()
        if self._adviser.is_new("overwritten", span, span):
            cause = (
                f"This RECEIVE took {event.messages:,} messages off the queue, "
                f"and {event.variable} keeps the body of only the last."
            )
            self._adviser.say(cause, "Write RECEIVE TOP (1), or receive INTO a table.", span)

    def _oddly_decoded(self, event: OddlyDecoded) -> None:
        session, span = self._adviser.server.running_connection(), self._adviser.running_span()
        if session is None or span is None:
            return
        looks = self._looks.get(span, 0)
        if looks == _LOOKS_FOR_A_STATEMENT:
            return
        remember(self._looks, span, looks + 1)
        data, target = event
        message = next((each for each in _messages_near(session) if each.body is data), None)
        sent_as = None if message is None else _mismatch(message, data, target)
        if message is None or sent_as is None or not self._adviser.is_new("encoding", span, span):
            return
        send = send_span(message)
        sender = "the broker" if send is None else statement_words("SEND", send, span)
        cause = (
            f"The body was sent as {sent_as} by {sender}, and reads as nonsense in {target.name}."
        )
        self._adviser.say(cause, f"Cast it back to {sent_as}.", span)


def _messages_near(session: Connection) -> Iterator[Message]:
    """Those just received, and those that a SELECT on a queue would show first."""
    broker = session.engine.broker
    endpoints = islice(session.database.broker.endpoints.values(), _MESSAGES_SEARCHED)
    queued = (message for endpoint in endpoints for message in endpoint.inbox)
    held = (each for box in broker.transmission.outboxes.values() for _, each in box.messages)
    return islice(chain(reversed(broker.receiving.latest), queued, held), _MESSAGES_SEARCHED)


def _mismatch(message: Message, body: bytes, target: SqlType) -> str | None:
    """The type that the body had, unless `target` reads it rightly."""
    sent = sent_type(message)
    if message.type.signal is Signal.ERROR or (sent is not None and sent.family is Family.XML):
        return None if target.is_unicode else "xml"
    if sent is None:
        return None
    if sent.family is Family.STRING:
        if sent.is_unicode == target.is_unicode:
            return None
        return "nvarchar" if sent.is_unicode else "varchar"
    if sent.family is not Family.BINARY:
        return sent.name
    # The sender did the cast itself, so only the bytes can tell.
    from dialogsql.insight.bodies import body_text

    text = body_text(body)
    if text is None or not target.is_unicode:
        return text and "nvarchar"
    return "varchar" if text.isascii() and len(body) >= _SHORTEST_TELLING else None
