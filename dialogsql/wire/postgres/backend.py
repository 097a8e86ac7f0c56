"""Logs a PostgreSQL client in, and then answers its messages, in order, as its session's task.

A message gets at most one error. After an error in the extended protocol, all is skipped up to the
next Sync, so the rest of a pipeline never runs.
"""

import secrets
from functools import partial

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError, SqlWarning, unsupported
from dialogsql.interpreter.connection import DIALECT_NAMES
from dialogsql.interpreter.connection import Login as LoginFacts
from dialogsql.interpreter.runtime.output import unexpected
from dialogsql.wire.postgres import replies, requests
from dialogsql.wire.postgres.executor import Executor
from dialogsql.wire.postgres.extended import ExtendedQueries
from dialogsql.wire.postgres.login import Cancel, Login, Password, Startup
from dialogsql.wire.postgres.requests import Inbox, Request
from dialogsql.wire.postgres.simple import run_query
from dialogsql.wire.transport.client import ClientSocket
from dialogsql.wire.transport.limits import MAX_MESSAGE_BYTES
from dialogsql.wire.transport.listener import Listener

_MESSAGES_PER_TURN = 200  # so that a long pipeline starves nobody
_NOTIFICATION_FRAME = 11  # bytes around the channel and the payload
_ANNOUNCED = (
    "client_encoding",
    "DateStyle",
    "default_transaction_read_only",
    "in_hot_standby",
    "integer_datetimes",
    "IntervalStyle",
    "server_encoding",
    "server_version",
    "standard_conforming_strings",
    "TimeZone",
)
_END_WITH_READY = (requests.QUERY, requests.SYNC, requests.FUNCTION_CALL)


