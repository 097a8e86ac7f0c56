"""From an expression's node to a closure with a type.

How each kind of node compiles is registered by a decorator in a module of this package. A mistake
is found here, before anything runs, and points at the innermost node that shows it.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.declarations import declared_names, undeclared
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import BOOLEAN, Family, SqlType

N = TypeVar("N", bound=nodes.Expression)

_COMPILERS: dict[type, Callable[[Any, Scope], Compiled]] = {}


def compiles(
    kind: type[N],
) -> Callable[[Callable[[N, Scope], Compiled]], Callable[[N, Scope], Compiled]]:
    def register(compile_it: Callable[[N, Scope], Compiled]) -> Callable[[N, Scope], Compiled]:
        _COMPILERS[kind] = compile_it
        return compile_it

    return register


def compile_expression(node: nodes.Expression, scope: Scope) -> Compiled:
    _load_compilers()
    try:
        return _COMPILERS[type(node)](node, scope)
    except SqlError as error:
        raise at(node.span, error) from None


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
    if compiled.type.family not in (Family.BOOLEAN, Family.NULL):
        message = f"a condition is expected here, not a value of type {compiled.type.name}"
        hint = "Compare it with something, as in = 1."
        raise compile_error(node, 4145, message, "42804", hint, severity=15)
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


@contextmanager
def located(node: nodes.Node) -> Iterator[None]:
    """Point any error from inside at this node."""
    try:
        yield
    except SqlError as error:
        raise at(node.span, error) from None


@cache
def _load_compilers() -> None:
    package = importlib.import_module(__name__.rpartition(".")[0])
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
