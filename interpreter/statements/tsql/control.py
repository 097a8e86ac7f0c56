"""Variables and control flow."""

from collections.abc import Callable
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import Procedure, ScalarFunction
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_as,
    compile_condition,
    variable_type,
)
from dialogsql.interpreter.dml import cursors
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, Jump, Step, control, statement
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.recovery import try_and_catch
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.steps import FAILED, compile_block, compile_step, guarded
from dialogsql.interpreter.values.types import INT

_BREAK = Jump("BREAK")
_CONTINUE = Jump("CONTINUE")
_RETURN = Jump("RETURN")


@statement(nodes.Declare)
def declare(node: nodes.Declare, scope: Scope) -> Action:
    """The variables exist already, so one with no value keeps what it had last time round."""
    assignments = [
        _assignment(each.variable, each.value, scope)
        for each in node.declarations
        if each.value is not None
    ]

    def run(frame: Frame) -> int:
        for assign in assignments:
            assign(frame)
        return 1 if assignments else scope.session.last.row_count

    return run


@statement(nodes.SetVariable)
def set_variable(node: nodes.SetVariable, scope: Scope) -> Action:
    if node.variable.key in scope.cursor_variables:
        return cursors.compile_cursor_assignment(node)
    return _assignment(node.variable, node.value, scope)


def _assignment(variable: nodes.Variable, value: nodes.Expression, scope: Scope) -> Action:
    key = variable.key
    evaluate = compile_as(value, variable_type(variable, scope), scope).evaluate

    def run(frame: Frame) -> int:
        frame.values[key] = evaluate(frame)
        return 1

    return run


@control(nodes.Block)
def block(node: nodes.Block, scope: Scope) -> Step:
    return compile_block(node.statements, scope)


def _condition(node: nodes.Expression, scope: Scope) -> Callable[[Frame], Any]:
    return guarded(node, scope, lambda n, s: compile_condition(n, s).evaluate, gives_value=True)


@control(nodes.If)
def if_(node: nodes.If, scope: Scope) -> Step:
    branches = [
        (_condition(branch.condition, scope), compile_step(branch.body, scope))
        for branch in node.branches
    ]
    otherwise = None if node.otherwise is None else compile_step(node.otherwise, scope)

    def run(frame: Frame) -> Jump | None:
        for condition, body in branches:
            if verdict := condition(frame):
                return None if verdict is FAILED else body(frame)
        return None if otherwise is None else otherwise(frame)

    return run


def _progress(frame: Frame) -> Callable[[], object]:
    """What would differ if a loop had done anything but poll."""
    transaction = frame.session.transaction
    return lambda: (dict(frame.values), transaction.commits, len(transaction.changes))


@control(nodes.While)
def while_(node: nodes.While, scope: Scope) -> Step:
    condition = _condition(node.condition, scope)
    body = compile_step(node.body, scope)
    loop_round = scope.session.engine.scheduler.loop_round

    def run(frame: Frame) -> Jump | None:
        progress = _progress(frame)
        while (verdict := condition(frame)) and verdict is not FAILED:
            jump = body(frame)
            if jump is not None and jump is not _CONTINUE:
                return None if jump is _BREAK else jump
            loop_round(progress)
        return None

    return run


@control(nodes.Break)
def break_(node: nodes.Break, scope: Scope) -> Step:
    return lambda frame: _BREAK


@control(nodes.Continue)
def continue_(node: nodes.Continue, scope: Scope) -> Step:
    return lambda frame: _CONTINUE


@control(nodes.Label)
def label(node: nodes.Label, scope: Scope) -> Step:
    return lambda frame: None


@control(nodes.Goto)
def goto(node: nodes.Goto, scope: Scope) -> Step:
    jump = Jump("GOTO", node.label.lower())

    def run(frame: Frame) -> Jump:
        scope.session.engine.scheduler.loop_round(_progress(frame))
        return jump

    return run


@control(nodes.Return)
def return_(node: nodes.Return, scope: Scope) -> Step:
    if node.value is None:
        return lambda frame: _RETURN
    routine = scope.routine
    if not isinstance(routine, Procedure | ScalarFunction):
        message = "RETURN takes a value only in a procedure or a scalar function"
        raise compile_error(node, 178, message, "42601", severity=15)
    returns = routine.returns if isinstance(routine, ScalarFunction) else INT
    value = guarded(
        node.value, scope, lambda n, s: compile_as(n, returns, s).evaluate, gives_value=True
    )

    def run(frame: Frame) -> Jump:
        result = value(frame)
        frame.return_value = None if result is FAILED else result
        return _RETURN

    return run


@control(nodes.TryCatch)
def try_catch(node: nodes.TryCatch, scope: Scope) -> Step:
    body = compile_block(node.body, scope)
    handler = compile_block(node.handler, scope)
    return lambda frame: try_and_catch(body, handler, frame)
