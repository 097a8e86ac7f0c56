"""Runs statements for a client, and passes on what the session says.

The protocol has room for one error, after which the client expects nothing more. So a text stops
at the first top-level statement that fails. If T-SQL goes on inside that statement, as in a
procedure, its later errors travel as warnings.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError, SqlWarning, limit_exceeded
from dialogsql.grammar import nodes
from dialogsql.interpreter.connection import Connection, Parameter
from dialogsql.interpreter.runtime.output import (
    CopiedLines,
    Done,
    Failed,
    Output,
    Printed,
    ResultSet,
    Sink,
    Warned,
)
from dialogsql.script.display.tags import tag_of
from dialogsql.wire.postgres import replies, requests
from dialogsql.wire.postgres.requests import Request
from dialogsql.wire.postgres.rows import Layouts
from dialogsql.wire.transport.limits import MAX_MESSAGE_BYTES
from dialogsql.wire.transport.outbox import Outbox

if TYPE_CHECKING:
    from dialogsql.wire.postgres.prepared import Portal, PreparedStatement

Take = Callable[[ResultSet | Done], None]


class CopyIn(NamedTuple):
    """A COPY FROM STDIN. It runs once all its data has come."""

    statement: nodes.Copy
    data: bytearray
    ends_query: bool  # it came by the simple protocol


class Executor:
    def __init__(self, connect: Callable[[Sink], Connection], outbox: Outbox) -> None:
        self.session = connect(self._hear)
        self.outbox = outbox
        self.layouts = Layouts(self.session)
        self.query = ""  # the text that an error would point into
        # Here, because SQL can drop them too.
        self.prepared: dict[str, PreparedStatement] = {}
        self.portals: dict[str, Portal] = {}
        self.copy_in: CopyIn | None = None
        self._take: Take = lambda output: None
        self._error: SqlError | None = None

    def run(
        self,
        statements: Sequence[nodes.Statement],
        take: Take,
        parameters: Sequence[Parameter] = (),
    ) -> None:
        """`take` gets the results and the end of each statement. Raises the first error."""
        if self._deallocates(statements):
            self.session.sync()
            take(Done("DEALLOCATE", 0, None))
            return
        self._take, self._error = take, None
        self.session.run(statements, parameters, stop_on_error=True)
        if self._error is not None:
            raise self._error
        if not self.session.is_open:  # closed from outside, so it said nothing as it stopped
            raise SqlError(UNNUMBERED, "the session was closed", sqlstate="57P01")

    def start_copy(self, statement: nodes.Statement, *, ends_query: bool) -> None:
        assert isinstance(statement, nodes.Copy)
        if self.session.is_failed:
            self.run([statement], lambda output: None)  # to be refused as any statement is
        columns = self.session.describe([statement], ()) or ()
        self.outbox.send(replies.copy_response(len(columns), is_inward=True))
        self.copy_in = CopyIn(statement, bytearray(), ends_query)

    def continue_copy(self, request: Request) -> None:
        """`copy_in` stays only if more is to come."""
        copy, self.copy_in = self.copy_in, None
        assert copy is not None
        if request.kind == requests.COPY_DONE:
            statement = replace(copy.statement, data=requests.decoded(bytes(copy.data)))
            ends: list[ResultSet | Done] = []
            self.run([statement], ends.append)
            if copy.ends_query:
                self.session.sync()
            tags = (tag_of(each) for each in ends if isinstance(each, Done))
            self.outbox.send(replies.command_complete(next(tags) or "COPY"))
        elif request.kind == requests.COPY_FAIL:
            message = f"COPY from stdin failed: {requests.read_query(request.body)}"
            raise SqlError(UNNUMBERED, message, sqlstate="57014")
        elif request.kind in (requests.COPY_DATA, requests.FLUSH, requests.SYNC):
            if len(copy.data) + len(request.body) > MAX_MESSAGE_BYTES:
                raise limit_exceeded("the data of one COPY", f"{MAX_MESSAGE_BYTES:,} bytes")
            copy.data.extend(request.body)
            self.copy_in = copy
        else:
            raise requests.violation(f"a message of type {request.kind} came during COPY")

    def _copy_out(self, copied: CopiedLines) -> None:
        self.outbox.send(replies.copy_response(copied.column_count, is_inward=False))
        for line in copied.lines:
            self.outbox.wait_for_room(self.session.engine.scheduler)
            self.outbox.send(replies.copy_data(line))
        self.outbox.send(replies.COPY_DONE)

    def _hear(self, output: Output) -> None:
        match output:
            case ResultSet():
                self._take(output)
            case Done():
                self._take(output)
                if output.error is None:
                    self._follow_reset(output.kind)
            case CopiedLines():
                self._copy_out(output)
            case Printed(text):
                self.outbox.wait_for_room(self.session.engine.scheduler)
                self.outbox.send(replies.notice(SqlWarning(text, "00000", level="NOTICE")))
            case Warned(warning):
                self.outbox.send(replies.notice(warning))
            case Failed(error):
                self._note(error)

    def _note(self, error: SqlError) -> None:
        """An error that ends the connection, or a cancel, takes the place of an earlier one."""
        lesser: SqlError | None = error
        if self._error is None or error.aborts is Aborts.CONNECTION or error.sqlstate == "57014":
            lesser, self._error = self._error, error
        if lesser is not None:
            self.outbox.send(replies.error(lesser, self.query, "WARNING"))

    def _follow_reset(self, kind: str | None) -> None:
        if kind in ("DEALLOCATE ALL", "DISCARD ALL"):
            self.prepared.clear()
        if kind in ("CLOSE CURSOR ALL", "DISCARD ALL"):
            self.portals.clear()
        if kind == "DISCARD ALL":
            self.session.end_batch()

    def _deallocates(self, statements: Sequence[nodes.Statement]) -> bool:
        """DEALLOCATE names a cursor in T-SQL, and a prepared statement in PostgreSQL."""
        match statements:
            case [nodes.CursorAction(action="DEALLOCATE", cursor=cursor)]:
                return self.prepared.pop(cursor.name, None) is not None
        return False
