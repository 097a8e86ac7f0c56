"""Checks made before any of a batch or routine runs, as SQL Server makes them.

A variable exists from its DECLARE to the end of the text, whether or not that line runs. So
declaring is done here, by reading, and DECLARE itself only assigns.
"""

from collections.abc import Sequence
from functools import lru_cache

from dialogsql.engine.errors import SqlError
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import Declaration
from dialogsql.interpreter.catalog.user_types import TableType, find_user_type, sql_type
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.steps import OFTEN_REPEATED, labels_of
from dialogsql.interpreter.values.types import OLD_LARGE_TYPES

UNDECLARED = 137

# These have variables of their own.
_ROUTINES = (
    nodes.CreateProcedure,
    nodes.CreateScalarFunction,
    nodes.CreateInlineFunction,
    nodes.CreateTableFunction,
    nodes.CreateTrigger,
    nodes.CreateDdlTrigger,
)


def declared_names(scope: Scope) -> set[str]:
    return scope.variables.keys() | scope.table_variables.keys() | scope.cursor_variables


def declare(declaration: Declaration, scope: Scope) -> None:
    key = declaration.variable.key
    scope.variables.pop(key, None)
    scope.table_variables.pop(key, None)
    scope.cursor_variables.discard(key)
    if isinstance(declaration, nodes.DeclareTable):
        scope.table_variables[key] = declaration.definition
    elif declaration.type.name == "cursor":
        scope.cursor_variables.add(key)
    elif isinstance(table_type := find_user_type(declaration.type, scope), TableType):
        scope.table_variables[key] = table_type.definition
    else:
        if isinstance(declaration, nodes.Declaration) and declaration.type.name in OLD_LARGE_TYPES:
            message = f"a variable cannot be of type {declaration.type.name}"
            scope.reject_as_tsql(declaration, 2739, message, "Use a (max) type.")
        scope.variables[key] = sql_type(declaration.type, scope)


def clear(key: str, frame: Frame) -> None:
    frame.values[key] = None
    frame.tables.pop(key, None)
    frame.cursors.pop(key, None)


def find_declarations(
    statements: Sequence[nodes.Statement], scope: Scope, *, may_replace: bool = False
) -> dict[nodes.Statement, list[Declaration]]:
    """The declarations within each statement, once the text's names and jumps are found sound."""
    match statements:
        case [only] if isinstance(only, OFTEN_REPEATED) and "@" not in only.span.text:
            return {}  # as most that a program sends
    _check_jumps(statements, set(), in_loop=False)
    found: dict[nodes.Statement, list[Declaration]] = {}
    known = declared_names(scope)
    taken = set() if may_replace else set(known)
    for statement in statements:
        if "@" not in statement.span.text or isinstance(statement, _ROUTINES):
            continue
        for node in _declarations_and_variables(statement):
            if isinstance(node, nodes.Variable):
                if node.key not in known:
                    raise undeclared(node, known)
                continue
            if node.variable.key in taken:
                message = f"variable {node.variable.name} is declared twice"
                hint = "A variable lasts until GO, even one declared in a block."
                raise compile_error(node.variable, 134, message, "42710", hint, severity=15)
            if isinstance(node, nodes.Declaration):
                declare(node, Scope(scope.session, scope.routine))  # to check its type
            known.add(node.variable.key)
            taken.add(node.variable.key)
            found.setdefault(statement, []).append(node)
    return found


def undeclared_variables(statements: Sequence[nodes.Statement], scope: Scope) -> dict[str, str]:
    """Their names as first written, by key, in the order that they appear."""
    known = declared_names(scope)
    found: dict[str, str] = {}
    for statement in statements:
        for node in (
            () if isinstance(statement, _ROUTINES) else _declarations_and_variables(statement)
        ):
            if not isinstance(node, nodes.Variable):
                known.add(node.variable.key)
            elif node.key not in known:
                found.setdefault(node.key, node.name)
    return found


def declare_all(statements: Sequence[nodes.Statement], scope: Scope) -> None:
    for declarations in find_declarations(statements, scope).values():
        for declaration in declarations:
            declare(declaration, scope)


def undeclared(variable: nodes.Variable, known: set[str]) -> SqlError:
    hint = did_you_mean(variable.key, known) or "DECLARE it first. Variables end at GO."
    message = f"variable {variable.name} is not declared"
    error = compile_error(variable, UNDECLARED, message, "42703", hint, severity=15)
    error.subject = variable
    return error


@lru_cache(maxsize=256)  # a prepared statement, or an explored script, is checked again and again
def _declarations_and_variables(
    statement: nodes.Statement,
) -> list[nodes.Declaration | nodes.DeclareTable | nodes.Variable]:
    parts = list(nodes.walk(statement))
    parameter_names = {each.parameter for each in parts if isinstance(each, nodes.Argument)}
    return [
        each
        for each in parts
        if isinstance(each, nodes.Declaration | nodes.DeclareTable | nodes.Variable)
        and each not in parameter_names
    ]


def _check_jumps(statements: Sequence[nodes.Statement], labels: set[str], *, in_loop: bool) -> None:
    """`labels` are those of the blocks around: the only ones that GOTO can reach."""
    own = labels_of(statements)
    labels = labels | own.keys()
    for position, node in enumerate(statements):
        if isinstance(node, OFTEN_REPEATED):
            continue  # none of these jumps, and matching is slow
        match node:
            case nodes.Label() if own[node.name.lower()] != position:
                raise compile_error(node, 132, f'label "{node.name}" is used twice', "42710")
            case nodes.Goto() if node.label.lower() not in labels:
                message = f'there is no label "{node.label}" in this block or one around it'
                raise compile_error(node, 133, message, "42704", severity=15)
            case nodes.Break() | nodes.Continue() if not in_loop:
                number = 135 if isinstance(node, nodes.Break) else 136
                message = f"{type(node).__name__.upper()} is only allowed inside WHILE"
                raise compile_error(node, number, message, "42601", severity=15)
            case nodes.Block():
                _check_jumps(node.statements, labels, in_loop=in_loop)
            case nodes.While():
                _check_jumps([node.body], labels, in_loop=True)
            case nodes.TryCatch():
                _check_jumps(node.body, labels, in_loop=in_loop)
                _check_jumps(node.handler, labels, in_loop=in_loop)
            case nodes.If():
                for body in (*(branch.body for branch in node.branches), node.otherwise):
                    _check_jumps([body] if body else [], labels, in_loop=in_loop)
