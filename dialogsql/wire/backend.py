"""Answers a session's messages, in order, as a task of that session.

A message gets at most one error. After an error in the extended protocol, all is skipped up to the
next Sync, so the rest of a pipeline never runs.
"""

from dialogsql.engine.errors import Aborts, SqlError, SqlWarning, unsupported
from dialogsql.interpreter.postgres_settings import (
    FIXED_SETTINGS,
    change_setting,
    read_setting,
)
from dialogsql.interpreter.recovery import unexpected
from dialogsql.interpreter.session import Session
from dialogsql.wire import replies, requests
from dialogsql.wire.extended import ExtendedQueries
from dialogsql.wire.outbox import Outbox
from dialogsql.wire.requests import Inbox, Request
from dialogsql.wire.running import Runner
from dialogsql.wire.simple import run_query

_MESSAGES_PER_TURN = 200  # so that a long pipeline starves nobody
_ANNOUNCED = (
    "client_encoding",
    "DateStyle",
    "integer_datetimes",
    "IntervalStyle",
    "server_encoding",
    "server_version",
    "standard_conforming_strings",
    "TimeZone",
)
_END_WITH_READY = (requests.QUERY, requests.SYNC, requests.FUNCTION_CALL)


class Backend:
    def __init__(self, session: Session, inbox: Inbox, outbox: Outbox) -> None:
        self.session = session
        self._inbox = inbox
        self._outbox = outbox
        self._runner = Runner(session, outbox)
        self._extended = ExtendedQueries(self._runner)
        self._skips_to_sync = False
        self._is_closed = False
        self._announced_name: str | None = None

    def greet(self, settings: dict[str, str], secret: bytes) -> None:
        """A setting that cannot be honoured draws a warning: drivers send some unasked."""
        for name, value in settings.items():
            if name == "client_encoding":
                value = value.strip("'")  # asyncpg quotes it
            try:
                change_setting(self.session, name, value)
            except SqlError as error:
                warning = SqlWarning(error.message, error.sqlstate, hint=error.hint)
                self._outbox.send(replies.notice(warning))
        self.session.login_settings = dict(self.session.settings)
        for name in _ANNOUNCED:
            self._outbox.send(replies.parameter_status(name, FIXED_SETTINGS[name]))
        self._outbox.send(replies.backend_key(self.session.client.pid, secret))
        self._send_ready()

    def start_work(self) -> bool:
        """Start a task if there is something to answer, and say whether one was started."""
        session = self.session
        if session.is_busy or self._outbox.is_behind or not session.is_open:
            return False
        if not self._inbox.has_news:
            return False
        session.task = session.engine.scheduler.spawn(session.client, self._work)
        return True

    def pass_on_notifications(self) -> None:
        """Outside a transaction they go even in mid-statement, so a long one pins no queue."""
        for notification in self.session.take_notifications():
            self._outbox.send(replies.notification(notification))

    def close(self, reason: SqlError | None) -> None:
        """The client is told only the first reason."""
        self.session.server.disconnect(self.session)
        if reason is not None and not self._is_closed:
            self._outbox.send(replies.error(reason, self._runner.query, "FATAL"))
        self._is_closed = True

    def _work(self) -> None:
        try:
            for _ in range(_MESSAGES_PER_TURN):
                if not self.session.is_open or self._outbox.is_behind:
                    break
                if (request := self._inbox.take()) is None:
                    break
                self._answer(request)
        except Exception as cause:
            self.close(cause if isinstance(cause, SqlError) else unexpected(cause))
        self._outbox.flush()

    def _answer(self, request: Request) -> None:
        """An error that gets out of here ends the connection."""
        if request.kind == requests.TERMINATE:
            self.close(None)
            return
        if request.kind == requests.SYNC:
            self._skips_to_sync = False
        if self._skips_to_sync or request.kind in requests.COPY_KINDS:
            return
        try:
            self._obey(request)
        except Exception as cause:
            error = cause if isinstance(cause, SqlError) else unexpected(cause)
            if error.aborts is Aborts.CONNECTION:
                raise error from None
            if not self.session.is_open:
                return
            self._runner.settle_failure()
            self._outbox.send(replies.error(error, self._runner.query))
            self._skips_to_sync = request.kind not in _END_WITH_READY
        if request.kind in _END_WITH_READY:
            self._send_ready()

    def _obey(self, request: Request) -> None:
        kind, body, refusal = request
        if refusal is not None:
            raise refusal
        extended = self._extended
        if kind != requests.EXECUTE:
            extended.answer_describe()
        match kind:
            case requests.QUERY:
                extended.drop_unnamed()
                run_query(requests.read_query(body), self._runner)
            case requests.PARSE:
                extended.parse(requests.read_parse(body))
            case requests.BIND:
                extended.bind(requests.read_bind(body))
            case requests.DESCRIBE:
                extended.describe(requests.read_target(body))
            case requests.EXECUTE:
                extended.execute(requests.read_execute(body))
            case requests.CLOSE:
                extended.close(requests.read_target(body))
            case requests.SYNC:
                self._runner.end_pipeline()
            case requests.FLUSH:
                self._outbox.flush()
            case requests.FUNCTION_CALL:
                raise unsupported("calling a function by its OID")
            case _:
                raise requests.violation("nobody asked for a password", Aborts.CONNECTION)

    def _send_ready(self) -> None:
        control = self.session.control
        if not control.depth:
            self._runner.portals.clear()
        name = read_setting(self.session, "application_name")
        if name != self._announced_name:
            self._outbox.send(replies.parameter_status("application_name", name))
            self._announced_name = name
        self.pass_on_notifications()
        status = b"E" if control.is_failed else b"T" if control.depth else b"I"
        self._outbox.send(replies.ready_for_query(status))
