"""What an error stops.

An error that ends only its statement is reported on the spot, and the next statement runs. Any
other, and any that a CATCH will take, travels up as an exception: to that CATCH, to the end of the
routine (`Aborts.SCOPE`), or to the top of the batch, where `batches` reports it.
"""

import os

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError
from dialogsql.engine.scheduler import InterruptedTask
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.places import at

TRACEBACK_VARIABLE = "DIALOGSQL_TRACEBACK"


class RaisedError(SqlError):
    """An error that XACT_ABORT leaves alone, as it does those of RAISERROR."""


def recover(error: SqlError, node: nodes.Node, frame: Frame) -> None:
    """Return if the next statement should run; otherwise raise the error again."""
    session = frame.session
    if error.procedure is None:
        error.procedure = "" if frame.routine is None else frame.routine.name
    at(node.span, error)
    session.last_error = error.number
    session.row_count = 0
    if isinstance(error, InterruptedTask) or error.aborts is Aborts.CONNECTION:
        raise error
    # A compile error must first get out of its own routine, whose CATCH may not take it.
    is_exempt = isinstance(error, RaisedError) or error.aborts is Aborts.SCOPE
    if session.options.xact_abort and not is_exempt:
        error.aborts = Aborts.TRANSACTION
    if error.aborts is not Aborts.STATEMENT or session.catchers or session.control.is_postgres:
        raise error
    session.report(error)


def can_be_caught(error: SqlError) -> bool:
    is_final = error.aborts in (Aborts.SCOPE, Aborts.CONNECTION)
    return not is_final and not isinstance(error, InterruptedTask)


def unexpected(cause: Exception) -> SqlError:
    """The error to show for a Python exception that got out of a statement.

    The statement was not undone on the way, so each of these takes the whole transaction with it.
    """
    if isinstance(cause, RecursionError):
        message = "this statement, with all that it calls, is nested too deeply for the stack"
        return SqlError(8631, message, sqlstate="54001", aborts=Aborts.TRANSACTION)
    if isinstance(cause, MemoryError):
        message = "out of memory: the system has no more for this statement"
        return SqlError(701, message, sqlstate="53200", severity=17, aborts=Aborts.TRANSACTION)
    detail = None
    if os.environ.get(TRACEBACK_VARIABLE):
        from traceback import format_exception

        detail = "".join(format_exception(cause)).rstrip()
    return SqlError(
        UNNUMBERED,
        f"internal error: {type(cause).__name__}: {cause}",
        sqlstate="XX000",
        detail=detail,
        hint=f"This is a bug in dialogsql. Set {TRACEBACK_VARIABLE}=1 to see where, and report it.",
        aborts=Aborts.TRANSACTION,
    )
