"""Calls of PL/pgSQL functions, with arguments by position or by name."""

from functools import cache

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import PostgresFunction
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.plpgsql.running import Runnable, compile_runnable
from dialogsql.interpreter.compiler.plpgsql.variables import (
    body_scope,
    compile_store,
    declared_type,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error, located
from dialogsql.interpreter.runtime.scopes import Local, Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import VOID, Undecided, Value


def parameter_names(definition: nodes.CreatePostgresFunction) -> list[str]:
    return [each.name or f"${number}" for number, each in enumerate(definition.parameters, 1)]


def function_scope(function: PostgresFunction, scope: Scope) -> Scope:
    """Each parameter is there by its name, and as $1, $2 and so on."""
    inner = body_scope(scope.session, function, function.dialect, {})
    definition = function.definition
    for position, name in enumerate(parameter_names(definition)):
        written = definition.parameters[position].type
        assert written is not None
        local = Local(next(inner.row_slots), declared_type(written, inner))
        inner.locals = {**inner.locals, name.lower(): local, f"${position + 1}": local}
    return inner


def compile_call(node: nodes.Call, function: PostgresFunction, scope: Scope) -> Compiled:
    definition = function.definition
    if function.is_for_triggers:
        message = "trigger functions can only be called as triggers"
        raise compile_error(node, UNNUMBERED, message, "0A000")
    inner = function_scope(function, scope)
    returns = declared_type(definition.returns, inner)
    names = parameter_names(definition)
    passes = []
    for name, argument in zip(names, _arguments(node, definition), strict=True):
        value = compile_expression(argument, scope)
        parameter = inner.locals[name.lower()]
        if isinstance(value.type, Undecided):
            value.type.wanted.append(parameter.type)
        with located(argument):
            store = compile_store(nodes.Name(argument.span, (name,)), value.type, inner)
        passes.append((value.evaluate, store, parameter.slot))

    @cache  # not before the first call, since a function may call itself
    def compiled() -> Runnable:
        return compile_runnable(function.block, inner, returns)

    def evaluate(frame: Frame) -> Value:
        callee = compiled().new_frame()
        for argument, store, slot in passes:
            store(callee, argument(frame))
            if definition.is_strict and callee.locals[slot] is None:
                return None
        result = compiled().run(callee)
        return "" if returns is VOID else result

    return Compiled(returns, evaluate)


def _arguments(
    node: nodes.Call, definition: nodes.CreatePostgresFunction
) -> list[nodes.Expression]:
    """One for each parameter, in their order."""
    names = [name.lower() for name in parameter_names(definition)]
    given: dict[str, nodes.Expression] = {}
    for position, argument in enumerate(node.arguments):
        if isinstance(argument, nodes.NamedArgument):
            name, argument = argument.name, argument.value
        else:
            name = names[position] if position < len(names) else ""
        if name not in names or name in given:
            raise _no_match(node, definition)
        given[name] = argument
    chosen = [
        given.get(name, parameter.value)
        for name, parameter in zip(names, definition.parameters, strict=True)
    ]
    if None in chosen:
        raise _no_match(node, definition)
    return [each for each in chosen if each is not None]


def _no_match(node: nodes.Call, definition: nodes.CreatePostgresFunction) -> SqlError:
    wanted = ", ".join(each.span.text for each in definition.parameters)
    message = f'function "{node.name}" does not take these arguments'
    hint = f"It is {definition.name}({wanted})."
    return compile_error(node, 8144, message, "42883", hint)
