"""A body is bytes, and a cast to the wrong kind of text turns it into nonsense without an error."""

from collections.abc import Iterator
from itertools import chain, islice

from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import Signal
from dialogsql.grammar.source import Span
from dialogsql.interpreter.events import OddlyDecoded, send_span, sent_type
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.values.types import Family, SqlType
from dialogsql.repl.hints.adviser import Adviser, remember
from dialogsql.repl.hints.phrases import statement_words

# Text in some alphabets always looks odd, so looking into it must stay cheap.
_LOOKS_FOR_A_STATEMENT = 20
_MESSAGES_SEARCHED = 200
_SHORTEST_TELLING = 10  # bytes; fewer may spell both English in varchar and Chinese in nvarchar


class BodyHints:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._looks: dict[Span, int] = {}
        adviser.engine.events.subscribe(OddlyDecoded, self._oddly_decoded)

    def _oddly_decoded(self, event: OddlyDecoded) -> None:
        session, span = self._adviser.running_session(), self._adviser.running_span()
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


def _messages_near(session: Session) -> Iterator[Message]:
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
    from dialogsql.repl.display.bodies import body_text

    text = body_text(body)
    if text is None or not target.is_unicode:
        return text and "nvarchar"
    return "varchar" if text.isascii() and len(body) >= _SHORTEST_TELLING else None
