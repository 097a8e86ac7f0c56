"""Turns what a session says into the tokens of one reply after another.

Every DONE but the last of a reply has the flag MORE. So each is kept back until something follows.
A statement that gives no rows, no count and no error needs no DONE.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogsql.engine.errors import Aborts, SqlError, SqlWarning
from dialogsql.engine.scheduler import InterruptedTask
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime import output as said
from dialogsql.interpreter.values.types import Column, Row
from dialogsql.wire.tds import tokens
from dialogsql.wire.tds.packets import Packer
from dialogsql.wire.transport.outbox import Outbox

MAX_COLUMNS = 4096

# By these numbers a client tells rows that were read from rows that were changed.
_SELECT, _EXECUTE = 0xC1, 0xE0
_COUNTED = {"SELECT INTO": 0xC2, "INSERT": 0xC3, "DELETE": 0xC4, "UPDATE": 0xC5, "MERGE": 0x117}
_DATABASE_CHANGED = 5701
_CANCELED = "57014"


class _Done(NamedTuple):
    kind: int
    status: int = 0
    command: int = 0
    rows: int = 0


class Reply:
    """`hear` is the session's sink. Call `begin` before each request, and `end` after it."""

    session: Connection

    def __init__(self, outbox: Outbox, send: Callable[[list[bytes]], None]) -> None:
        self.packer = Packer()
        self.is_open = False
        self.is_abandoned = False  # the client has sent ATTENTION
        self.was_interrupted = False  # so the rest of the request must not run
        self.has_fatal_error = False
        self._outbox = outbox
        self._send = send
        self._call_positions: Sequence[int] | None = None  # in a call, of its OUTPUT arguments
        self._kept_back: _Done | None = None
        self._unfinished_rows: int | None = None  # of a result that has no DONE yet
        self._has_unfinished_error = False
        self._transactions = 0

    def begin(self) -> None:
        self.is_open, self.was_interrupted = True, False

    def end(self) -> None:
        self._finish_error(tokens.DONE)
        self._finish_result(tokens.DONE)
        if self._kept_back is None or self._kept_back.kind == tokens.DONE_IN_PROCEDURE:
            self._add_done(_Done(tokens.DONE))
        assert self._kept_back is not None
        last, self._kept_back = self._kept_back, None
        self._send(self.packer.end(tokens.done(*last)))
        self.is_open = False

    def begin_call(self, output_positions: Sequence[int]) -> None:
        self._call_positions = output_positions

    def end_call(self) -> None:
        self._finish_procedure()
        self._call_positions = None

    def write(self, data: bytes) -> None:
        if self._kept_back is not None:
            kind, status, command, rows = self._kept_back
            self._kept_back = None
            data = tokens.done(kind, status | tokens.MORE, command, rows) + data
        if packets := self.packer.add(data):
            self._send(packets)

    def hear(self, output: said.Output) -> None:
        if not self.is_open:  # as when the session is closed from outside
            return
        match output:
            case said.Done():
                self._finish_statement(output)
            case said.ResultSet(columns, rows):
                self._write_result(columns, rows)
            case said.Printed():
                self._write_printed(output)
            case said.Warned(warning):
                self.warn(warning)
            case said.Failed(error):
                self.fail(error)
            case said.Returned():
                self._write_return(output)
            case said.DatabaseChanged(old, new):
                self.write(tokens.database_changed(old, new))
                self.write(tokens.info(f'the database is now "{new}"', _DATABASE_CHANGED))
            case said.TransactionChanged(change):
                self._transactions += change == "BEGIN"
                self.write(tokens.transaction_changed(change, self._transactions))

    def warn(self, warning: SqlWarning) -> None:
        parts = {warning.level: warning.message, "DETAIL": warning.detail, "HINT": warning.hint}
        text = "\n".join(f"{label}: {part}" for label, part in parts.items() if part)
        self.write(tokens.info(text))

    def fail(self, error: SqlError) -> None:
        self.was_interrupted |= isinstance(error, InterruptedTask)
        self.has_fatal_error |= error.aborts is Aborts.CONNECTION
        self._has_unfinished_error = True
        if self.is_abandoned and error.sqlstate == _CANCELED:
            return  # the client needs no telling
        if error.hint:  # first, since some clients take an error's number from the last message
            self.write(tokens.info(f"HINT: {error.hint}"))
        self.write(tokens.error(error))

    def _statement_kind(self) -> int:
        is_inside = self._call_positions is not None or self.session.is_in_a_call
        return tokens.DONE_IN_PROCEDURE if is_inside else tokens.DONE

    def _write_result(self, columns: Sequence[Column], rows: Sequence[Row]) -> None:
        if len(columns) > MAX_COLUMNS:
            message = f"a result can have at most {MAX_COLUMNS:,} columns"
            raise SqlError(1056, message, sqlstate="54011", severity=15)
        scheduler, kind = self.session.engine.scheduler, self._statement_kind()
        self._finish_error(kind)
        self._finish_result(kind)
        self._outbox.wait_for_room(scheduler)
        forms = tokens.forms_of(columns, rows)
        self.write(tokens.heading(columns, forms))
        self._unfinished_rows = 0
        for row in rows:
            scheduler.scan_step(len(forms))
            self._outbox.wait_for_room(scheduler)
            self.write(tokens.row(row, forms))
            self._unfinished_rows += 1

    def _write_printed(self, printed: said.Printed) -> None:
        self._outbox.wait_for_room(self.session.engine.scheduler)
        text, number, level, state, procedure, line, is_urgent = printed
        # SQL Server reports level 10 as 0.
        self.write(tokens.info(text, number, level % 10, state, procedure, line))
        if is_urgent:
            self._send(self.packer.flush())

    def _write_return(self, returned: said.Returned) -> None:
        self._finish_error(tokens.DONE_IN_PROCEDURE)
        self._finish_result(tokens.DONE_IN_PROCEDURE)
        self.write(tokens.return_status(returned.status))
        positions = self._call_positions or ()
        for each in zip(positions, returned.parameters, returned.values, strict=False):
            self.write(tokens.return_value(*each))

    def _finish_statement(self, done: said.Done) -> None:
        if not self.session.is_in_a_call:
            if self._call_positions is not None:
                return  # `end_call` follows
            if done.kind == "EXEC":
                self._finish_procedure()
                return
        kind = self._statement_kind()
        self._finish_error(kind)
        if done.kind in _COUNTED and done.error is None:
            has_result, self._unfinished_rows = self._unfinished_rows is not None, None
            if has_result or self.session.counts_rows:
                self._add_count(kind, _COUNTED[done.kind], done.row_count)
        self._finish_result(kind)
        if done.is_inner:  # a loop must not outrun the client
            self._outbox.wait_for_room(self.session.engine.scheduler)

    def _finish_procedure(self) -> None:
        self._finish_result(tokens.DONE_IN_PROCEDURE)
        status = tokens.FAILED if self._has_unfinished_error else 0
        self._has_unfinished_error = False
        self._add_done(_Done(tokens.DONE_PROCEDURE, status, _EXECUTE))

    def _finish_error(self, kind: int) -> None:
        if self._has_unfinished_error:
            self._has_unfinished_error, self._unfinished_rows = False, None
            self._add_done(_Done(kind, tokens.FAILED))

    def _finish_result(self, kind: int) -> None:
        if self._unfinished_rows is not None:
            rows, self._unfinished_rows = self._unfinished_rows, None
            self._add_count(kind, _SELECT, rows)

    def _add_count(self, kind: int, command: int, rows: int) -> None:
        self._add_done(_Done(kind, tokens.COUNTED * self.session.counts_rows, command, rows))

    def _add_done(self, done: _Done) -> None:
        self.write(b"")
        self._kept_back = done
