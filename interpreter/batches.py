"""Runs a text, one top-level statement after another, as a task of its session.

A syntax error runs none of the text. Every statement is framed by `Started` and `Done`, and no
exception gets past here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import UTC
from decimal import Decimal
from typing import TYPE_CHECKING

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.catalog.routines import Procedure, Routine
from dialogsql.interpreter.compiler import arguments, early_binding
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.declarations import (
    clear,
    declare,
    declared_names,
    find_declarations,
)
from dialogsql.interpreter.runtime.calls import call
from dialogsql.interpreter.runtime.departures import wants_tsql
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import HANDLERS, Jump
from dialogsql.interpreter.runtime.output import Done, Skipped, Started, unexpected
from dialogsql.interpreter.runtime.parsing import parse_text
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.recovery import (
    settle_end_of_batch,
    settle_refused_text,
    settle_uncaught,
)
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.steps import labels_of, top_level_step
from dialogsql.interpreter.statements.postgres import differences
from dialogsql.interpreter.values import types
from dialogsql.interpreter.values.conversions import converter
from dialogsql.interpreter.values.dialect import AUTO
from dialogsql.interpreter.values.failures import unconvertible
from dialogsql.interpreter.values.numbers import fitter

if TYPE_CHECKING:
    from dialogsql.engine.broker.queues import Queue
    from dialogsql.interpreter.runtime.session import Session
    from dialogsql.interpreter.values.types import SqlType, Value

Text = Source | Sequence[nodes.Statement]

_STOP = Jump("RETURN")
_ALLOWED_AFTER_FAILURE = (
    nodes.Commit,
    nodes.Rollback,
    nodes.RollbackToSavepoint,
    nodes.PrepareTransaction,
    nodes.Malformed,
)


def parameter_value(sent: Value, target: SqlType) -> Value:
    """Text is read as CAST reads it, and as drivers write it: 1E+4, or a UUID with no dashes."""
    if not isinstance(sent, str):
        return fitter(target)(sent) if target.is_number else sent
    try:
        if target is types.NUMERIC and "e" in sent.lower():
            return Decimal(f"{fitter(target)(Decimal(sent)):f}")
        if target is types.UUID and len(sent) == 32:
            from uuid import UUID  # which is slow to load

            return str(UUID(sent)).upper()
    except (ArithmeticError, ValueError):
        raise unconvertible(8114, sent, target) from None
    convert = converter(types.NVARCHAR_MAX, target, explicit=True)
    return sent if convert is None else convert(sent)


class Batch:
    """One run of a text. `before_statement` is called before each top-level statement."""

    def __init__(
        self,
        scope: Scope,
        frame: Frame,
        stop_on_error: bool,
        before_statement: Callable[[nodes.Statement], None],
    ) -> None:
        self._session = scope.session
        self._scope = scope
        self._frame = frame
        self._stop_on_error = stop_on_error
        self._before_statement = before_statement

    def run(self, text: Text, is_whole: bool = True) -> None:
        """Text that is not whole is only a part of its batch, whose end is yet to come."""
        try:
            self._run(text, is_whole)
        except SqlError:
            raise  # the front end's own, which is for its caller
        except Exception as bug:  # between statements, most likely in showing one
            error = unexpected(bug)
            settle_uncaught(error, self._session)
            self._session.emit(Done(None, 0, error, ends_batch=True))

    def _run(self, text: Text, is_whole: bool) -> None:
        session = self._session
        try:
            statements = (
                parse_text(
                    text, None, session.dialect, session.options.quoted_identifier, goes_on=True
                )
                if isinstance(text, Source)
                else text
            )
            self._declarations = find_declarations(statements, self._scope, may_replace=True)
            if wants_tsql(session.dialect, session):
                early_binding.check_batch(statements, self._scope)
        except Exception as cause:
            error = cause if isinstance(cause, SqlError) else unexpected(cause)
            self._refuse_whole(error, text)
            return
        if self._declarations:
            self._declare_new_variables()
        is_unwatched = session.dialect is AUTO and session.owned.differences is None and statements
        if is_unwatched and (
            session.owned.login.user or statements[0].span.source.looks_like_postgres
        ):
            differences.watch(session)
        self._run_statements(statements)
        last = session.running.top_statement
        if last and is_whole and (doomed := settle_end_of_batch(last, session)):
            session.emit(Done(None, 0, doomed))

    def _refuse_whole(self, error: SqlError, text: Text) -> None:
        session = self._session
        settle_refused_text(error, session)
        skipped = _lines_of(text)
        if skipped.last_line > skipped.first_line:
            session.emit(skipped)
        session.emit(Done(None, 0, error, ends_batch=True))

    def _declare_new_variables(self) -> None:
        """Leave only those that replace a variable of earlier text, which lives until then."""
        kept = declared_names(self._scope)
        for declarations in self._declarations.values():
            for declaration in [each for each in declarations if each.variable.key not in kept]:
                declarations.remove(declaration)
                declare(declaration, self._scope)
                clear(declaration.variable.key, self._frame)

    def _run_statements(self, statements: Sequence[nodes.Statement]) -> None:
        session = self._session
        labels = labels_of(statements)
        position, commits = 0, session.transaction.commits
        while position < len(statements):
            node = statements[position]
            position += 1
            session.emit(Started(node.span))
            self._before_statement(node)
            session.running.top_statement = node
            session.errors.reported = None
            kind, jump = self._attempt(node)
            error = session.errors.reported
            if error is not None and self._stop_on_error:
                if session.owned.differences and session.transaction.commits > commits:
                    session.owned.differences.after_error(statements)
                jump = _STOP
            if error is not None and jump is _STOP and position < len(statements):
                session.emit(_lines_of(statements[position:]))
            row_count = 0 if error else session.last.row_count
            session.emit(Done(kind, row_count, error, ends_batch=jump is _STOP))
            if jump is not None:
                position = labels.get(jump.label, len(statements))

    def _attempt(self, node: nodes.Statement) -> tuple[str | None, Jump | None]:
        session = self._session
        try:
            session.engine.scheduler.check_interruption()
            session.engine.scheduler.scan_step(10)
            if session.control.is_failed and not isinstance(node, _ALLOWED_AFTER_FAILURE):
                raise _in_failed_transaction()
            if self._scope.is_postgres:
                session.running.started = session.engine.clock.utc_now().replace(tzinfo=UTC)
                session.control.now = session.control.now or session.running.started
            for declaration in self._declarations.pop(node, ()):
                declare(declaration, self._scope)
                clear(declaration.variable.key, self._frame)
            kind = HANDLERS[type(node)].kind_of(node, session)
            return kind, top_level_step(node, self._scope)(self._frame)
        except Exception as cause:
            error = cause if isinstance(cause, SqlError) else unexpected(cause)
            goes_on = settle_uncaught(at(node.span, error), session) and error is cause
            return None, None if goes_on else _STOP


def _lines_of(text: Text) -> Skipped:
    if isinstance(text, Source):
        first = text.line_at(len(text.text) - len(text.text.lstrip()))
        return Skipped(text.file, first, text.line_at(len(text.text.rstrip())))
    return Skipped(text[0].span.source.file, text[0].span.line, text[-1].span.last_line)


def _in_failed_transaction() -> SqlError:
    message = "current transaction is aborted, commands ignored until end of transaction block"
    return SqlError(UNNUMBERED, message, sqlstate="25P02", hint="End it with ROLLBACK.")


def run_activated(session: Session, queue: Queue, on_exit: Callable[[bool], None]) -> None:
    """The whole life of an activated procedure's session. `on_exit` hears whether it failed."""
    try:
        _call_activation_procedure(session, queue)
    except Exception as cause:
        session.report(cause if isinstance(cause, SqlError) else unexpected(cause))
    session.server.disconnect(session)
    on_exit(session.errors.reported is not None)


def _call_activation_procedure(session: Session, queue: Queue) -> None:
    target = queue.settings.committed.activation.procedure
    if target is None:
        return
    procedure = target.database.objects.get(None, target.key)
    if not isinstance(procedure, Procedure):
        message = f'activation procedure {target.quoted} of queue "{queue.name}" does not exist'
        raise SqlError(2812, message, sqlstate="42883")
    session.set_options(confined_to=queue.database)
    body = body_of(procedure, session)
    frame = body.new_frame()
    arguments.compile_arguments(
        procedure.name, procedure.parameters, (), body.scope, body.scope
    ).copy_in(frame, frame)
    call(body, frame)
    if session.control.depth:
        message = f"activated procedure {target.quoted} left a transaction open: it is rolled back"
        raise at(procedure.definition.span, SqlError(8415, message, sqlstate="25000"))


def routine_source(found: SchemaObject | None) -> tuple[Span, Sequence[nodes.Statement]] | None:
    """Where a routine was defined, and the statements of its body."""
    return (found.definition.span, found.body) if isinstance(found, Routine) else None
