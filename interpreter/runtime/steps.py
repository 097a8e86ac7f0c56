"""What happens around every statement.

It is compiled when it first runs, and again when the catalog has changed. If it has waited for DDL
on one of its tables, it starts afresh. Outside a transaction it commits by itself. If it fails, it
changes nothing, and `recovery` decides what runs next.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final

from dialogsql.engine.errors import RetiredError, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import HANDLERS, Jump, Step
from dialogsql.interpreter.runtime.output import Done
from dialogsql.interpreter.runtime.plan_cache import LONGEST_TEXT
from dialogsql.interpreter.runtime.recovery import recover
from dialogsql.interpreter.runtime.scopes import Scope

FAILED: Final = object()  # the value of an expression whose error was reported
# These take things away, so they still run when memory is too short to store anything.
_MAKE_ROOM = (
    nodes.Delete,
    nodes.Truncate,
    nodes.Drop,
    nodes.AlterTableDrop,
    nodes.Receive,
    nodes.WaitFor,
    nodes.EndConversation,
    nodes.Unlisten,
)
OFTEN_REPEATED = (
    nodes.Query,
    nodes.Insert,
    nodes.Update,
    nodes.Delete,
    nodes.Merge,
    nodes.Execute,
    nodes.BeginDialog,
    nodes.Send,
    nodes.Receive,
    nodes.WaitFor,
    nodes.EndConversation,
    nodes.Notify,
)
_ON_VARIABLES = (
    nodes.SetVariable,
    nodes.Variable,
    nodes.SystemVariable,
    nodes.Literal,
    nodes.Chain,
    nodes.Comparison,
    nodes.And,
    nodes.Or,
    nodes.IsNull,
)


def compile_step(node: nodes.Statement, scope: Scope) -> Step:
    handler = HANDLERS[type(node)]
    if scope.is_postgres:
        scope = scope.for_statement(node)
    if handler.is_control:
        step: Step = handler.compile(node, scope)
        return step
    step = guarded(node, scope, handler.compile, is_atomic=handler.is_atomic)
    in_function = scope.routine is not None and scope.routine.noun == "function"
    return _reporting(step, node) if scope.session.reports_details and not in_function else step


def top_level_step(node: nodes.Statement, scope: Scope) -> Step:
    """As `compile_step`, but a statement that comes a second time is kept for the times after."""
    if not isinstance(node, OFTEN_REPEATED) or len(node.span.source.text) > LONGEST_TEXT:
        return compile_step(node, scope)
    plans = scope.session.plans
    if node not in plans:
        plans[node] = None
        return compile_step(node, scope)
    kept: tuple[Scope, Step] | None = plans[node]
    if kept is None or not kept[0].declares_the_same(scope):
        own = scope.snapshot()  # since the batch's variables may be declared anew
        kept = plans[node] = own, compile_step(node, own)
    return kept[1]


def _reporting(step: Step, node: nodes.Statement) -> Step:
    """Follow an inner statement with its `Done`. A batch does that for those at its top."""

    def run(frame: Frame) -> None:
        session = frame.session
        kind, earlier = HANDLERS[type(node)].kind_of(node, session), session.errors.reported
        step(frame)
        if node is not session.running.top_statement:
            error = None if session.errors.reported is earlier else session.errors.reported
            session.emit(Done(kind, session.last.row_count, error, is_inner=True))

    return run


def guarded(
    node: nodes.Node,
    scope: Scope,
    compile_node: Callable[[Any, Scope], Callable[[Frame], Any]],
    *,
    is_atomic: bool = True,
    gives_value: bool = False,
) -> Callable[[Frame], Any]:
    """Wrap a statement, or an expression that stands alone as one, such as IF's condition."""
    session = scope.session
    transaction = session.transaction
    changes = transaction.changes
    control, isolation = session.control, session.isolation
    running, last = session.running, session.last
    shared, own = session.engine.catalog_version, session.owned.catalog_version
    action: Callable[[Frame], Any]
    compiled_for = -1
    engine = session.engine
    needs_room = is_atomic and not isinstance(node, _MAKE_ROOM)

    def run(frame: Frame) -> Any:
        nonlocal action, compiled_for
        savepoint = len(changes)
        running.statement = node
        try:
            if isolation.is_watching:
                isolation.before_statement(node, len(session.calls))
            if compiled_for != shared.number + own.number:
                action = compile_node(node, scope)
                for wrapper in session.owned.wrappers:
                    action = wrapper(node, scope, action)
                compiled_for = shared.number + own.number
            result = action(frame)
            if changes and (check := engine.check_room) and needs_room and len(changes) > savepoint:
                check()
            if control.autocommits:
                control.now = None
                if changes or transaction.locks or transaction.after_end:
                    transaction.commit()
            elif control.refuses_writes and is_atomic:
                control.check_writes(savepoint)
        except RetiredError:
            transaction.rollback_to(savepoint)
            compiled_for = -1
        except SqlError as error:
            if control.autocommits:
                control.now = None
                transaction.rollback()
            elif is_atomic:
                transaction.rollback_to(savepoint)
            recover(error, node, frame)
            return FAILED if gives_value else None
        else:
            if is_atomic:
                last.error_number = 0
            last.row_count = 0 if gives_value else result or 0
            return result if gives_value else None
        return run(frame)

    pause = engine.scheduler.before_statement
    if pause is None and not _uses_only_variables(node):
        return run

    def run_on_variables(frame: Frame) -> Any:
        """There is nothing to commit or undo. Anything unusual is left to `run`."""
        if compiled_for != shared.number + own.number or isolation.is_watching:
            return run(frame)
        running.statement = node
        try:
            result = action(frame)
        except SqlError:
            return run(frame)
        last.error_number = 0
        last.row_count = 0 if gives_value else result or 0
        return result if gives_value else None

    if pause is None:
        return run_on_variables

    def run_when_chosen(frame: Frame) -> Any:
        running.statement = node
        pause(node)
        return run(frame)

    return run_when_chosen


def _uses_only_variables(node: nodes.Node) -> bool:
    """As a loop's condition and its counter do, which are most of the steps of a loop."""
    return isinstance(node, _ON_VARIABLES) and all(
        isinstance(each, _ON_VARIABLES) for each in nodes.walk(node)
    )


def labels_of(statements: Sequence[nodes.Statement]) -> dict[str, int]:
    return {
        node.name.lower(): position
        for position, node in enumerate(statements)
        if isinstance(node, nodes.Label)
    }


def compile_block(statements: Sequence[nodes.Statement], scope: Scope) -> Step:
    steps = [compile_step(node, scope) for node in statements]
    labels = labels_of(statements)

    def run(frame: Frame) -> Jump | None:
        remaining = steps
        while True:
            for step in remaining:
                if jump := step(frame):
                    break
            else:
                return None
            if jump.label not in labels:
                return jump
            remaining = steps[labels[jump.label] :]

    return run
