"""A conversation handle that is NULL, that no open dialog has, or that is of the wrong side."""

from dialogsql.engine.broker.endpoints import HAS_ENDED, Endpoint
from dialogsql.engine.broker.events import NothingReceived
from dialogsql.engine.broker.objects import Signal
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import SqlError
from dialogsql.engine.events import Disconnected, Waiting
from dialogsql.engine.guids import Guid
from dialogsql.engine.schema_objects import bracketed
from dialogsql.grammar import nodes
from dialogsql.interpreter.events import Reported
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.session import Session
from dialogsql.repl.hints.adviser import REMEMBERED, Adviser, remember
from dialogsql.repl.hints.dialog_log import DialogLog
from dialogsql.repl.hints.phrases import capitalized, dialog_words, error_words, statement_words

_NULL_HANDLE = (8418, 8420)  # or group
_UNKNOWN_HANDLE = (8426, 8435)
_EMPTY_RECEIVES_KEPT = 8
_TEST_ROWCOUNT = "Test @@ROWCOUNT straight after the RECEIVE."
_BEGIN_ANOTHER = "A handle is never used again: BEGIN DIALOG for a new one."

Reading = nodes.Receive | nodes.GetConversationGroup


class HandleHints:
    def __init__(self, adviser: Adviser, log: DialogLog) -> None:
        self._adviser = adviser
        self._engine = adviser.engine
        self._log = log
        # For each PID, its latest RECEIVEs that found nothing, and the frames that they ran in.
        self._empty: dict[int, dict[Reading, Frame]] = {}
        subscribe = adviser.engine.events.subscribe
        subscribe(NothingReceived, self._nothing_received)
        subscribe(Waiting, self._waiting)
        subscribe(Disconnected, self._disconnected)
        subscribe(Reported, self._reported)

    def _nothing_received(self, event: NothingReceived) -> None:
        if running := self._running_reading():
            reading, frame = running
            readings = self._empty.setdefault(event.client.pid, {})
            remember(readings, reading, frame, _EMPTY_RECEIVES_KEPT)
            self._check_side(reading, frame, event.queue)

    def _waiting(self, event: Waiting) -> None:
        if isinstance(event.wait.subject, Queue) and (running := self._running_reading()):
            self._check_side(*running, event.wait.subject)

    def _running_reading(self) -> tuple[Reading, Frame] | None:
        session = self._adviser.running_session()
        if session is None:
            return None
        node = session.statement
        node = node.statement if isinstance(node, nodes.WaitFor) else node
        frame = session.calls[-1] if session.calls else session.frame
        return (node, frame) if isinstance(node, Reading) else None

    def _check_side(self, reading: Reading, frame: Frame, queue: Queue) -> None:
        """The sender's handle never matches at the receiver's queue."""
        variable = reading.handle if isinstance(reading, nodes.Receive) else None
        if not isinstance(variable, nodes.Variable):
            return
        endpoint = queue.database.broker.endpoints.get(str(frame.values.get(variable.key)))
        if endpoint is None or endpoint.queue is queue:
            return
        if self._adviser.is_new("wrong side", reading.span, reading.span):
            cause = (
                f'{variable.name} is the handle of "{endpoint.service.name}", whose messages come '
                f'to queue "{endpoint.queue.name}" and never to "{queue.name}". '
                "Each side of a dialog has its own handle."
            )
            fix = f"Leave out the WHERE, or RECEIVE from {endpoint.queue.quoted}."
            self._adviser.say(cause, fix, reading.span)

    def _disconnected(self, event: Disconnected) -> None:
        self._empty.pop(event.client.pid, None)

    def _reported(self, event: Reported) -> None:
        session, error = event
        if error.number in _NULL_HANDLE and isinstance(error.subject, nodes.Variable):
            self._explain_null(session, error, error.subject)
        elif error.number in _UNKNOWN_HANDLE and isinstance(error.subject, str):
            self._adviser.explain(error, *self._fate_of(error.subject, session, error))
        elif isinstance(error.subject, Endpoint):
            self._explain_state(error, error.subject)

    def _explain_state(self, error: SqlError, endpoint: Endpoint) -> None:
        """The dialog is over, and this side has not noticed."""
        dialog = dialog_words(endpoint, self._engine)
        failure = next((each for each in endpoint.inbox if each.type.signal is Signal.ERROR), None)
        span = None if endpoint.far is None else self._log.end_of(endpoint.far.handle)[1]
        if failure is not None:
            cause = f"{capitalized(dialog)} failed with {error_words(failure)}."
        elif span is not None:
            end = statement_words("END CONVERSATION", span, error.place)
            cause = f'"{endpoint.far_service}" ended {dialog} with {end}.'
        else:
            return
        self._adviser.explain(error, cause, error.hint or _BEGIN_ANOTHER)

    def _explain_null(self, session: Session, error: SqlError, variable: nodes.Variable) -> None:
        for reading, frame in self._empty_readings(session, error):
            if isinstance(reading, nodes.GetConversationGroup):
                noun, fix = "GET CONVERSATION GROUP", f"Test whether {variable.name} IS NULL."
            else:
                noun, fix = "RECEIVE", _TEST_ROWCOUNT
            found_nothing = f"{statement_words(noun, reading.span, error.place)} found nothing"
            is_unset = any(each.key == variable.key for each in _assigned_by(reading))
            if is_unset and frame.values.get(variable.key) is None:
                cause = f"{variable.name} is NULL because {found_nothing}."
            elif isinstance(reading, nodes.Receive) and reading.into is not None:
                cause = f"{variable.name} is NULL, and {found_nothing} for {reading.into.name}."
            else:
                continue
            self._adviser.explain(error, cause, fix)
            return

    def _fate_of(self, handle: Guid, session: Session, error: SqlError) -> tuple[str, str]:
        for database in self._engine.databases.all(None):
            endpoint = database.broker.endpoints.get(handle)
            is_open = endpoint is not None and endpoint.state not in HAS_ENDED
            if is_open and database is not session.database:
                cause = f'The handle belongs to database "{database.name}".'
                return cause, f"USE {bracketed(database.name)} first."
            if handle in database.broker.groups:
                return "That is the id of a conversation group.", "Use conversation_handle."
            if any(each.dialog.id == handle for each in database.broker.endpoints.values()):
                return (
                    "That is a conversation_id, which both sides share.",
                    "Use conversation_handle.",
                )
        end, span = self._log.end_of(handle)
        if end is not None:
            who = "" if end.client is session.client else f', in session "{end.client.name}"'
            cause = (
                f"This side of {dialog_words(end.endpoint, self._engine)} was ended by "
                f"{statement_words('END CONVERSATION', span, error.place)}{who}."
            )
            if stale := self._staleness(handle, session, error):
                return f"{cause} {stale}", _TEST_ROWCOUNT
            return cause, _BEGIN_ANOTHER
        begin, span = self._log.begin_of(handle)
        if begin is not None:
            words = statement_words("BEGIN DIALOG", span, error.place)
            if not begin.endpoint.is_committed:
                return (
                    f"{capitalized(words)} was rolled back, and its dialog with it.",
                    _BEGIN_ANOTHER,
                )
            return f"The dialog of {words} was removed, and never ended.", _BEGIN_ANOTHER
        lately = "" if self._log.is_complete else f" among the latest {REMEMBERED:,}"
        cause = f"No dialog{lately} was begun or ended with this handle."
        return cause, "Take a handle from BEGIN DIALOG, or from RECEIVE's conversation_handle."

    def _staleness(self, handle: Guid, session: Session, error: SqlError) -> str | None:
        for reading, frame in self._empty_readings(session, error):
            for variable in _assigned_by(reading):
                if frame.values.get(variable.key) == handle:
                    words = capitalized(statement_words("RECEIVE", reading.span, error.place))
                    return f"{words} found nothing, so {variable.name} kept its old value."
        return None

    def _empty_readings(self, session: Session, error: SqlError) -> list[tuple[Reading, Frame]]:
        """Those of the failing batch or routine, the latest first."""
        return [
            (reading, frame)
            for reading, frame in reversed(self._empty.get(session.client.pid, {}).items())
            if (frame.routine.name == error.procedure if frame.routine else frame is session.frame)
        ]


def _assigned_by(reading: Reading) -> list[nodes.Variable]:
    if isinstance(reading, nodes.GetConversationGroup):
        return [reading.variable]
    return [item.variable for item in reading.items if isinstance(item, nodes.Assignment)]
