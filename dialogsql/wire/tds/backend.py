"""Logs a SQL Server client in, and then answers its messages, each in a task of its session.

ATTENTION cancels the request that is running. That request's reply is ended as usual, and the
acknowledgement follows as a message of its own. With nothing running, it is only acknowledged.
"""

from collections import deque

from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.connection import Login as LoginFacts
from dialogsql.interpreter.remote_calls import RemoteCalls
from dialogsql.interpreter.runtime.output import unexpected
from dialogsql.wire.tds import packets, tokens
from dialogsql.wire.tds.executor import Executor
from dialogsql.wire.tds.handshake import TDS_7_4, Login7
from dialogsql.wire.tds.login import Channel, Login, Security
from dialogsql.wire.tds.packets import Message, Packer
from dialogsql.wire.tds.reply import Reply
from dialogsql.wire.transport.client import ClientSocket
from dialogsql.wire.transport.limits import MAX_MESSAGE_BYTES
from dialogsql.wire.transport.listener import Listener

_FATAL_LEVEL = 20  # from which clients know that the connection is over
_MESSAGE_OVERHEAD = 100  # so that empty messages also count toward what is read ahead
_NO_MARS = "WARNING: MARS is not supported, so this connection runs one request at a time."


class Backend(ClientSocket):
    def __init__(self, listener: Listener, security: Security) -> None:
        super().__init__(listener)
        self._channel = Channel(lambda data: self.outbox.send(data))
        self._login = Login(self._channel, security)
        self._waiting: deque[Message] = deque()
        self._waiting_bytes = 0
        self._attentions = 0  # among those that are waiting
        self._is_closed = False

    def receive(self, data: bytes) -> None:
        if self._is_closed:
            return
        try:
            self._channel.feed(data)
            while (message := self._channel.inbox.take()) is not None:
                if self.session is not None:
                    self._queue(message)
                elif login := self._login.hear(message):
                    self._open_session(login)
        except Exception as cause:
            self._refuse(cause if isinstance(cause, SqlError) else unexpected(cause))
        self.outbox.flush()

    def eof_received(self) -> bool:
        """Some clients give up a wait by hanging up, so not one more statement may run."""
        self.close()
        return False

    def waiting_bytes(self) -> int:
        return 0 if self._is_closed else self._waiting_bytes

    def answer_requests(self) -> None:
        message = self._waiting.popleft()
        self._waiting_bytes -= _size_of(message)
        reply = self._reply
        if message.kind == packets.ATTENTION:
            self._attentions -= 1
            reply.is_abandoned = self._attentions > 0
            self._channel.send(reply.packer.end(tokens.done(status=tokens.ATTENTION)))
        else:
            reply.begin()
            try:
                self._executor.answer(message)
            except Exception as cause:
                self._refuse(cause if isinstance(cause, SqlError) else unexpected(cause))
            if reply.is_open:
                self._end_reply()
        self.outbox.flush()

    def send_unasked(self) -> None:
        """TDS has no way to."""

    def hear_hint(self, cause: str, fix: str) -> None:
        if self._reply.is_open:
            self._reply.write(tokens.info(f"HINT: {cause}\nFIX: {fix}"))

    def end_session(self, reason: SqlError | None) -> None:
        """Only a client that waits for a reply can be told the reason."""
        assert self.session is not None
        was_closed, self._is_closed = self._is_closed, True
        if reason is not None and not was_closed and self._reply.is_open:
            reason.severity = max(reason.severity, _FATAL_LEVEL)
            self._reply.fail(reason)
            self._reply.end()
        self._reply.is_open = False
        self.session.close()

    def _end_reply(self) -> None:
        """A session that was closed from outside says nothing as it stops, which is no success."""
        if not self._reply.session.is_open and not self._reply.has_fatal_error:
            message = "this session was killed or closed"
            self._reply.fail(SqlError(596, message, sqlstate="57P01", severity=21))
        self._reply.end()

    def _queue(self, message: Message) -> None:
        self._waiting.append(message)
        self._waiting_bytes += _size_of(message)
        if message.kind == packets.ATTENTION:
            assert self.session is not None
            self._attentions += 1
            self._reply.is_abandoned = True
            self.session.cancel()
            self.listener.wake()

    def _refuse(self, error: SqlError) -> None:
        self.log_drop(error.message)
        if self.session is None:
            self._is_closed = True
            answer = tokens.error(error) + tokens.done(status=tokens.FAILED)
            self._channel.send(Packer().end(answer))
        else:
            self._reply.begin()
            self.end_session(error)
        self.close()

    def _open_session(self, login: Login7) -> None:
        database = login.database or self.listener.default_database
        self._reply = reply = Reply(self.outbox, self._channel.send)
        session = self.listener.connect(
            login.user, database, reply.hear, "tsql", reports_details=True
        )
        session.note_login(LoginFacts(session.database.name, login.program, login.host))
        reply.session = session
        reply.packer = Packer(size=login.packet_size, session=session.client.pid)
        self._executor = Executor(session, RemoteCalls(self.listener.server, session), reply)
        self._channel.inbox.limit = MAX_MESSAGE_BYTES
        self.admit(session)
        version = min(login.version, TDS_7_4)
        reply.write(tokens.login_accepted(version, session.database.name, login.packet_size))
        if self._login.prelogin is not None and self._login.prelogin.wants_mars:
            reply.write(tokens.info(_NO_MARS))
        reply.end()


def _size_of(message: Message) -> int:
    return _MESSAGE_OVERHEAD + len(message.body or b"")
