"""Calls of users' functions. Every argument must be given, if only as DEFAULT."""

from collections.abc import Callable

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import ScalarFunction, UserFunction
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.compiler.stored.table_variables import pass_table
from dialogsql.interpreter.runtime.calls import call_within_statement
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, Evaluate, literal
from dialogsql.interpreter.values.types import Value


def compile_scalar_call(node: nodes.Call, function: ScalarFunction, scope: Scope) -> Compiled:
    body = body_of(function, scope.session)
    pass_arguments = compile_passing(node, function, body.scope, scope)
    keys = [parameter.variable.key for parameter in function.signature]
    null_stops = keys if function.definition.null_on_null_input else []

    def evaluate(frame: Frame) -> Value:
        callee = body.new_frame()
        pass_arguments(frame, callee)
        if null_stops and any(callee.values.get(key, ...) is None for key in null_stops):
            return None
        call_within_statement(body, callee)
        return callee.return_value

    return Compiled(function.returns, evaluate)


def compile_passing(
    node: nodes.Call, function: UserFunction, inner: Scope, scope: Scope
) -> Callable[[Frame, Frame], None]:
    """A function that sets the parameters in the callee's frame, from the caller's frame."""
    _check_count(node, function)
    values: list[tuple[str, Evaluate]] = []
    tables: list[tuple[str, str]] = []
    for parameter, argument in zip(function.signature, node.arguments, strict=True):
        key = parameter.variable.key
        if key not in inner.table_variables:
            values.append((key, _value(parameter, argument, inner, scope).evaluate))
        elif not isinstance(argument, nodes.Default):
            tables.append((key, _table_variable(parameter, argument, inner, scope)))

    def pass_arguments(caller: Frame, callee: Frame) -> None:
        for key, evaluate in values:
            callee.values[key] = evaluate(caller)
        for key, variable in tables:
            pass_table(caller, variable, callee, key)

    return pass_arguments


def _check_count(node: nodes.Call, function: UserFunction) -> None:
    given, wanted = len(node.arguments), len(function.signature)
    if given != wanted:
        names = ", ".join(parameter.variable.name for parameter in function.signature)
        hint = f"Write {node.name}({names})."
        if any(parameter.default for parameter in function.signature[given:]):
            hint += " To use a parameter's default, pass DEFAULT."
        message = f'too {"few" if given < wanted else "many"} arguments for "{node.name}"'
        raise compile_error(node, 313 if given < wanted else 8144, message, "42883", hint)


def _value(
    parameter: nodes.ParameterDefinition, argument: nodes.Expression, inner: Scope, scope: Scope
) -> Compiled:
    wanted = inner.variables[parameter.variable.key]
    if not isinstance(argument, nodes.Default):
        return compile_as(argument, wanted, scope)
    return compile_as(parameter.default, wanted, inner) if parameter.default else literal(None)


def _table_variable(
    parameter: nodes.ParameterDefinition, argument: nodes.Expression, inner: Scope, scope: Scope
) -> str:
    wanted = inner.table_variables[parameter.variable.key]
    if isinstance(argument, nodes.Variable) and scope.table_variables.get(argument.key) is wanted:
        return argument.key
    message = f"{parameter.variable.name} needs a table variable of type {parameter.type.name}"
    raise compile_error(argument, 206, message, "42804")
