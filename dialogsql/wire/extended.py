"""The extended protocol: Parse, Bind, Describe, Execute and Close.

A text may hold several statements, as T-SQL needs, but has room for only one result. Rows that the
client could not read fail the statement that gives them, so a RECEIVE is undone and loses nothing.
"""

from collections.abc import Sequence
from functools import partial

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError
from dialogsql.interpreter.output import Column, Finished, ResultSet
from dialogsql.wire import replies
from dialogsql.wire.prepared import Portal, Prepared, shape_of
from dialogsql.wire.requests import Bind, Execute, Parse, Target
from dialogsql.wire.rows import Layout, tag_after_rows
from dialogsql.wire.running import Runner
from dialogsql.wire.texts import first_word


class ExtendedQueries:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._send = runner.outbox.send
        # Describe of a portal is answered late: if Execute follows, by the result itself.
        self._to_describe: Portal | None = None

    def parse(self, parse: Parse) -> None:
        runner = self._runner
        runner.query = parse.text
        if not parse.statement:
            runner.prepared.pop("", None)
        elif parse.statement in runner.prepared:
            message = f'prepared statement "{parse.statement}" already exists'
            raise SqlError(UNNUMBERED, message, sqlstate="42P05")
        runner.prepared[parse.statement] = Prepared(parse, runner.session)
        self._send(replies.PARSE_COMPLETE)

    def bind(self, bind: Bind) -> None:
        prepared = self._prepared(bind.statement)
        if bind.portal and bind.portal in self._runner.portals:
            raise SqlError(UNNUMBERED, f'portal "{bind.portal}" already exists', sqlstate="42P03")
        prepared.refuse_if_stale()
        self._runner.portals[bind.portal] = Portal(prepared, bind)
        self._send(replies.BIND_COMPLETE)

    def describe(self, target: Target) -> None:
        if target.is_portal:
            self._to_describe = self._portal(target.name)
            return
        prepared = self._prepared(target.name)
        prepared.describe()
        self._send(replies.parameter_description([each.oid for each in prepared.parameters]))
        self._send(_description(prepared.columns, []))

    def answer_describe(self) -> None:
        portal, self._to_describe = self._to_describe, None
        if portal is None:
            return
        if not portal.has_run:
            portal.columns = portal.prepared.current_columns()
            portal.is_described = True
        self._send(_description(portal.columns, portal.formats))

    def execute(self, execute: Execute) -> None:
        if self._to_describe is not self._runner.portals.get(execute.portal):
            self.answer_describe()
        is_asked, self._to_describe = self._to_describe is not None, None
        portal = self._portal(execute.portal)
        if not portal.has_run:
            portal.is_described &= not is_asked
            self._run(execute.portal, portal)
        elif self._runner.session.control.is_failed or portal.layout is None:
            raise SqlError(UNNUMBERED, f'portal "{execute.portal}" cannot be run', sqlstate="55000")
        if is_asked:
            self._send(_description(portal.columns, portal.formats))
        self._send_rows(portal, execute.row_limit)

    def close(self, target: Target) -> None:
        (self._runner.portals if target.is_portal else self._runner.prepared).pop(target.name, None)
        self._send(replies.CLOSE_COMPLETE)

    def drop_unnamed(self) -> None:
        self._runner.prepared.pop("", None)
        self._runner.portals.pop("", None)

    def _run(self, name: str, portal: Portal) -> None:
        portal.has_run = True
        if not portal.is_described:
            portal.columns = None
        if statements := portal.prepared.statements:
            self._runner.join_pipeline(statements)
            try:
                self._runner.run(statements, partial(_keep, portal), portal.values)
            except SqlError:
                self._runner.portals.pop(name, None)
                raise

    def _send_rows(self, portal: Portal, limit: int | None) -> None:
        statements = portal.prepared.statements
        if not statements:
            self._send(replies.EMPTY_QUERY)
            return
        if portal.layout is None:
            self._send(replies.command_complete(portal.tag or first_word(statements[-1])))
            return
        rows = portal.rows[portal.sent : limit and portal.sent + limit]
        portal.sent += len(rows)
        portal.layout.send(rows, self._runner.outbox, self._runner.session.engine.scheduler)
        if len(rows) == limit:
            self._send(replies.PORTAL_SUSPENDED)
        else:
            self._send(replies.command_complete(tag_after_rows(portal.tag, len(rows))))

    def _prepared(self, name: str) -> Prepared:
        prepared = self._runner.prepared.get(name)
        if prepared is None:
            message = f'prepared statement "{name}" does not exist'
            raise SqlError(UNNUMBERED, message, sqlstate="26000")
        self._runner.query = prepared.text
        return prepared

    def _portal(self, name: str) -> Portal:
        portal = self._runner.portals.get(name)
        if portal is None:
            hint = "A portal ends with its transaction."
            message = f'portal "{name}" does not exist'
            raise SqlError(UNNUMBERED, message, sqlstate="34000", hint=hint)
        self._runner.query = portal.prepared.text
        return portal


def _description(columns: Sequence[Column] | None, formats: list[bool]) -> bytes:
    return replies.NO_DATA if columns is None else Layout(columns, formats).description()


def _keep(portal: Portal, output: ResultSet | Finished) -> None:
    if isinstance(output, Finished):
        portal.tag = output.tag or portal.tag
        return
    if portal.layout is not None:
        raise _unreadable("a prepared statement can give only one result")
    if portal.is_described and shape_of(output.columns) != shape_of(portal.columns):
        raise _unreadable("the columns of this result were not known when it was prepared")
    portal.layout = Layout(output.columns, portal.formats)
    portal.columns, portal.rows = output.columns, output.rows


def _unreadable(message: str) -> SqlError:
    hint = "Send the text as a simple query, with no parameters, or split it."
    return SqlError(UNNUMBERED, message, sqlstate="0A000", hint=hint, aborts=Aborts.BATCH)
