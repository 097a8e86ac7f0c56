"""Carries out one request in the session. An error that gets out of here ends the connection."""

import re
from functools import partial

from dialogsql.engine.errors import Aborts, SqlError, limit_exceeded, unsupported
from dialogsql.engine.schema_objects import bracketed
from dialogsql.grammar.source import Source
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.remote_calls import Argument, RemoteCalls
from dialogsql.wire.tds import packets, requests, tokens
from dialogsql.wire.tds.fields import Fields, malformed
from dialogsql.wire.tds.packets import Message
from dialogsql.wire.tds.reply import Reply
from dialogsql.wire.transport.limits import MAX_MESSAGE_BYTES, check_size

# The second is how SqlBulkCopy asks about its table, before it would send the first.
_STARTS_BULK_LOAD = re.compile(r"\s*insert\s+bulk\s|select @@trancount; SET FMTONLY ON ", re.I)
_BULK_LOAD_HINT = "Pass the rows as a table-valued parameter, or INSERT them."
# Which of their arguments are SQL.
_TEXT_ARGUMENTS = {
    "sp_executesql": slice(0, 2),
    "sp_describe_undeclared_parameters": slice(0, 2),
    "sp_prepare": slice(1, 3),
    "sp_prepexec": slice(1, 3),
}


class Executor:
    def __init__(self, session: Connection, remote: RemoteCalls, reply: Reply) -> None:
        self._remote = remote
        self._session = session
        self._reply = reply

    def answer(self, message: Message) -> None:
        try:
            self._obey(message)
        except SqlError as error:
            if error.aborts is Aborts.CONNECTION:
                raise
            self._reply.fail(error)

    def _obey(self, message: Message) -> None:
        kind, flags, body = message
        if flags & (packets.RESET | packets.RESET_BUT_TRANSACTION):
            self._session.reset(keeps_transaction=not flags & packets.RESET)
            self._reply.write(tokens.was_reset())
        if flags & packets.IGNORE or self._reply.is_abandoned:
            return
        if body is None:
            raise limit_exceeded("the size of one message", f"{MAX_MESSAGE_BYTES // 2**20} MiB")
        if kind == packets.BULK_LOAD:
            raise unsupported("bulk load", _BULK_LOAD_HINT)
        if kind not in (packets.BATCH, packets.RPC, packets.TRANSACTION):
            raise malformed("the client has logged in already")
        fields = Fields(body)
        subscription = requests.read_headers(fields)
        if kind == packets.TRANSACTION:
            self._run(" ".join(map(_as_sql, requests.read_transaction_steps(fields))))
            return
        with self._remote.subscribing(subscription):
            if kind == packets.BATCH:
                self._run(requests.read_batch(fields))
            else:
                self._call_each(fields)

    def _run(self, text: str) -> None:
        check_size(text)
        if _STARTS_BULK_LOAD.match(text):
            raise unsupported("bulk load", _BULK_LOAD_HINT)
        self._session.end_batch(keeps_identity=True)
        try:
            statements = self._session.prepare(Source(text)).statements
        except SqlError:
            self._session.run(Source(text))  # which reports it as any syntax error
        else:
            self._session.run(statements)

    def _call_each(self, fields: Fields) -> None:
        scheduler = self._session.engine.scheduler
        for call in requests.read_calls(fields, partial(scheduler.scan_step, 5)):
            if self._reply.was_interrupted or not self._session.is_open:
                return
            scalars = [each if isinstance(each, Argument) else None for each in call.arguments]
            self._reply.begin_call([n for n, each in enumerate(scalars) if each and each.is_output])
            try:
                for text in scalars[_TEXT_ARGUMENTS.get(call.procedure.lower(), slice(0))]:
                    if text and isinstance(text.value, str):
                        check_size(text.value)
                self._remote.call_procedure(call.procedure, call.arguments)
            except SqlError as error:
                self._reply.fail(error)
            finally:
                self._reply.end_call()


def _as_sql(step: requests.TransactionStep) -> str:
    statement = f"{step.verb} TRANSACTION {step.name and bracketed(step.name)};"
    if step.isolation is not None:
        return f"SET TRANSACTION ISOLATION LEVEL {step.isolation}; {statement}"
    if step.verb == "ROLLBACK" and not step.name:  # an error may have done it already
        return f"IF @@TRANCOUNT > 0 {statement}"
    return statement
