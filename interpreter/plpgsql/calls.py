"""Calls of PL/pgSQL functions, with arguments by position or by name."""

from functools import cache

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression, located
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.plpgsql.running import Runnable, compile_runnable
from dialogsql.interpreter.plpgsql.variables import (
    UNSHAPED,
    body_scope,
    compile_store,
    declared_type,
    key_of,
    shape_key,
)
from dialogsql.interpreter.queries.objects import PostgresFunction
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import VOID, Undecided, Value


def parameter_names(definition: nodes.CreatePostgresFunction) -> list[str]:
    return [each.name or f"${number}" for number, each in enumerate(definition.parameters, 1)]


def function_scope(function: PostgresFunction, scope: Scope) -> Scope:
    """Each parameter is there by its name, and as $1, $2 and so on."""
    inner = body_scope(scope.session, function)
    definition = function.definition
    for position, name in enumerate(parameter_names(definition)):
        written = definition.parameters[position].type
        assert written is not None
        inner.variables[key_of(name)] = declared_type(written, inner)
        if inner.variables[key_of(name)] is not UNSHAPED:
            inner.variables[f"${position}"] = inner.variables[key_of(name)]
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
        if isinstance(value.type, Undecided):
            value.type.wanted.append(inner.variables[key_of(name)])
        with located(argument):
            store = compile_store(nodes.Name(argument.span, (name,)), value.type, inner)
        passes.append((value.evaluate, store))

    @cache  # not before the first call, since a function may call itself
    def compiled() -> Runnable:
        return compile_runnable(function.block, inner, returns)

    def evaluate(frame: Frame) -> Value:
        callee = compiled().new_frame()
        for position, (argument, store) in enumerate(passes):
            key = key_of(names[position])
            callee.values[shape_key(key)] = UNSHAPED
            store(callee, argument(frame))
            callee.values[f"${position}"] = callee.values[key]
            if definition.is_strict and callee.values[key] is None:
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
