"""Asks a real PostgreSQL, or our server in its dialect, through libpq, and notes all the answer."""

from typing import NamedTuple

from psycopg import pq

REFUSED = "0A000"
_FIRST_USER_OID = 16384


class Answer(NamedTuple):
    sqlstate: str | None
    tag: str | None
    columns: list[tuple[str, int | str]]  # each with its type's OID
    rows: list[tuple]
    heard: list[tuple[str, str]]  # notifications, and what RAISE said


class Twin:
    def __init__(self, url):
        self._connection = pq.PGconn.connect(url.encode())
        assert self._connection.status == pq.ConnStatus.OK, self._connection.error_message
        self._connection.notice_handler = self._note
        self.message = ""  # of the last error
        self._raised = []

    def ask(self, sql):
        self._raised = []
        result = self._connection.exec_(sql.encode())
        sqlstate = result.error_field(pq.DiagnosticField.SQLSTATE)
        self.message = (result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or b"").decode()
        places = range(result.nfields)
        columns = [(result.fname(at).decode(), _comparable(result.ftype(at))) for at in places]
        rows = [
            tuple(_text(result.get_value(row, at)) for at in places)
            for row in range(result.ntuples)
        ]
        arrived = iter(self._connection.notifies, None)
        heard = self._raised + [(each.relname.decode(), each.extra.decode()) for each in arrived]
        return Answer(_text(sqlstate), _text(result.command_status) or None, columns, rows, heard)

    def close(self):
        self._connection.finish()

    def _note(self, result):
        if result.error_field(pq.DiagnosticField.SEVERITY) == b"INFO":
            message = result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY)
            self._raised.append(("INFO", message.decode()))


def _text(data):
    return None if data is None else bytes(data).decode()


def _comparable(oid):
    return oid if oid < _FIRST_USER_OID else "a user's type"
