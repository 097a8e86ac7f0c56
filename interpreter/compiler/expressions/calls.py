"""Function calls. A name is sought among the built-in functions first, then among users'."""

from typing import Any, TypeVar

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.engine.suggestions import nearest
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.gaps import is_missing_function
from dialogsql.interpreter.catalog.names import find_object, hint_for
from dialogsql.interpreter.catalog.routines import (
    ScalarFunction,
    UserFunction,
    find_postgres_function,
)
from dialogsql.interpreter.catalog.triggers import Trigger
from dialogsql.interpreter.compiler.expressions.dispatch import (
    POSTGRES_EXPRESSIONS,
    compile_expression,
    compiles,
)
from dialogsql.interpreter.compiler.expressions.user_calls import compile_scalar_call
from dialogsql.interpreter.compiler.functions import (
    AGGREGATES,
    SCALARS,
    TABLE_FUNCTIONS,
    TABLES,
    WINDOW_FUNCTIONS,
    Function,
    FunctionTable,
)
from dialogsql.interpreter.compiler.plpgsql.calls import compile_call
from dialogsql.interpreter.compiler.queries.aggregates import compile_aggregate, compile_aggregation
from dialogsql.interpreter.compiler.queries.grouping_sets import not_grouped
from dialogsql.interpreter.compiler.queries.windows import aggregate_over, compile_window
from dialogsql.interpreter.compiler.query_scopes import QueryScope, as_query_scope
from dialogsql.interpreter.compiler.selection import SELECT_LIST
from dialogsql.interpreter.runtime.departures import wants_tsql
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, RowSource, apply, literal
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.types import BOOLEAN, record

Result = TypeVar("Result")

# SQL Server's own, and those that go with LISTEN and NOTIFY.
_ALSO_IN_TSQL = ("fn_", "sys.", "pg_notif", "pg_listening_channels", "pg_backend_pid")


@compiles(nodes.Call)
def _call(node: nodes.Call, scope: Scope) -> Compiled:
    reject_postgres_function(node, scope)
    if node.over is not None:
        return _with_over(node, as_query_scope(scope))
    if aggregate := find_built_in(AGGREGATES, node.name):
        aggregate = AGGREGATES.in_dialect(aggregate, scope.dialect)
        return compile_aggregate(node, aggregate, as_query_scope(scope))
    if function := find_built_in(SCALARS, node.name):
        refuse_aggregate_syntax(node)
        function = SCALARS.in_dialect(function, scope.dialect)
        return function.compile(compile_arguments(node, function, scope), scope.rules)
    if table_function := find_built_in(TABLE_FUNCTIONS, node.name):
        refuse_aggregate_syntax(node)
        return _expansion(node, table_function, as_query_scope(scope))
    match str(node.name).upper(), node.arguments:
        case "UPDATE", (nodes.Column() as column,):
            return _column_is_updated(column, scope)
        case "IDENTITY", _:
            message = "the IDENTITY function can only make a column of SELECT ... INTO"
            raise compile_error(node, 177, message, "42601", severity=15)
        case ("GROUPING", (_,)) | ("GROUPING_ID", (_, *_)):
            selection = as_query_scope(scope).selection
            if selection is None or selection.grouping is None:
                raise not_grouped(node)
            return selection.grouping(node)
    if postgres_function := find_postgres_function(node.name, scope):
        if postgres_function.dialect is POSTGRES:
            return POSTGRES_EXPRESSIONS[nodes.Call](node, scope)
        refuse_aggregate_syntax(node)
        return compile_call(node, postgres_function, scope)
    user_function = find_object(node.name, scope)
    if isinstance(user_function, ScalarFunction) and len(node.name.parts) > 1:
        refuse_aggregate_syntax(node)
        return compile_scalar_call(node, user_function, scope)
    raise _not_a_function(node.name, scope)


def reject_postgres_function(node: nodes.Call, scope: Scope) -> None:
    """PostgreSQL's built-in functions are those that the tables spell in lower case."""
    if not wants_tsql(scope.dialect, scope.session) or node.name.span is node.span:
        return  # the second is a call that other syntax stands for, such as AT TIME ZONE
    found = next(filter(None, (find_built_in(table, node.name) for table in TABLES)), None)
    if found and found.name.islower() and not found.name.startswith(_ALSO_IN_TSQL):
        scope.reject_as_tsql(node.name, 195, f'"{node.name}" is not a function of SQL Server')


