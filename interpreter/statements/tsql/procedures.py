"""CREATE, ALTER and DROP PROCEDURE, and EXEC."""

from dialogsql.engine.errors import SqlError
from dialogsql.engine.suggestions import nearest
from dialogsql.grammar import nodes
from dialogsql.grammar.completion import expected
from dialogsql.interpreter.builtins.system_procedures import compile_system_procedure
from dialogsql.interpreter.catalog.names import (
    define_object,
    find_object,
    hint_for,
    home_of,
    name_from_text,
    object_to_drop,
    remove_object,
)
from dialogsql.interpreter.catalog.routines import Procedure
from dialogsql.interpreter.compiler.arguments import compile_arguments
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.dynamic_sql import run_text
from dialogsql.interpreter.compiler.early_binding import check_routine
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.compiler.queries.select_list import compile_assignment
from dialogsql.interpreter.runtime.calls import call
from dialogsql.interpreter.runtime.departures import ignore
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, command, drops, mode_kind, statement
from dialogsql.interpreter.runtime.output import Returned
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.recovery import RaisedError
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.modules import NO_PERMISSIONS, prepare_module
from dialogsql.interpreter.statements.tsql import prepared
from dialogsql.interpreter.values.compiled import Compiled, Evaluate
from dialogsql.interpreter.values.types import INT, NVARCHAR_MAX, Column


@command(nodes.CreateProcedure, mode_kind("PROCEDURE"))
def define_procedure(node: nodes.CreateProcedure, scope: Scope, frame: Frame) -> None:
    procedure = Procedure(*home_of(node.name, scope))
    prepare_module(procedure, node, scope)
    procedure.parameters = node.parameters
    procedure.body = node.body
    body_of(procedure, scope.session)
    check_routine(procedure, scope.session)
    define_object(procedure, node.mode, scope)


@drops("PROCEDURE")
def drop_procedure(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if procedure := object_to_drop(name, scope, Procedure, if_exists=node.if_exists):
        remove_object(procedure, scope)


@statement(nodes.ExecuteText, "EXEC", atomic=False)
def execute_text(node: nodes.ExecuteText, scope: Scope) -> Action:
    text = compile_as(node.text, NVARCHAR_MAX, scope)

    def run(frame: Frame) -> int:
        if node.user is not None:
            ignore("EXECUTE AS a user", NO_PERMISSIONS, scope.session)
        run_text(text.evaluate(frame) or "", node.span, scope, frame)
        return scope.session.last.row_count

    return run


@statement(nodes.Execute, "EXEC", atomic=False)
def execute(node: nodes.Execute, scope: Scope) -> Action:
    if isinstance(node.procedure, nodes.Name):
        invoke = _compile_call(node.procedure, node, scope)
    else:
        invoke = _compile_call_by_variable(node.procedure, node, scope)
    if scope.session.reports_details:
        invoke = _reporting_return(invoke, node, scope)
    if node.status is not None:
        invoke = compile_assignment(node.status, Compiled(INT, invoke), scope)

    def run(frame: Frame) -> int:
        invoke(frame)
        return scope.session.last.row_count

    return run


def _reporting_return(invoke: Evaluate, node: nodes.Execute, scope: Scope) -> Evaluate:
    outputs = [
        (each.value.key, each.parameter.name if each.parameter else "")
        for each in node.arguments
        if each.output and isinstance(each.value, nodes.Variable)
        if each.value.key in scope.variables  # and so is no cursor
    ]
    columns = [Column(name, scope.variables[key]) for key, name in outputs]

    def invoke_and_report(frame: Frame) -> object:
        status = invoke(frame)
        if not scope.session.calls:
            values = [frame.values[key] for key, _ in outputs]
            scope.session.emit(Returned(status, columns, values))
        return status

    return invoke_and_report


def _compile_call_by_variable(
    variable: nodes.Variable, node: nodes.Execute, scope: Scope
) -> Evaluate:
    text = compile_as(variable, NVARCHAR_MAX, scope)

    def invoke(frame: Frame) -> object:
        written = text.evaluate(frame) or ""
        name = name_from_text(written)
        if name is None:
            hint = f"To run text as SQL, write EXEC ({variable.name})."
            message = f'"{written}" is not the name of a procedure'
            raise SqlError(203, message, sqlstate="42602", hint=hint)
        return _compile_call(nodes.Name(variable.span, name.parts), node, scope)(frame)

    return invoke


def _compile_call(name: nodes.Name, node: nodes.Execute, scope: Scope) -> Evaluate:
    """A closure that calls the procedure and gives its return status."""
    procedure = find_object(name, scope)
    if not isinstance(procedure, Procedure):
        if (key := name.name.lower()) in prepared.PARAMETERS:
            return prepared.PreparedCall(key, node, scope, _compile_call).invoke
        if system := compile_system_procedure(name, node, scope):
            return system
        message = f'procedure "{name}" does not exist'
        hint = hint_for(name, scope) or _keyword_hint(name, node)
        raise at(name.span, SqlError(2812, message, sqlstate="42883", hint=hint))
    control = scope.session.control
    body = body_of(procedure, scope.session)
    subject = f'procedure "{procedure.name}"'
    copies = compile_arguments(subject, procedure.parameters, node.arguments, scope, body.scope)

    def invoke(frame: Frame) -> int:
        inner = body.new_frame()
        copies.copy_in(frame, inner)
        depth = control.depth
        call(body, inner)
        copies.copy_out(frame, inner)
        if control.depth != depth:
            raise _unbalanced(subject, depth, control.depth)
        return inner.return_value or 0

    return invoke


def _keyword_hint(name: nodes.Name, node: nodes.Execute) -> str | None:
    """A batch may start with a procedure's bare name, so a misspelt keyword is read as one."""

    is_bare = name.span.start == node.span.start and len(name.parts) == 1 and not name.quoted
    keyword = nearest(name.name, sorted(expected("").keywords)) if is_bare else None
    return keyword and f"Is {name} meant to be {keyword}?"


def _unbalanced(subject: str, before: int, after: int) -> SqlError:
    return RaisedError(
        266,
        f"{subject} changed @@TRANCOUNT from {before} to {after}",
        sqlstate="2D000",
        hint="Each BEGIN TRANSACTION needs its COMMIT, and ROLLBACK ends the caller's too.",
    )
