"""Runs statements for a client, and passes on what the session says.

The protocol has room for one error, after which the client expects nothing more. So a text stops
at the first top-level statement that fails. If T-SQL goes on inside that statement, as in a
procedure, its later errors travel as warnings.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from dialogsql.engine.errors import Aborts, SqlError, SqlWarning
from dialogsql.grammar import nodes
from dialogsql.interpreter.batches import as_work
from dialogsql.interpreter.output import Failed, Finished, Output, Printed, ResultSet, Warned
from dialogsql.interpreter.session import Session, canceled
from dialogsql.interpreter.values.types import SqlType, Value
from dialogsql.wire import replies
from dialogsql.wire.outbox import Outbox

if TYPE_CHECKING:
    from dialogsql.wire.prepared import Portal, Prepared

Take = Callable[[ResultSet | Finished], None]

# Up to the next Sync these share a transaction, as in PostgreSQL. Any other statement commits it
# first, since T-SQL counts on autocommit: a WAITFOR would never see the reply to an unsent SEND.
_SHARE_A_TRANSACTION = (
    nodes.Query,
    nodes.Insert,
    nodes.Update,
    nodes.Delete,
    nodes.Listen,
    nodes.Unlisten,
    nodes.Notify,
    nodes.Send,
    nodes.StartTransaction,
)


class Runner:
    def __init__(self, session: Session, outbox: Outbox) -> None:
        self.session = session
        self.outbox = outbox
        self.query = ""  # the text that an error would point into
        # Here, because SQL can drop them too.
        self.prepared: dict[str, Prepared] = {}
        self.portals: dict[str, Portal] = {}
        self._take: Take = lambda output: None
        self._error: SqlError | None = None
        self._pipeline: ExitStack | None = None
        session.emit = self._hear

    def run(
        self,
        statements: Sequence[nodes.Statement],
        take: Take,
        parameters: Sequence[tuple[SqlType, Value]] = (),
    ) -> None:
        """`take` gets the results and the end of each statement. Raises the first error."""
        if self._deallocates(statements):
            take(Finished("DEALLOCATE", 0, None))
            return
        self._take, self._error = take, None
        as_work(self.session, statements, parameters=parameters, stop_on_error=True)()
        if self._error is not None:
            raise self._error
        if not self.session.is_open:  # closed from outside, so it said nothing as it stopped
            raise canceled()

    def join_pipeline(self, statements: Sequence[nodes.Statement]) -> None:
        control = self.session.control
        if len(statements) > 1 or not isinstance(statements[0], _SHARE_A_TRANSACTION):
            self.end_pipeline()
        elif control.autocommits:
            self._pipeline = ExitStack()
            self._pipeline.enter_context(control.enclosed())

    def end_pipeline(self) -> None:
        if self._leave_pipeline():
            self.session.transaction.commit()

    def settle_failure(self) -> None:
        """An error in a message acts on the transaction as one in a statement does."""
        control = self.session.control
        if self._leave_pipeline():
            control.rollback()
        control.is_failed = control.is_postgres

    def _leave_pipeline(self) -> bool:
        """True if that ends a transaction, which it does not if a BEGIN has taken it over."""
        if self._pipeline is None:
            return False
        self._pipeline.close()
        self._pipeline = None
        return self.session.control.autocommits

    def _hear(self, output: Output) -> None:
        match output:
            case ResultSet():
                self._take(output)
            case Finished():
                self._take(output)
                if output.error is None:
                    self._follow_reset(self.session.top_statement)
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

    def _follow_reset(self, statement: nodes.Statement | None) -> None:
        if not isinstance(statement, nodes.ResetSession) or statement.name is not None:
            return
        if statement.verb in ("DEALLOCATE", "DISCARD"):
            self.prepared.clear()
        if statement.verb in ("CLOSE", "DISCARD"):
            self.portals.clear()
        if statement.verb == "DISCARD":
            self.session.end_batch()

    def _deallocates(self, statements: Sequence[nodes.Statement]) -> bool:
        """DEALLOCATE names a cursor in T-SQL, and a prepared statement in PostgreSQL."""
        match statements:
            case [nodes.CursorAction(action="DEALLOCATE", cursor=cursor)]:
                return self.prepared.pop(cursor.name, None) is not None
        return False
