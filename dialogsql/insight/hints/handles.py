"""A conversation handle that is NULL, that no open dialog has, or that is of the wrong side."""

from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.endpoints import HAS_ENDED, Endpoint
from dialogsql.engine.broker.events import DialogBegun, NothingReceived
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import SqlError
from dialogsql.engine.guids import Guid
from dialogsql.engine.instance import Disconnected
from dialogsql.engine.scheduler import Waiting
from dialogsql.engine.schema_objects import bracketed
from dialogsql.grammar import nodes
from dialogsql.insight.hints.adviser import REMEMBERED, Adviser, remember
from dialogsql.insight.hints.dialog_log import DialogLog
from dialogsql.insight.hints.phrases import capitalized, dialog_words, error_words, statement_words
from dialogsql.interpreter.connection import Call, Connection
from dialogsql.interpreter.runtime.events import Reported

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
        # For each PID, its latest RECEIVEs that found nothing, and the calls that they ran in.
        self._empty: dict[int, dict[Reading, Call]] = {}
        subscribe = adviser.engine.events.subscribe
        subscribe(NothingReceived, self._nothing_received)
        subscribe(Waiting, self._waiting)
        subscribe(Disconnected, self._disconnected)
        subscribe(Reported, self._reported)
        subscribe(DialogBegun, self._begun)

    def _begun(self, event: DialogBegun) -> None:
        """An unknown group id makes a new group, so a handle in its place is no error."""
        endpoint = event.endpoint
        meant = endpoint.service.database.broker.endpoints.get(endpoint.group.id)
        if meant is None:
            return
        span = self._adviser.running_span()
        if self._adviser.is_new("handle for a group", span, span):
            cause = (
                f"RELATED_CONVERSATION_GROUP was given the handle of {dialog_words(meant)}, "
                "and not the id of its group. So the new dialog is in another group."
            )
            self._adviser.say(cause, "Give the handle to RELATED_CONVERSATION.", span)

    def _nothing_received(self, event: NothingReceived) -> None:
        if running := self._running_reading():
            reading, call = running
            readings = self._empty.setdefault(event.client.pid, {})
            remember(readings, reading, call, _EMPTY_RECEIVES_KEPT)
            self._check_side(reading, call, event.queue)

    def _waiting(self, event: Waiting) -> None:
        if isinstance(event.wait.subject, Queue) and (running := self._running_reading()):
            self._check_side(*running, event.wait.subject)

    def _running_reading(self) -> tuple[Reading, Call] | None:
        session = self._adviser.server.running_connection()
        if session is None:
            return None
        node = session.statement
        node = node.statement if isinstance(node, nodes.WaitFor) else node
        return (node, session.calls()[-1]) if isinstance(node, Reading) else None

    def _check_side(self, reading: Reading, call: Call, queue: Queue) -> None:
        """The sender's handle never matches at the receiver's queue."""
        if isinstance(reading, nodes.Receive) and isinstance(reading.group, nodes.Variable):
            self._check_group(reading, reading.group, call, queue)
        variable = reading.handle if isinstance(reading, nodes.Receive) else None
        if not isinstance(variable, nodes.Variable):
            return
        endpoint = queue.database.broker.endpoints.get(str(call.values.get(variable.key)))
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

    def _check_group(
        self, reading: nodes.Receive, variable: nodes.Variable, call: Call, queue: Queue
    ) -> None:
        """Nor does its conversation group."""
        wanted = str(call.values.get(variable.key)).upper()
        homes = (each.broker.groups for each in self._engine.databases.all(None))
        group = next((groups[wanted] for groups in homes if wanted in groups), None)
        for near in () if group is None else group.endpoints[-_EMPTY_RECEIVES_KEPT:]:
            far = near.far
            if far is None or far.queue is not queue or near.queue is queue:
                continue
            if self._adviser.is_new("wrong group", reading.span, reading.span):
                cause = (
                    f'{variable.name} is the conversation group of "{near.service.name}", '
                    f'and matches nothing in queue "{queue.name}". '
                    "A group is never sent: each side has its own."
                )
                fix = "Leave out the WHERE. To relate messages, put a key in their bodies."
                self._adviser.say(cause, fix, reading.span)

    def _disconnected(self, event: Disconnected) -> None:
        self._empty.pop(event.client.pid, None)

    def _reported(self, event: Reported) -> None:
        session, error = self._adviser.server.connections.get(event.client.pid), event.error
        if session is None:
            return
        if error.number in _NULL_HANDLE and isinstance(error.subject, nodes.Variable):
            self._explain_null(session, error, error.subject)
        elif error.number in _UNKNOWN_HANDLE and isinstance(error.subject, str):
            self._adviser.explain(error, *self._fate_of(error.subject, session, error))
        elif isinstance(error.subject, Endpoint):
            self._explain_state(error, error.subject)

    def _explain_state(self, error: SqlError, endpoint: Endpoint) -> None:
        """The dialog is over, and this side has not noticed."""
        dialog = dialog_words(endpoint)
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

    def _explain_null(self, session: Connection, error: SqlError, variable: nodes.Variable) -> None:
        for reading, call in self._empty_readings(session, error):
            if isinstance(reading, nodes.GetConversationGroup):
                noun, fix = "GET CONVERSATION GROUP", f"Test whether {variable.name} IS NULL."
            else:
                noun, fix = "RECEIVE", _TEST_ROWCOUNT
            found_nothing = f"{statement_words(noun, reading.span, error.place)} found nothing"
            is_unset = any(each.key == variable.key for each in _assigned_by(reading))
            if is_unset and call.values.get(variable.key) is None:
                cause = f"{variable.name} is NULL because {found_nothing}."
            elif isinstance(reading, nodes.Receive) and reading.into is not None:
                cause = f"{variable.name} is NULL, and {found_nothing} for {reading.into.name}."
            else:
                continue
            self._adviser.explain(error, cause, fix)
            return

    def _fate_of(self, handle: Guid, session: Connection, error: SqlError) -> tuple[str, str]:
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
                f"This side of {dialog_words(end.endpoint)} was ended by "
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

    def _staleness(self, handle: Guid, session: Connection, error: SqlError) -> str | None:
        for reading, call in self._empty_readings(session, error):
            for variable in _assigned_by(reading):
                if call.values.get(variable.key) == handle:
                    words = capitalized(statement_words("RECEIVE", reading.span, error.place))
                    return f"{words} found nothing, so {variable.name} kept its old value."
        return None

    def _empty_readings(self, session: Connection, error: SqlError) -> list[tuple[Reading, Call]]:
        """Those of the failing batch or routine, the latest first."""
        return [
            (reading, call)
            for reading, call in reversed(self._empty.get(session.client.pid, {}).items())
            if (
                call.routine.name == error.procedure if call.routine else call is session.calls()[0]
            )
        ]


def _assigned_by(reading: Reading) -> list[nodes.Variable]:
    if isinstance(reading, nodes.GetConversationGroup):
        return [reading.variable]
    return [item.variable for item in reading.items if isinstance(item, nodes.Assignment)]
