"""Explains the errors about a conversation handle that is NULL, or that no open dialog has."""

from dialogsql.engine.broker.endpoints import HAS_ENDED
from dialogsql.engine.broker.events import NothingReceived
from dialogsql.engine.errors import SqlError
from dialogsql.engine.events import Disconnected
from dialogsql.engine.guids import Guid
from dialogsql.engine.schema_objects import bracketed
from dialogsql.grammar import nodes
from dialogsql.interpreter.events import Reported
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.session import Session
from dialogsql.repl.hints.adviser import REMEMBERED, Adviser, remember
from dialogsql.repl.hints.dialog_log import DialogLog
from dialogsql.repl.hints.phrases import capitalized, dialog_words, statement_words

_NULL_HANDLE = (8418, 8420)  # or group
_UNKNOWN_HANDLE = (8426, 8435)
_EMPTY_RECEIVES_KEPT = 8
_TEST_ROWCOUNT = "Test @@ROWCOUNT straight after the RECEIVE."
_BEGIN_ANOTHER = "A handle is never used again: BEGIN DIALOG for a new one."


class HandleHints:
    def __init__(self, adviser: Adviser, log: DialogLog) -> None:
        self._adviser = adviser
        self._engine = adviser.engine
        self._log = log
        # For each PID, its latest RECEIVEs that found nothing, and the frames that they ran in.
        self._empty: dict[int, dict[nodes.Receive, Frame]] = {}
        subscribe = adviser.engine.events.subscribe
        subscribe(NothingReceived, self._nothing_received)
        subscribe(Disconnected, self._disconnected)
        subscribe(Reported, self._reported)

    def _nothing_received(self, event: NothingReceived) -> None:
        session = self._adviser.running_session()
        if session is None:
            return
        node = session.statement
        node = node.statement if isinstance(node, nodes.WaitFor) else node
        if isinstance(node, nodes.Receive):
            frame = session.calls[-1] if session.calls else session.frame
            receives = self._empty.setdefault(event.client.pid, {})
            remember(receives, node, frame, _EMPTY_RECEIVES_KEPT)

    def _disconnected(self, event: Disconnected) -> None:
        self._empty.pop(event.client.pid, None)

    def _reported(self, event: Reported) -> None:
        session, error = event
        if error.number in _NULL_HANDLE and isinstance(error.subject, nodes.Variable):
            self._explain_null(session, error, error.subject)
        elif error.number in _UNKNOWN_HANDLE and isinstance(error.subject, str):
            self._adviser.explain(error, *self._fate_of(error.subject, session, error))

    def _explain_null(self, session: Session, error: SqlError, variable: nodes.Variable) -> None:
        for receive, unset, value in self._left_unset(session, error):
            if unset.key == variable.key and value is None:
                words = statement_words("RECEIVE", receive.span, error.place)
                cause = f"{variable.name} is NULL because {words} found nothing."
                self._adviser.explain(error, cause, _TEST_ROWCOUNT)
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
        end, span = self._log.end_of(handle)
        if end is not None:
            who = "" if end.client is session.client else f', in session "{end.client.name}"'
            cause = (
                f"This side of {dialog_words(end.endpoint, self._engine)} was ended by "
                f"{statement_words('END CONVERSATION', span, error.place)}{who}."
            )
            for receive, variable, value in self._left_unset(session, error):
                if value == handle:
                    words = capitalized(statement_words("RECEIVE", receive.span, error.place))
                    stale = f"{words} found nothing, so {variable.name} kept its old value."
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

    def _left_unset(
        self, session: Session, error: SqlError
    ) -> list[tuple[nodes.Receive, nodes.Variable, object]]:
        """What empty RECEIVEs of the failing batch or routine did not set, the latest first."""
        return [
            (receive, item.variable, frame.values.get(item.variable.key))
            for receive, frame in reversed(self._empty.get(session.client.pid, {}).items())
            if (frame.routine.name == error.procedure if frame.routine else frame is session.frame)
            for item in receive.items
            if isinstance(item, nodes.Assignment)
        ]
