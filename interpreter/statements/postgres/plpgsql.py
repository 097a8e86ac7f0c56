"""Blocks with their variables and handlers, assignment, and RETURN. IF is T-SQL's own."""

from collections.abc import Callable
from functools import cache, partial

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import PostgresFunction
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.limits import MAX_ROWS, too_many_rows
from dialogsql.interpreter.compiler.plpgsql.running import ROW_COUNT, output_of
from dialogsql.interpreter.compiler.plpgsql.variables import (
    UNSHAPED,
    assigner,
    compile_store,
    declared_type,
    set_locals,
    takes_any_shape,
    with_locals,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, Jump, Step, command, control, statement
from dialogsql.interpreter.runtime.places import located
from dialogsql.interpreter.runtime.recovery import try_and_handle
from dialogsql.interpreter.runtime.scopes import Local, Scope
from dialogsql.interpreter.runtime.steps import compile_step, guarded
from dialogsql.interpreter.statements.postgres.conditions import is_caught_by
from dialogsql.interpreter.statements.postgres.raising import diagnostic
from dialogsql.interpreter.values.types import BIGINT, TEXT, SqlType, settled

_RETURN = Jump("RETURN")


@control(nodes.Steps)
def steps(node: nodes.Steps, scope: Scope) -> Step:
    first_values, slots = [], []
    for declaration in node.locals:
        if isinstance(declaration, nodes.Alias):
            local = scope.locals[declaration.variable.lower()]
        else:
            local = _local(declaration, scope)
            slots.append(local.slot)
            if declaration.value is not None:
                first_values.append(
                    for_each_shape(scope, partial(_first_value, declaration, local))
                )
        name = declaration.name.lower()
        names = [name, f"{node.label}.{name}"] if node.label else [name]
        scope = with_locals(scope, dict.fromkeys(names, local))
    compiled = [for_each_shape(scope, partial(compile_step, each)) for each in node.statements]

    def run_statements(frame: Frame) -> Jump | None:
        for step in compiled:
            if jump := step(frame):
                return jump
        return None

    if not (slots or node.handlers or node.label):
        return run_statements
    body = _with_handlers(run_statements, node, scope) if node.handlers else run_statements
    way_out = Jump("EXIT", node.label) if node.label else None

    def run(frame: Frame) -> Jump | None:
        frame.locals.update(dict.fromkeys(slots))
        for step in first_values:
            step(frame)
        jump = body(frame)
        return None if jump == way_out else jump

    return run


def _with_handlers(body: Step, node: nodes.Steps, outer: Scope) -> Step:
    """An error that a handler takes undoes the block's changes, but not its assignments."""
    scope = with_locals(
        outer, {name: Local(next(outer.row_slots), TEXT) for name in ("sqlstate", "sqlerrm")}
    )
    handlers = [(each.conditions, compile_step(each.body, scope)) for each in node.handlers]

    def handler_for(error: SqlError, frame: Frame) -> Step | None:
        for conditions, handler in handlers:
            if any(is_caught_by(error.sqlstate, each) for each in conditions):
                set_locals(frame, scope, {"sqlstate": error.sqlstate, "sqlerrm": error.message})
                return handler
        return None

    return partial(try_and_handle, body, handler_for)


def _local(declaration: nodes.Local, scope: Scope) -> Local:
    if declaration.type is None:
        assert declaration.value is not None
        declared = settled(compile_expression(declaration.value, scope).type)
    else:
        declared = declared_type(declaration.type, scope)
    return Local(next(scope.row_slots), declared, declaration.is_required)


def _first_value(declaration: nodes.Local, local: Local, scope: Scope) -> Step:
    """In `a int := a + 1`, the second `a` is that of the block around."""
    assert declaration.value is not None
    span, name = declaration.span, declaration.name
    node = nodes.Assign(span, nodes.Name(span, (name,)), declaration.value)
    return guarded(node, scope, partial(_assignment, with_locals(scope, {name.lower(): local})))


def for_each_shape(scope: Scope, compile_it: Callable[[Scope], Step]) -> Step:
    """Compile a statement when it is reached, once for each set of shapes that the records have."""
    records = {name: each for name, each in scope.locals.items() if takes_any_shape(each.type)}

    @cache
    def compiled(*shapes: SqlType) -> Step:
        pairs = zip(records.items(), shapes, strict=True)
        shaped = {name: local._replace(type=shape) for (name, local), shape in pairs}
        return compile_it(with_locals(scope, shaped))

    def run(frame: Frame) -> Jump | None:
        shapes = [frame.record_shapes.get(each.slot, UNSHAPED) for each in records.values()]
        return compiled(*shapes)(frame)

    return run if records else lambda frame: compiled()(frame)


@statement(nodes.Assign)
def assign(node: nodes.Assign, scope: Scope) -> Action:
    return _assignment(scope, node, scope)


def _assignment(of_target: Scope, node: nodes.Assign, scope: Scope) -> Action:
    value = compile_expression(node.value, scope)
    with located(node.value):
        store = compile_store(node.target, value.type, of_target)
    return lambda frame: store(frame, value.evaluate(frame))


@control(nodes.ReturnValue)
def return_value(node: nodes.ReturnValue, scope: Scope) -> Step:
    if node.value is None:
        return lambda frame: _RETURN
    keep = guarded(node, scope, _keep_result)
    return lambda frame: keep(frame) or _RETURN


def _result(value: nodes.Expression, scope: Scope) -> Callable[[Frame], object]:
    assert scope.returns is not None
    compiled = compile_expression(value, scope)
    with located(value):
        convert = assigner(compiled.type, scope.returns, "return value", scope)
    return lambda frame: convert(compiled.evaluate(frame))


def _keep_result(node: nodes.ReturnValue, scope: Scope) -> Action:
    assert node.value is not None
    result = _result(node.value, scope)

    def run(frame: Frame) -> None:
        frame.return_value = result(frame)

    return run


@statement(nodes.ReturnNext)
def return_next(node: nodes.ReturnNext, scope: Scope) -> Action:
    result = partial(output_of, scope) if node.value is None else _result(node.value, scope)

    def run(frame: Frame) -> None:
        if len(frame.return_value) >= MAX_ROWS:
            raise too_many_rows(MAX_ROWS)
        frame.return_value.append(result(frame))

    return run


@statement(nodes.GetDiagnostics)
def get_diagnostics(node: nodes.GetDiagnostics, scope: Scope) -> Action:
    stores = [
        (compile_store(target, BIGINT if item == "ROW_COUNT" else TEXT, scope), item)
        for target, item in node.items
    ]

    def run(frame: Frame) -> None:
        for store, item in stores:
            is_count = item == "ROW_COUNT"
            store(
                frame,
                frame.locals[scope.locals[ROW_COUNT].slot] if is_count else diagnostic(item, frame),
            )

    return run


@command(nodes.EndTransaction)
def end_transaction(node: nodes.EndTransaction, scope: Scope, frame: Frame) -> None:
    """Only procedures and DO blocks may be running, with no handler and no BEGIN around them."""
    session = scope.session
    routines = [each.routine for each in session.calls]
    are_procedures = all(
        each is None or (isinstance(each, PostgresFunction) and each.definition.is_procedure)
        for each in routines
    )
    if not (
        are_procedures
        and session.errors.catchers == len(routines)
        and session.control.is_only_inside(len(routines))
    ):
        raise SqlError(UNNUMBERED, "invalid transaction termination", sqlstate="2D000")
    session.control.now = None
    if node.commits:
        session.transaction.commit()
    else:
        session.transaction.rollback()
