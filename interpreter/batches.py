"""Runs a text, one top-level statement after another, as a task of its session.

A syntax error runs none of the text. Every statement is framed by `Started` and `Finished`, and no
exception gets past here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError
from dialogsql.engine.locks import DEADLOCK
from dialogsql.engine.scheduler import InterruptedTask, Task
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source
from dialogsql.interpreter.arguments import compile_arguments
from dialogsql.interpreter.declarations import clear, declare, declared_names, find_declarations
from dialogsql.interpreter.handlers import Jump, handler_for
from dialogsql.interpreter.output import Finished, Skipped, Started
from dialogsql.interpreter.parsing import parse_text
from dialogsql.interpreter.places import at
from dialogsql.interpreter.recovery import unexpected
from dialogsql.interpreter.routines import Procedure, body_of, call
from dialogsql.interpreter.steps import compile_step, labels_of

if TYPE_CHECKING:
    from dialogsql.engine.broker.queues import Queue
    from dialogsql.interpreter.session import Session
    from dialogsql.interpreter.values.types import SqlType, Value

_STOP = Jump("RETURN")
_ALLOWED_AFTER_FAILURE = (
    nodes.Commit,
    nodes.Rollback,
    nodes.RollbackToSavepoint,
    nodes.PrepareTransaction,
)


def submit(
    session: Session,
    text: Source | Sequence[nodes.Statement],
    *,
    parameters: Sequence[tuple[SqlType, Value]] = (),
    stop_on_error: bool = False,
) -> Task:
    """Queue the text to run. Nothing happens until someone drives the scheduler."""
    assert not session.is_busy, "a session runs one text at a time"
    work = as_work(session, text, parameters=parameters, stop_on_error=stop_on_error)
    session.task = session.engine.scheduler.spawn(session.client, work)
    return session.task


def as_work(
    session: Session,
    text: Source | Sequence[nodes.Statement],
    *,
    parameters: Sequence[tuple[SqlType, Value]] = (),
    stop_on_error: bool = False,
) -> Callable[[], None]:
    """What `submit` queues, for a caller that is the session's task already."""
    batch = _Batch(session, stop_on_error)
    for index, (parameter_type, value) in enumerate(parameters):
        session.scope.variables[f"${index}"] = parameter_type
        session.frame.values[f"${index}"] = value
    return partial(batch.run, text)


class _Batch:
    def __init__(self, session: Session, stop_on_error: bool) -> None:
        self._session = session
        self._scope = session.scope
        self._frame = session.frame
        self._stop_on_error = stop_on_error

    def run(self, text: Source | Sequence[nodes.Statement]) -> None:
        try:
            self._run(text)
        except SqlError:
            raise  # the front end's own, which is for its caller
        except Exception as bug:  # between statements, most likely in showing one
            error = unexpected(bug)
            _settle_uncaught(error, self._session)
            self._session.emit(Finished(None, 0, error))

    def _run(self, text: Source | Sequence[nodes.Statement]) -> None:
        session = self._session
        try:
            statements = parse_text(text) if isinstance(text, Source) else text
            self._declarations = find_declarations(statements, self._scope, may_replace=True)
        except Exception as cause:
            error = cause if isinstance(cause, SqlError) else unexpected(cause)
            self._refuse_whole(error, text)
            return
        self._declare_new_variables()
        self._run_statements(statements)
        if session.control.is_doomed:
            message = "the batch ended in a doomed transaction, which is now rolled back"
            error = at(statements[-1].span, SqlError(3998, message, sqlstate="40000"))
            session.control.rollback()
            session.report(error)
            session.emit(Finished(None, 0, error))

    def _refuse_whole(self, error: SqlError, text: Source | Sequence[nodes.Statement]) -> None:
        session = self._session
        session.last_error = error.number
        session.control.is_failed = session.control.is_postgres
        session.report(error)
        skipped = _lines_of(text)
        if skipped.last_line > skipped.first_line:
            session.emit(skipped)
        session.emit(Finished(None, 0, error))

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
        position = 0
        while position < len(statements):
            node = statements[position]
            position += 1
            session.emit(Started(node.span))
            session.top_statement = node
            session.reported = None
            tag, jump = self._attempt(node)
            error = session.reported
            if error is not None and self._stop_on_error:
                jump = _STOP
            if error is not None and jump is _STOP and position < len(statements):
                session.emit(_lines_of(statements[position:]))
            tag = None if error or not tag else tag.format(count=session.row_count)
            session.emit(Finished(tag, 0 if error else session.row_count, error))
            if jump is not None:
                position = labels.get(jump.label, len(statements))

    def _attempt(self, node: nodes.Statement) -> tuple[str | None, Jump | None]:
        session = self._session
        try:
            session.engine.scheduler.check_interruption()
            session.engine.scheduler.scan_step(10)
            if session.control.is_failed and not isinstance(node, _ALLOWED_AFTER_FAILURE):
                raise _in_failed_transaction()
            for declaration in self._declarations.pop(node, ()):
                declare(declaration, self._scope)
                clear(declaration.variable.key, self._frame)
            tag = handler_for(node).tag
            tag = tag(node, session) if callable(tag) else tag
            return tag, compile_step(node, self._scope)(self._frame)
        except Exception as cause:
            error = cause if isinstance(cause, SqlError) else unexpected(cause)
            goes_on = _settle_uncaught(at(node.span, error), session) and error is cause
            return None, None if goes_on else _STOP


def _lines_of(text: Source | Sequence[nodes.Statement]) -> Skipped:
    if isinstance(text, Source):
        first = text.line_at(len(text.text) - len(text.text.lstrip()))
        return Skipped(text.file, first, text.line_at(len(text.text.rstrip())))
    return Skipped(text[0].span.source.file, text[0].span.line, text[-1].span.last_line)


def _settle_uncaught(error: SqlError, session: Session) -> bool:
    """Report an error that reached the top, and say whether the next statement should run."""
    control = session.control
    session.report(error)
    if error.aborts is Aborts.CONNECTION:
        session.server.disconnect(session)
        return False
    if control.is_postgres:
        control.is_failed = True
        if error.number == DEADLOCK:
            control.lose_deadlock()
        is_over_limit = error.sqlstate == "54000" and error.aborts is Aborts.BATCH
        return not isinstance(error, InterruptedTask) and not is_over_limit
    is_parse_error = error.sqlstate == "42601"
    is_severe = error.aborts is Aborts.TRANSACTION
    if is_severe or control.autocommits or (session.options.xact_abort and not is_parse_error):
        control.rollback()
    return error.aborts is Aborts.STATEMENT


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
    on_exit(session.reported is not None)


def _call_activation_procedure(session: Session, queue: Queue) -> None:
    target = queue.settings.committed.activation.procedure
    if target is None:
        return
    procedure = target.database.objects.get(None, target.key)
    if not isinstance(procedure, Procedure):
        message = f'activation procedure {target.quoted} of queue "{queue.name}" does not exist'
        raise SqlError(2812, message, sqlstate="42883")
    body = body_of(procedure, session)
    frame = body.new_frame()
    compile_arguments(procedure.name, procedure.parameters, (), body.scope, body.scope).copy_in(
        frame, frame
    )
    call(body, frame)
    if session.control.depth:
        message = f"activated procedure {target.quoted} left a transaction open: it is rolled back"
        raise at(procedure.definition.span, SqlError(8415, message, sqlstate="25000"))
