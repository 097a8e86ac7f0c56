"""The extended protocol: Parse, Bind, Describe, Execute and Close.

A text may hold several statements, as T-SQL needs, but has room for only one result. Rows that the
client could not read fail the statement that gives them, so a RECEIVE is undone and loses nothing.
"""

from collections.abc import Sequence
from functools import partial

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError
from dialogsql.interpreter.connection import ImplicitTransactions
from dialogsql.interpreter.runtime.output import Done, ResultSet
from dialogsql.interpreter.values.types import Column
from dialogsql.wire.postgres import replies
from dialogsql.wire.postgres.executor import Executor
from dialogsql.wire.postgres.prepared import Portal, PreparedStatement, shape_of
from dialogsql.wire.postgres.requests import Bind, Execute, Parse, Target
from dialogsql.wire.postgres.rows import Layouts, tag_after_rows, tag_for
from dialogsql.wire.postgres.texts import awaits_data, first_word


class ExtendedQueries:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._send = executor.outbox.send
        # Describe of a portal is answered late: if Execute follows, by the result itself.
        self._to_describe: Portal | None = None

    def parse(self, parse: Parse) -> None:
        executor = self._executor
        executor.query = parse.text
        if not parse.statement:
            executor.prepared.pop("", None)
        elif parse.statement in executor.prepared:
            message = f'prepared statement "{parse.statement}" already exists'
            raise SqlError(UNNUMBERED, message, sqlstate="42P05")
        executor.prepared[parse.statement] = PreparedStatement(parse, executor.session)
        self._send(replies.PARSE_COMPLETE)

    def bind(self, bind: Bind) -> None:
        prepared = self._prepared(bind.statement)
        if bind.portal and bind.portal in self._executor.portals:
            raise SqlError(UNNUMBERED, f'portal "{bind.portal}" already exists', sqlstate="42P03")
        prepared.refuse_if_stale()
        self._executor.portals[bind.portal] = Portal(prepared, bind)
        self._send(replies.BIND_COMPLETE)

    def describe(self, target: Target) -> None:
        if target.is_portal:
            self._to_describe = self._portal(target.name)
            return
        prepared = self._prepared(target.name)
        prepared.describe()
        self._send(replies.parameter_description([each.oid for each in prepared.parameters]))
        self._send_description(prepared.columns, [])

    def answer_describe(self) -> None:
        portal, self._to_describe = self._to_describe, None
        if portal is None:
            return
        if not portal.has_run:
            portal.columns = portal.prepared.current_columns()
            portal.is_described = True
        self._send_description(portal.columns, portal.formats)

    def execute(self, execute: Execute) -> None:
        if self._to_describe is not self._executor.portals.get(execute.portal):
            self.answer_describe()
        is_asked, self._to_describe = self._to_describe is not None, None
        portal = self._portal(execute.portal)
        if not portal.has_run and awaits_data(statements := portal.prepared.statements):
            portal.has_run = True
            if is_asked:
                self._send(replies.NO_DATA)
            self._executor.session.implicit_transactions = ImplicitTransactions.PIPELINE
            self._executor.start_copy(statements[0], ends_query=False)
            return
        if not portal.has_run:
            portal.is_described &= not is_asked
            self._run(execute.portal, portal)
        elif self._executor.session.is_failed or portal.layout is None:
            raise SqlError(UNNUMBERED, f'portal "{execute.portal}" cannot be run', sqlstate="55000")
        if is_asked:
            self._send_description(portal.columns, portal.formats)
        self._send_rows(portal, execute.row_limit)

    def close(self, target: Target) -> None:
        (self._executor.portals if target.is_portal else self._executor.prepared).pop(
            target.name, None
        )
        self._send(replies.CLOSE_COMPLETE)

    def drop_unnamed(self) -> None:
        self._executor.prepared.pop("", None)
        self._executor.portals.pop("", None)

    def _run(self, name: str, portal: Portal) -> None:
        portal.has_run = True
        if not portal.is_described:
            portal.columns = None
        if statements := portal.prepared.statements:
            self._executor.session.implicit_transactions = ImplicitTransactions.PIPELINE
            try:
                keep = partial(_keep, portal, self._executor.layouts)
                self._executor.run(statements, keep, portal.values)
            except SqlError:
                self._executor.portals.pop(name, None)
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
        portal.layout.send(rows, self._executor.outbox, self._executor.session.engine.scheduler)
        if len(rows) == limit:
            self._send(replies.PORTAL_SUSPENDED)
        else:
            self._send(replies.command_complete(tag_after_rows(portal.tag, len(rows))))

    def _send_description(self, columns: Sequence[Column] | None, formats: list[bool]) -> None:
        layouts = self._executor.layouts
        self._send(replies.NO_DATA if columns is None else layouts.of(columns, formats).description)

    def _prepared(self, name: str) -> PreparedStatement:
        prepared = self._executor.prepared.get(name)
        if prepared is None:
            message = f'prepared statement "{name}" does not exist'
            raise SqlError(UNNUMBERED, message, sqlstate="26000")
        self._executor.query = prepared.text
        return prepared

    def _portal(self, name: str) -> Portal:
        portal = self._executor.portals.get(name)
        if portal is None:
            hint = "A portal ends with its transaction."
            message = f'portal "{name}" does not exist'
            raise SqlError(UNNUMBERED, message, sqlstate="34000", hint=hint)
        self._executor.query = portal.prepared.text
        return portal


def _keep(portal: Portal, layouts: Layouts, output: ResultSet | Done) -> None:
    if isinstance(output, Done):
        portal.tag = tag_for(output, portal.prepared.session) or portal.tag
        return
    if portal.layout is not None:
        raise _unreadable("a prepared statement can give only one result")
    session = portal.prepared.session
    if portal.is_described and shape_of(output.columns, session) != shape_of(
        portal.columns, session
    ):
        raise _unreadable("the columns of this result were not known when it was prepared")
    portal.layout = layouts.of(output.columns, portal.formats)
    portal.columns, portal.rows = output.columns, output.rows


def _unreadable(message: str) -> SqlError:
    hint = "Send the text as a simple query, with no parameters, or split it."
    return SqlError(UNNUMBERED, message, sqlstate="0A000", hint=hint, aborts=Aborts.BATCH)
