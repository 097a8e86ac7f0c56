"""One session on PostgreSQL and one on dialogsql, which report a statement in the same terms."""

from typing import NamedTuple

from psycopg import pq

from dialogsql.grammar.source import Source
from dialogsql.interpreter.runtime.output import Done, Failed, ResultSet, Warned
from dialogsql.script.display.tags import tag_of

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
        return self._reply_of(self._connection.exec_(sql.encode()))

    def send(self, sql):
        self._sqlstates = []
        self._connection.send_query(sql.encode())

    def reply_if_ready(self):
        self._connection.consume_input()
        return None if self._connection.is_busy() else self.reply_when_ready()

    def reply_when_ready(self):
        (result,) = iter(self._connection.get_result, None)
        return self._reply_of(result)

    def replies_unless_blocked(self, sessions):
        """Watch others until each has answered or waits for a lock. The first is asked first."""
        replies = dict.fromkeys(sessions)
        for name, session in sessions.items():
            is_blocked = f"SELECT cardinality(pg_blocking_pids({session.pid})) > 0"
            while not (reply := session.reply_if_ready()) and self.run(is_blocked).rows == [("f",)]:
                pass
            replies[name] = reply
        return replies

    def sees_one_fail(self, sessions, sqlstates):
        for _ in range(300):
            for session in list(sessions):
                if reply := session.reply_if_ready():
                    sessions.remove(session)
                    if set(sqlstates) & set(reply.sqlstates):
                        return True
            self.run("SELECT pg_sleep(0.01)")
        return False

    def _reply_of(self, result):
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
        self._server.engine.driver.finish(self._session.start(Source(sql)))
        return self.reply_unless_blocked()

    def send(self, sql):
        self._outputs.clear()
        self._session.start(Source(sql))
        self._server.engine.driver.settle()

    def reply_when_ready(self):
        self._server.engine.driver.settle()
        return self.reply_unless_blocked()

    def reply_unless_blocked(self):
        if self._session.is_busy:
            return None
        tag, sqlstates, rows = None, [], None
        for output in self._outputs:
            match output:
                case Warned(cause, _) | Failed(cause):
                    sqlstates.append(cause.sqlstate)
                case ResultSet():
                    rows = [tuple(map(str, row)) for row in output.rows]
                case Done() if rows is None:
                    tag = tag_of(output)
        session = self._session
        status = (
            "INERROR" if session.is_failed else "INTRANS" if session.transaction_depth else "IDLE"
        )
        return Reply(tag, sqlstates, rows or [], status)

    def heard(self):
        arrived = self._session.take_notifications()
        return [(each.channel, each.payload, each.sender_pid) for each in arrived]

    def close(self):
        self._session.close()
