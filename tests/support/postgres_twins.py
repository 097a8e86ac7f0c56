"""One session on PostgreSQL and one on dialogsql, which report a statement in the same terms."""

from typing import NamedTuple

from psycopg import pq

from dialogsql.grammar.source import Source
from dialogsql.interpreter.batches import submit
from dialogsql.interpreter.output import Failed, Finished, ResultSet, Warned

_NAME_CUT = "42622"
_IN_FAILED_TRANSACTION = "25P02"


class Reply(NamedTuple):
    tag: str | None  # None after an error or rows
    sqlstates: list[str]  # of notices, warnings and the error, in order
    rows: list[tuple]
    status: str  # of the transaction: IDLE, INTRANS or INERROR


class RealSession:
    """Uses libpq directly, so that no driver adds statements of its own."""

    def __init__(self, server, database):
        self._connection = pq.PGconn.connect(f"{server.conninfo}?dbname={database}".encode())
        assert self._connection.status == pq.ConnStatus.OK, self._connection.error_message
        self._connection.notice_handler = self._note_sqlstate
        self._sqlstates = []
        self.pid = self._connection.backend_pid

    def run(self, sql):
        self._sqlstates = []
        result = self._connection.exec_(sql.encode())
        tag = result.command_status.decode() if result.status == pq.ExecStatus.COMMAND_OK else None
        if result.status == pq.ExecStatus.FATAL_ERROR:
            self._note_sqlstate(result)
        rows = [
            tuple(result.get_value(row, column).decode() for column in range(result.nfields))
            for row in range(result.ntuples)
        ]
        if self._sqlstates == [_NAME_CUT, _IN_FAILED_TRANSACTION]:
            # The one difference that we allow: we cut a name when the statement runs, not before.
            self._sqlstates.remove(_NAME_CUT)
        status = pq.TransactionStatus(self._connection.transaction_status).name
        return Reply(tag, self._sqlstates, rows, status)

    def heard(self):
        # A committing sender signals listeners before it replies, and a signalled listener
        # delivers before its own next reply. So a round trip replaces any sleeping.
        self._connection.exec_(b"")
        arrived = iter(self._connection.notifies, None)
        return [(each.relname.decode(), each.extra.decode(), each.be_pid) for each in arrived]

    def close(self):
        self._connection.finish()

    def _note_sqlstate(self, result):
        self._sqlstates.append(result.error_field(pq.DiagnosticField.SQLSTATE).decode())


class OurSession:
    def __init__(self, server, database):
        self._server = server
        self._outputs = []
        self._session = server.connect("twin", self._outputs.append, database)
        self.pid = self._session.client.pid

    def run(self, sql):
        self._outputs.clear()
        self._server.engine.driver.finish(submit(self._session, Source(sql)))
        tag, sqlstates, rows = None, [], None
        for output in self._outputs:
            match output:
                case Warned(cause, _) | Failed(cause):
                    sqlstates.append(cause.sqlstate)
                case ResultSet():
                    rows = [tuple(map(str, row)) for row in output.rows]
                case Finished() if rows is None:
                    tag = output.tag
        control = self._session.control
        status = "INERROR" if control.is_failed else "INTRANS" if control.depth else "IDLE"
        return Reply(tag, sqlstates, rows or [], status)

    def heard(self):
        arrived = self._session.take_notifications()
        return [(each.channel, each.payload, each.sender_pid) for each in arrived]

    def close(self):
        self._server.disconnect(self._session)
