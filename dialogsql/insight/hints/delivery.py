"""SEND succeeded, and the message was held or refused, or the Error about it was lost."""

from dialogsql.engine.broker.contracts import DEFAULT, Signal
from dialogsql.engine.broker.endpoints import HAS_ENDED, Endpoint, State
from dialogsql.engine.broker.events import Dropped, EndIssued, Held, Refused
from dialogsql.engine.broker.routing import Obstacle
from dialogsql.engine.guids import Guid
from dialogsql.engine.instance import Engine
from dialogsql.engine.schema_objects import bracketed
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.insight.hints.adviser import Adviser, remember
from dialogsql.insight.hints.dialog_log import DialogLog
from dialogsql.insight.hints.phrases import (
    capitalized,
    dialog_words,
    error_words,
    statement_words,
)
from dialogsql.interpreter.runtime.events import send_span

_CONTRACT_NOT_ACCEPTED = -8408
_LET_THE_TARGET_END = (
    "Let the side that gets the last message end first, "
    "and END CONVERSATION on receiving its EndDialog or Error."
)


class DeliveryHints:
    def __init__(self, adviser: Adviser, log: DialogLog) -> None:
        self._adviser = adviser
        self._engine = adviser.engine
        self._log = log
        self._refusal_codes: dict[Guid, int] = {}  # by dialog
        subscribe = adviser.engine.events.subscribe
        subscribe(Held, self._held)
        subscribe(Refused, self._refused)
        subscribe(Dropped, self._dropped)
        subscribe(EndIssued, self._ended)

    def _held(self, event: Held) -> None:
        sender, message, obstacle = event
        span = send_span(message) or self._adviser.running_span()
        if not self._adviser.is_new("held", obstacle, span):
            return
        dialog = dialog_words(sender)
        cause = f"The message on {dialog} is held, not delivered. {obstacle.reason}"
        begin = statement_words("BEGIN DIALOG", self._log.begin_of(sender.handle)[1], span)
        self._adviser.say(cause, way_to_free(sender, obstacle, begin, self._engine), span)

    def _refused(self, event: Refused) -> None:
        sender, message, refusal = event
        remember(self._refusal_codes, sender.dialog.id, refusal.code)
        span = send_span(message) or self._adviser.running_span()
        subject = (refusal.code, sender.far_service, sender.contract.name, message.type.name)
        if not self._adviser.is_new("refused", subject, span):
            return
        dialog = dialog_words(sender)
        cause = f"SEND succeeded, but the message on {dialog} was refused. {refusal.reason}"
        if refusal.code == _CONTRACT_NOT_ACCEPTED and sender.contract.name == DEFAULT:
            cause += " A service accepts [DEFAULT] only if it lists it."
        fix = f"{capitalized(refusal.remedy)}, and begin a new dialog."
        if not sender.is_ending and sender.state not in HAS_ENDED:
            fix += f' This one has failed: its Error is in queue "{sender.queue.name}".'
        self._adviser.say(cause, fix, span)

    def _dropped(self, event: Dropped) -> None:
        endpoint, message, was_queued = event
        if message.type.signal is not Signal.ERROR:
            return
        end, span = self._log.end_of(endpoint.handle)
        was_ended = end is not None if was_queued else endpoint.state in HAS_ENDED
        if not was_ended or (end is not None and end.is_cleanup):
            return
        if not self._adviser.is_new("lost error", (endpoint.service, endpoint.far_service), span):
            return
        is_explained = endpoint.dialog.id in self._refusal_codes
        error = "the Error about the refused message" if is_explained else error_words(message)
        dialog = dialog_words(endpoint)
        cause = f'"{endpoint.service.name}" ended {dialog} too soon, and will never read {error}.'
        self._adviser.say(cause, _LET_THE_TARGET_END, span)

    def _ended(self, event: EndIssued) -> None:
        """The second side to end sends nothing, not even its Error."""
        endpoint = event.endpoint
        if event.error_code is None or endpoint.state is not State.DISCONNECTED_INBOUND:
            return
        span = self._adviser.running_span()
        if not self._adviser.is_new("unsent error", (endpoint.service, endpoint.far_service), span):
            return
        far_end = None if endpoint.far is None else self._log.end_of(endpoint.far.handle)[1]
        cause = (
            f'Error {event.error_code} reaches nobody: "{endpoint.far_service}" has already ended '
            f"{dialog_words(endpoint)}, "
            f"with {statement_words('END CONVERSATION', far_end, span)}."
        )
        self._adviser.say(cause, _LET_THE_TARGET_END, span)


def way_to_free(sender: Endpoint, obstacle: Obstacle, begin: str, engine: Engine) -> str:
    """`begin` names the BEGIN DIALOG."""
    if obstacle.missing_service is None:
        return f"{capitalized(obstacle.remedy)}."
    databases = engine.databases.all(None)
    services = [each for database in databases for each in database.broker.services.all(None)]
    sought = obstacle.missing_service.lower()
    for service in services:
        if service.settings.committed.queue.name.lower() == sought != service.name.lower():
            return f'That is a queue. In {begin}, name its service, "{service.name}".'
    if suggestion := did_you_mean(obstacle.missing_service, (each.name for each in services)):
        return f"{suggestion} The name is in {begin}."
    create = f"{obstacle.remedy} ON QUEUE ... ({bracketed(sender.contract.name)})"
    return f"{create}, or correct the name in {begin}."
