"""From an expression's node to a closure with a type.

How each kind of node compiles is registered by a decorator in a module of this package. A mistake
is found here, before anything runs, and points at the innermost node that shows it.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler import folding
from dialogsql.interpreter.compiler.declarations import declared_names, undeclared
from dialogsql.interpreter.runtime.places import at, compile_error, located
from dialogsql.interpreter.runtime.registry import Registry
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, Failing
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import BOOLEAN, Family, SqlType

N = TypeVar("N", bound=nodes.Expression)

EXPRESSIONS: Registry[type, Callable[[Any, Scope], Compiled]] = Registry()
POSTGRES_EXPRESSIONS: Registry[type, Callable[[Any, Scope], Compiled]] = Registry()


def compiles(
    kind: type[N],
) -> Callable[[Callable[[N, Scope], Compiled]], Callable[[N, Scope], Compiled]]:
    def register(compile_it: Callable[[N, Scope], Compiled]) -> Callable[[N, Scope], Compiled]:
        EXPRESSIONS.add(kind, compile_it)
        return compile_it

    return register


def compiles_in_postgres(
    kind: type[N],
) -> Callable[[Callable[[N, Scope], Compiled]], Callable[[N, Scope], Compiled]]:
    """For the few kinds of node that the `postgres` dialect has its own rule for."""

    def register(compile_it: Callable[[N, Scope], Compiled]) -> Callable[[N, Scope], Compiled]:
        POSTGRES_EXPRESSIONS.add(kind, compile_it)
        return compile_it

    return register


def compile_expression(node: nodes.Expression, scope: Scope) -> Compiled:
    try:
        if scope.is_postgres:
            return _in_postgres(node, scope)
        compiled = EXPRESSIONS[type(node)](node, scope)
        if (differences := scope.session.owned.differences) is not None:
            compiled = differences.expression(node, compiled, scope)
        return compiled
    except SqlError as error:
        raise at(node.span, error) from None


def _in_postgres(node: nodes.Expression, scope: Scope) -> Compiled:
    compiled = (POSTGRES_EXPRESSIONS.find(type(node)) or EXPRESSIONS[type(node)])(node, scope)
    if compiled.constant or isinstance(compiled.evaluate, Failing):
        scope.session.owned.constants[node] = compiled
        scope.session.wrap_statements(folding.fail_early)
    return compiled


def compile_as(node: nodes.Expression, target: SqlType, scope: Scope) -> Compiled:
    """Compile, and convert implicitly."""
    compiled = compile_expression(node, scope)
    try:
        return convert(compiled, target, scope.rules)
    except SqlError as error:
        raise at(node.span, error) from None


def compile_condition(node: nodes.Expression, scope: Scope) -> Compiled:
    """Compile what must be true, false or unknown (None)."""
    compiled = compile_expression(node, scope)
    is_literal = compiled.type.name == "unknown"  # as PostgreSQL's 't'
    if compiled.type.family not in (Family.BOOLEAN, Family.NULL) and not is_literal:
        message = f"a condition is expected here, not a value of type {compiled.type.name}"
        hint = "Compare it with something, as in = 1."
        raise compile_error(node, 4145, message, "42804", hint, severity=15)
    with located(node):
        return convert(compiled, BOOLEAN, scope.rules)


def variable_type(variable: nodes.Variable, scope: Scope) -> SqlType:
    if (found := scope.variables.get(variable.key)) is not None:
        return found
    if variable.key in scope.table_variables:
        message = f"{variable.name} is a table, not a value"
        hint = f"To name its columns, give it an alias in FROM, or write [{variable.name}].column."
        raise compile_error(variable, 137, message, "42804", hint)
    if variable.key in scope.cursor_variables:
        raise compile_error(variable, 16949, f"{variable.name} is a cursor, not a value", "42804")
    raise undeclared(variable, declared_names(scope))
