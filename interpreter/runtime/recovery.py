"""What an error stops. Every such decision is made here.

An error says how much it aborts (`Aborts`). One that ends only its statement is reported on the
spot, and the next statement runs. Any other, and any that a CATCH will take, travels up as an
exception: to that CATCH, to the end of its routine, or to the top of the batch.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dialogsql.engine.deadlocks import DEADLOCK
from dialogsql.engine.errors import Aborts, SqlError, UnsupportedError
from dialogsql.engine.scheduler import InterruptedTask
from dialogsql.grammar import nodes
from dialogsql.grammar.source import TsqlSource
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Jump, Step
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.dialect import POSTGRES


class RaisedError(SqlError):
    """An error that XACT_ABORT leaves alone, as it does those of RAISERROR."""


def recover(error: SqlError, node: nodes.Node, frame: Frame) -> None:
    """Return if the next statement should run; otherwise raise the error again."""
    session = frame.session
    if error.procedure is None:
        error.procedure = "" if frame.routine is None else frame.routine.name
    at(node.span, error)
    session.last.error_number = error.number
    session.last.row_count = 0
    if isinstance(error, InterruptedTask) or error.aborts is Aborts.CONNECTION:
        # This is decided here, since a routine's XACT_ABORT ends on the way up.
        if session.options.xact_abort and error.aborts is Aborts.BATCH:
            error.aborts = Aborts.TRANSACTION
        raise error
    # A compile error must first get out of its own routine, whose CATCH may not take it.
    is_exempt = isinstance(error, RaisedError) or error.aborts is Aborts.SCOPE
    if session.options.xact_abort and not is_exempt:
        error.aborts = Aborts.TRANSACTION
    is_caught_there = isinstance(error, UnsupportedError) and session.errors.catchers
    if is_caught_there and error.aborts in (Aborts.STATEMENT, Aborts.SCOPE):
        error.aborts = Aborts.BATCH  # what follows it in the TRY counts on its success
    goes_up = session.errors.catchers or session.control.dialect.error_fails_transaction
    if error.aborts is not Aborts.STATEMENT or goes_up:
        raise error
    session.report(error)


def try_and_catch(body: Step, handler: Step, frame: Frame) -> Jump | None:
    session, errors = frame.session, frame.session.errors
    errors.catchers += 1
    try:
        return body(frame)
    except SqlError as error:
        is_final = error.aborts in (Aborts.SCOPE, Aborts.CONNECTION)
        if is_final or isinstance(error, InterruptedTask | UnsupportedError):
            raise
        caught = error
    finally:
        errors.catchers -= 1
    _doom_if_severe(caught, session)
    errors.caught.append(caught)
    try:
        return handler(frame)
    finally:
        errors.caught.pop()


def try_and_handle(
    body: Step, handler_for: Callable[[SqlError, Frame], Step | None], frame: Frame
) -> Jump | None:
    """PL/pgSQL's EXCEPTION. An error that is handled undoes the block, and frees its locks."""
    errors, transaction = frame.session.errors, frame.session.transaction
    transaction.savepoints_made += 1
    savepoint, number = transaction.savepoint(), transaction.savepoints_made
    errors.catchers += 1
    try:
        return body(frame)
    except SqlError as error:
        is_final = error.aborts is Aborts.CONNECTION or isinstance(error, UnsupportedError)
        if is_final or (handler := handler_for(error, frame)) is None:
            raise
        caught = error
    finally:
        errors.catchers -= 1
    transaction.rollback_to(savepoint)
    transaction.release_since(number)
    errors.caught.append(caught)
    try:
        return handler(frame)
    finally:
        errors.caught.pop()


def _doom_if_severe(error: SqlError, session: Session) -> None:
    """An error that would have rolled the transaction back leaves that to the CATCH."""
    if error.number == DEADLOCK:
        session.control.lose_deadlock()
    is_forgiven = session.control.dialect.error_fails_transaction and not session.options.xact_abort
    if error.aborts is Aborts.TRANSACTION and (error.number == DEADLOCK or not is_forgiven):
        session.control.doom()


def throw_again(node: nodes.Throw, session: Session) -> None:
    if not session.errors.caught:
        message = "THROW with no arguments is only allowed inside CATCH"
        raise compile_error(node, 10704, message, "42601", severity=15)
    error = session.errors.caught[-1]
    error.aborts = Aborts.BATCH
    raise error


def leave_routine(error: SqlError) -> None:
    """A compile error has ended its routine. To the caller, only the call has failed."""
    if error.aborts is Aborts.SCOPE:
        error.aborts = Aborts.STATEMENT


@contextmanager
def failing_one_statement() -> Iterator[None]:
    """An error from inside ends only the statement that is running, unless it came from outside."""
    try:
        yield
    except SqlError as error:
        is_from_outside = isinstance(error, InterruptedTask) or error.number == DEADLOCK
        if not is_from_outside and error.aborts is not Aborts.CONNECTION:
            error.aborts = Aborts.STATEMENT
        raise


@contextmanager
def failing_the_caller(session: Session) -> Iterator[None]:
    """No statement inside goes on after an error, as none does in a function."""
    session.errors.catchers += 1
    try:
        yield
    finally:
        session.errors.catchers -= 1


def settle_uncaught(error: SqlError, session: Session) -> bool:
    """Report an error that reached the top, and say whether the next statement should run."""
    control = session.control
    error.__traceback__ = None  # its frames would keep all that the statement had built in memory
    session.report(error)
    if error.aborts is Aborts.CONNECTION:
        session.server.disconnect(session)
        return False
    control.fail()
    top = session.running.top_statement
    fails_alone = session.dialect is POSTGRES and not (
        top and isinstance(top.span.source, TsqlSource)
    )
    if fails_alone and control.autocommits:
        control.rollback()
    if control.is_failed or fails_alone:
        is_over_limit = error.sqlstate == "54000" and error.aborts is Aborts.BATCH
        is_stopped = isinstance(error, InterruptedTask) and error.aborts is not Aborts.STATEMENT
        return not is_stopped and not is_over_limit
    is_parse_error = error.sqlstate == "42601"
    is_severe = error.aborts is Aborts.TRANSACTION
    if is_severe or control.autocommits or (session.options.xact_abort and not is_parse_error):
        control.rollback()
    return error.aborts is Aborts.STATEMENT


def settle_refused_text(error: SqlError, session: Session) -> None:
    """None of the text has run, so a T-SQL transaction is left as it was."""
    session.last.error_number = error.number
    session.control.fail()
    session.report(error)


def settle_end_of_batch(last: nodes.Statement, session: Session) -> SqlError | None:
    """A doomed transaction does not outlive its batch."""
    if not session.control.is_doomed:
        return None
    message = "the batch ended in a doomed transaction, which is now rolled back"
    error = at(last.span, SqlError(3998, message, sqlstate="40000"))
    session.control.rollback()
    session.report(error)
    return error