def find_built_in(table: FunctionTable[Result], name: nodes.Name) -> Function[Result] | None:
    """SQL Server keeps some of its own functions in `sys`, and some in `master.dbo`."""
    is_system = (name.schema or "").lower() == "sys" or (name.database or "").lower() == "master"
    return table.find(str(name)) or (table.find(name.name) if is_system else None)


def compile_arguments(node: nodes.Call, function: Function[Any], scope: Scope) -> list[Compiled]:
    match node.arguments:
        case (nodes.Column(parts=(word,)), *others) if function.takes_date_part:
            return [literal(word), *(compile_expression(other, scope) for other in others)]
    arguments = [each for each in node.arguments if not isinstance(each, nodes.NamedArgument)]
    named = {each.name: each for each in node.arguments if isinstance(each, nodes.NamedArgument)}
    compiled = [compile_expression(argument, scope) for argument in arguments]
    for name, default in function.defaults_after(len(arguments)) if named else ():
        given = named.pop(name, None)
        compiled.append(compile_expression(given.value, scope) if given else literal(default))
    return compiled + [compile_expression(unknown, scope) for unknown in named.values()]


def refuse_aggregate_syntax(node: nodes.Call) -> None:
    written = {
        "*": node.star,
        "DISTINCT": node.distinct,
        "WITHIN GROUP": node.within_group,
        "OVER": node.over,
        "FILTER": node.filter,
    }
    for words, is_there in written.items():
        if is_there:
            message = f"{node.name} is not an aggregate, so it does not take {words}"
            raise compile_error(node, 4113 if node.over else 102, message, "42809", severity=15)


def _with_over(node: nodes.Call, scope: QueryScope) -> Compiled:
    if aggregate := find_built_in(AGGREGATES, node.name):
        return compile_window(
            node, lambda: aggregate_over(compile_aggregation(node, aggregate, scope)), scope
        )
    if (function := find_built_in(WINDOW_FUNCTIONS, node.name)) and not node.star:
        return compile_window(
            node,
            lambda: function.compile(compile_arguments(node, function, scope), scope.rules),
            scope,
        )
    if function is not None or find_built_in(SCALARS, node.name) is not None:
        refuse_aggregate_syntax(node)
    raise _not_a_function(node.name, scope)


def _expansion(node: nodes.Call, function: Function[RowSource], scope: QueryScope) -> Compiled:
    """A table function in the select list makes a result row of each of its own rows."""
    selection = scope.selection
    if selection is None or selection.clause != SELECT_LIST or selection.enclosing_call:
        raise _gives_rows(node.name)
    with selection.inside("a table function"):
        source = function.compile(compile_arguments(node, function, scope), scope.rules)
    selection.expansions.append(source.rows)
    position = len(selection.expansions) - 1
    row = scope.read_slot(selection.expansion_slot, position, record(source.columns))
    if len(source.columns) > 1:
        return row
    return apply(lambda values: values[0], source.columns[0][1], row)


def _gives_rows(name: nodes.Name) -> SqlError:
    hint = f"Write SELECT ... FROM {name}(...)."
    return compile_error(name, 4121, f"{name} gives rows, not one value", "42809", hint)


def _not_a_function(name: nodes.Name, scope: Scope) -> SqlError:
    if find_built_in(WINDOW_FUNCTIONS, name):
        hint = "Add OVER (ORDER BY ...)."
        return compile_error(name, 10753, f"{name} needs OVER", "42809", hint, severity=15)
    if is_missing_function(name):
        return at(name.span, unsupported(f"the function {name}"))
    found = find_object(name, scope)
    if isinstance(found, UserFunction) and not isinstance(found, ScalarFunction):
        return _gives_rows(name)
    if len(name.parts) > 1:
        message = f'function "{name}" does not exist'
        return compile_error(name, 4121, message, "42883", hint_for(name, scope))
    match = nearest(name.name, (each.name for table in TABLES for each in table.all()))
    advice = match and f"Did you mean {match}?"
    if isinstance(found, ScalarFunction):
        advice = f"A T-SQL function is called with its schema: {found.schema}.{found.name}(...)."
    message = f'there is no built-in function "{name}"'
    return compile_error(name, 195, message, "42883", advice, severity=15)


def _column_is_updated(column: nodes.Column, scope: Scope) -> Compiled:
    """UPDATE(column)"""
    if not isinstance(scope.routine, Trigger):
        message = "UPDATE(column) can only be used in a trigger"
        raise compile_error(column, 140, message, "42601", severity=15)
    position = scope.routine.table(scope.transaction).shape.position(column.name, column)

    def evaluate(frame: Frame) -> bool:
        return position in frame.updated_columns

    return Compiled(BOOLEAN, evaluate)