class Backend(ClientSocket):
    def __init__(self, listener: Listener, password: Password | None) -> None:
        super().__init__(listener)
        self._inbox = Inbox()
        self._login = Login(self._inbox, lambda reply: self.outbox.send(reply), password)
        self._secret = secrets.token_bytes(4)
        self._skips_to_sync = False
        self._is_closed = False
        self._announced_name: str | None = None

    def receive(self, data: bytes) -> None:
        self._inbox.feed(data)
        if self.session is None:
            self._log_in()

    def waiting_bytes(self) -> int:
        return len(self._inbox) if self._inbox.has_news else 0

    def answer_requests(self) -> None:
        try:
            for _ in range(_MESSAGES_PER_TURN):
                if not self._executor.session.is_open or self.outbox.is_behind:
                    break
                if (request := self._inbox.take()) is None:
                    break
                self._answer(request)
        except Exception as cause:
            self.end_session(cause if isinstance(cause, SqlError) else unexpected(cause))
        self.outbox.flush()

    def send_unasked(self) -> None:
        """Outside a transaction notifications go even in mid-statement, so none pins the queue."""
        if heard := self._executor.session.take_notifications():
            size = sum(
                _NOTIFICATION_FRAME + len(each.channel) + len(each.payload) for each in heard
            )
            self.outbox.send_lazily(map(replies.notification, heard), size)

    def hear_hint(self, cause: str, fix: str) -> None:
        """Only the server shows it."""

    def end_session(self, reason: SqlError | None) -> None:
        """The client is told only the first reason."""
        self._executor.session.close()
        if reason is not None and not self._is_closed:
            self.outbox.send(replies.error(reason, self._executor.query, "FATAL"))
        self._is_closed = True

    def _log_in(self) -> None:
        try:
            while self.session is None and (request := self._inbox.take()):
                outcome = self._login.hear(request)
                if isinstance(outcome, Cancel):
                    self._pass_on(outcome)
                    return
                if outcome is not None:
                    self._open_session(outcome)
        except Exception as cause:
            error = cause if isinstance(cause, SqlError) else unexpected(cause)
            self.outbox.send(replies.error(error, level="FATAL"))
            self.close()
        self.outbox.flush()

    def _pass_on(self, cancel: Cancel) -> None:
        for other in self.listener.clients:
            if not isinstance(other, Backend) or other.session is None:
                continue
            is_named = other.session.client.pid == cancel.pid
            if is_named and secrets.compare_digest(cancel.secret, other._secret):
                other.session.cancel()
        self.listener.wake()
        self.close()

    def _open_session(self, startup: Startup) -> None:
        user, database, settings = startup
        dialect = settings.pop("dialogsql.dialect", None) or settings.pop("dialect", None)
        if dialect not in (None, *DIALECT_NAMES):
            message = f'there is no dialect "{dialect}"'
            hint = f"The dialects are {', '.join(DIALECT_NAMES)}."
            raise SqlError(UNNUMBERED, message, sqlstate="22023", hint=hint)
        self.outbox.send(replies.authentication(replies.ACCEPTED))
        # These two are what clients ask for when they are told no database.
        databases = self.listener.server.engine.databases
        if database in (user, "postgres") and databases.get(None, database) is None:
            database = self.listener.default_database
        self._executor = Executor(partial(self.listener.connect, user, database), self.outbox)
        self._extended = ExtendedQueries(self._executor)
        self._inbox.limit = MAX_MESSAGE_BYTES
        self.admit(session := self._executor.session)
        session.note_login(LoginFacts(session.database.name, user=user))
        if dialect is not None:
            session.set_dialect(dialect)
        if "client_encoding" in settings:  # asyncpg quotes it
            settings["client_encoding"] = settings["client_encoding"].strip("'")
        # A setting that cannot be honoured draws only a warning: drivers send some unasked.
        for error in session.apply_login_settings(settings):
            warning = SqlWarning(error.message, error.sqlstate, hint=error.hint)
            self.outbox.send(replies.notice(warning))
        for name in _ANNOUNCED:
            self.outbox.send(replies.parameter_status(name, session.setting(name)))
        self.outbox.send(replies.backend_key(session.client.pid, self._secret))
        self._send_ready()

    def _answer(self, request: Request) -> None:
        """An error that gets out of here ends the connection."""
        if request.kind == requests.TERMINATE:
            self.end_session(None)
            return
        copy = self._executor.copy_in
        if request.kind == requests.SYNC:
            self._skips_to_sync = False
        if self._skips_to_sync or (copy is None and request.kind in requests.COPY_KINDS):
            return
        ends_with_ready = copy.ends_query if copy else request.kind in _END_WITH_READY
        try:
            self._obey(request)
        except Exception as cause:
            error = cause if isinstance(cause, SqlError) else unexpected(cause)
            if error.aborts is Aborts.CONNECTION:
                raise error from None
            if not self._executor.session.is_open:
                return
            self._executor.session.fail_request()
            self.outbox.send(replies.error(error, self._executor.query))
            self._executor.copy_in = None
            self._skips_to_sync = not ends_with_ready
        if ends_with_ready and self._executor.copy_in is None:
            self._send_ready()

    def _obey(self, request: Request) -> None:
        kind, body, refusal = request
        if refusal is not None:
            raise refusal
        if self._executor.copy_in is not None:
            self._executor.continue_copy(request)
            return
        extended = self._extended
        if kind != requests.EXECUTE:
            extended.answer_describe()
        match kind:
            case requests.BIND:
                extended.bind(requests.read_bind(body))
            case requests.DESCRIBE:
                extended.describe(requests.read_target(body))
            case requests.EXECUTE:
                extended.execute(requests.read_execute(body))
            case requests.SYNC:
                self._executor.session.sync()
            case requests.QUERY:
                extended.drop_unnamed()
                run_query(requests.read_query(body), self._executor)
            case requests.PARSE:
                extended.parse(requests.read_parse(body))
            case requests.CLOSE:
                extended.close(requests.read_target(body))
            case requests.FLUSH:
                self.outbox.flush()
            case requests.FUNCTION_CALL:
                raise unsupported("calling a function by its OID")
            case _:
                raise requests.violation("nobody asked for a password", Aborts.CONNECTION)

    def _send_ready(self) -> None:
        session = self._executor.session
        if not session.transaction_depth:
            self._executor.portals.clear()
        name = session.setting("application_name")
        if name != self._announced_name:
            self.outbox.send(replies.parameter_status("application_name", name))
            self._announced_name = name
        self.send_unasked()
        status = b"E" if session.is_failed else b"T" if session.transaction_depth else b"I"
        self.outbox.send(replies.ready_for_query(status))
