"""Matches the arguments of EXEC to a procedure's parameters."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as, variable_type
from dialogsql.interpreter.compiler.stored import table_variables
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.conversions import convert

Copy = Callable[[Frame, Frame], None]  # takes the caller's frame, then the callee's


class Arguments(NamedTuple):
    inward: list[Copy]
    outward: list[Copy]

    def copy_in(self, caller: Frame, callee: Frame) -> None:
        for copy in self.inward:
            copy(caller, callee)

    def copy_out(self, caller: Frame, callee: Frame) -> None:
        for copy in self.outward:
            copy(caller, callee)


def match_arguments(
    procedure: str, names: Sequence[str], arguments: Sequence[nodes.Argument]
) -> dict[str, nodes.Argument]:
    """The argument for each parameter that has one, by the parameter's lower-case name."""
    matched: dict[str, nodes.Argument] = {}
    any_named = False
    for position, argument in enumerate(arguments):
        if argument.parameter is not None:
            any_named = True
            key = argument.parameter.key
        elif any_named:
            message = "after an argument given as @name = value, all must be given so"
            raise compile_error(argument, 119, message, "42601", severity=15)
        elif position < len(names):
            key = names[position]
        else:
            raise _misfit(argument, 8144, f"too many arguments for {procedure}", names)
        if key not in names:
            raise _misfit(argument, 8145, f"{procedure} has no parameter {key}", names)
        if key in matched:
            raise _misfit(argument, 8143, f"parameter {key} is given twice", names)
        matched[key] = argument
    return {key: each for key, each in matched.items() if not isinstance(each.value, nodes.Default)}


def missing_argument(procedure: str, parameter: str) -> SqlError:
    return SqlError(201, f"{procedure} needs a value for {parameter}", sqlstate="42883")


def compile_arguments(
    procedure: str,
    parameters: Sequence[nodes.ParameterDefinition],
    arguments: Sequence[nodes.Argument],
    caller: Scope,
    callee: Scope,
) -> Arguments:
    matched = match_arguments(procedure, [each.variable.key for each in parameters], arguments)
    copies = Arguments([], [])
    for parameter in parameters:
        key = parameter.variable.key
        argument = matched.get(key)
        if key not in callee.variables:
            if argument is not None:
                _add_table_or_cursor(copies, key, argument, caller, callee)
            continue
        value = parameter.default if argument is None else argument.value
        if value is None:
            raise missing_argument(procedure, parameter.variable.name)
        copies.inward.append(
            partial(_pass_in, key, compile_as(value, callee.variables[key], caller))
        )
        if argument is not None and argument.output:
            copies.outward.append(_compile_output(parameter, argument, caller, callee))
    return copies


def _pass_in(key: str, value: Compiled, caller: Frame, callee: Frame) -> None:
    callee.values[key] = value.evaluate(caller)


def _compile_output(
    parameter: nodes.ParameterDefinition, argument: nodes.Argument, caller: Scope, callee: Scope
) -> Copy:
    key = parameter.variable.key
    if not parameter.output:
        message = f"parameter {parameter.variable.name} is not declared OUTPUT"
        raise at(argument.span, SqlError(8162, message, sqlstate="42P13"))
    target = argument.value
    if not isinstance(target, nodes.Variable):
        raise compile_error(argument, 179, "OUTPUT needs a variable", "42601", severity=15)
    result = Compiled(callee.variables[key], lambda frame: frame.values[key])
    evaluate = convert(result, variable_type(target, caller), caller.rules).evaluate

    def pass_out(caller_frame: Frame, callee_frame: Frame) -> None:
        caller_frame.values[target.key] = evaluate(callee_frame)

    return pass_out


def _add_table_or_cursor(
    copies: Arguments, key: str, argument: nodes.Argument, caller: Scope, callee: Scope
) -> None:
    is_table = key in callee.table_variables
    given = argument.value
    candidates = caller.table_variables if is_table else caller.cursor_variables
    if not isinstance(given, nodes.Variable) or given.key not in candidates:
        message = f"parameter {key} takes a {'table' if is_table else 'cursor'} variable"
        raise compile_error(argument, 206, message, "42804")

    if is_table and len(callee.table_variables[key].columns) != len(
        caller.table_variables[given.key].columns
    ):
        raise compile_error(
            argument, 206, f"parameter {key} takes a table of another type", "42804"
        )

    def return_cursor(caller_frame: Frame, callee_frame: Frame) -> None:
        if key in callee_frame.cursors:
            caller_frame.cursors[given.key] = callee_frame.cursors[key]

    if is_table:
        copies.inward.append(
            lambda outer, inner: table_variables.pass_table(outer, given.key, inner, key)
        )
    elif argument.output:
        copies.outward.append(return_cursor)


def _misfit(argument: nodes.Argument, number: int, message: str, names: Sequence[str]) -> SqlError:
    detail = f"It takes {', '.join(names) or 'no arguments'}."
    return at(argument.span, SqlError(number, message, sqlstate="42883", detail=detail))
