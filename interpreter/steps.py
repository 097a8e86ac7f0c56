"""What happens around every statement.

It is compiled when it first runs, and again when the catalog has changed. Outside a transaction it
commits by itself. If it fails, it changes nothing, and `recovery` decides what runs next.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Jump, Step, handler_for
from dialogsql.interpreter.recovery import recover
from dialogsql.interpreter.scopes import Scope

FAILED: Final = object()  # the value of an expression whose error was reported


def compile_step(node: nodes.Statement, scope: Scope) -> Step:
    handler = handler_for(node)
    if handler.is_control:
        step: Step = handler.compile(node, scope)
        return step
    return guarded(node, scope, handler.compile, is_atomic=handler.is_atomic)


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
    control = session.control
    catalog = session.engine.catalog_version
    action: Callable[[Frame], Any]
    compiled_for = -1

    def run(frame: Frame) -> Any:
        nonlocal action, compiled_for
        savepoint = len(changes)
        session.statement = node
        try:
            if compiled_for != catalog.number:
                action = compile_node(node, scope)
                compiled_for = catalog.number
            result = action(frame)
            if control.autocommits:
                control.now = None
                if changes or transaction.locks:
                    transaction.commit()
            elif control.refuses_writes and is_atomic:
                control.check_writes(savepoint)
        except SqlError as error:
            if control.autocommits:
                control.now = None
                transaction.rollback()
            elif is_atomic:
                transaction.rollback_to(savepoint)
            recover(error, node, frame)
            return FAILED if gives_value else None
        if is_atomic:
            session.last_error = 0
        if gives_value:
            session.row_count = 0
            return result
        session.row_count = result or 0
        return None

    return run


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
