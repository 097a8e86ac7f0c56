"""Calls in FROM: built-in table functions, users' functions, and xml's nodes()."""

from collections.abc import Iterable

from dialogsql.engine.errors import unsupported
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.gaps import is_missing_function
from dialogsql.interpreter.catalog.names import find_object, hint_for, not_found
from dialogsql.interpreter.catalog.routines import (
    InlineFunction,
    TableFunction,
    find_postgres_function,
)
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.user_types import sql_type
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.declarations import declare
from dialogsql.interpreter.compiler.expressions.calls import (
    compile_arguments,
    find_built_in,
    refuse_aggregate_syntax,
    reject_postgres_function,
)
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.expressions.user_calls import compile_passing
from dialogsql.interpreter.compiler.expressions.xml_calls import compile_nodes
from dialogsql.interpreter.compiler.functions import SCALARS, TABLE_FUNCTIONS, WITH_COLUMNS
from dialogsql.interpreter.compiler.queries.compiler import compile_nested
from dialogsql.interpreter.compiler.queries.named_sources import stored_query_scope
from dialogsql.interpreter.compiler.queries.sources import (
    POSTGRES_SOURCES,
    as_relation,
    compiles_source,
    renamed,
)
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.compiler.relations import Reading, Relation, in_own_frame, unindexed
from dialogsql.interpreter.compiler.stored.table_variables import (
    table_variable_columns,
    table_variable_rows,
)
from dialogsql.interpreter.runtime.calls import call_within_statement
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.values.compiled import RowSource
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.types import Column, Row


@compiles_source(nodes.FunctionTable)
def _function(node: nodes.FunctionTable, scope: QueryScope, reading: Reading) -> Relation:
    if isinstance(node.call, nodes.XmlMethod):
        relation = _as_relation(compile_nodes(node.call, scope))
    else:
        refuse_aggregate_syntax(node.call)
        reject_postgres_function(node.call, scope)
        found = find_postgres_function(node.call.name, scope)
        if found is not None and found.dialect is POSTGRES:
            return POSTGRES_SOURCES[nodes.FunctionTable](node, scope, reading)
        relation = _built_in(node, node.call, scope) or _user_defined(node.call, scope)
    columns = renamed(relation.columns, node.columns, node.alias or "the function", node, scope)
    return relation._replace(columns=columns)


def _as_relation(source: RowSource) -> Relation:
    return unindexed([Column(*column) for column in source.columns], source.rows)


def _built_in(node: nodes.FunctionTable, call: nodes.Call, scope: QueryScope) -> Relation | None:
    if node.json_columns or node.columns_of:
        return _with_columns(node, call, scope)
    if function := find_built_in(TABLE_FUNCTIONS, call.name):
        arguments = compile_arguments(call, function, scope)
        relation = _as_relation(function.compile(arguments, scope.rules))
    elif find_built_in(SCALARS, call.name):  # as in PostgreSQL, it gives one row
        scope.reject_as_tsql(call, 215, f"{call.name} gives a value, and FROM needs rows")
        value = compile_expression(call, scope)
        column = Column(call.name.name.lower(), value.type)
        relation = unindexed([column], lambda frame: [(value.evaluate(frame),)])
    else:
        return None
    # In PostgreSQL a lone column is named after its function, and then an alias renames both.
    first, *others = relation.columns
    is_named_after_it = first.name.lower() == call.name.name.lower()
    if node.alias and not others and is_named_after_it:
        return relation._replace(columns=[Column(node.alias, first.type)])
    return relation


def _with_columns(node: nodes.FunctionTable, call: nodes.Call, scope: QueryScope) -> Relation:
    name = str(call.name).upper()
    function = WITH_COLUMNS.find(name)
    if function is None or (node.columns_of and name != "OPENXML"):
        message = "only OPENJSON and OPENXML take columns after WITH, and only OPENXML a table's"
        raise compile_error(
            node.columns_of or node.json_columns[0], 102, message, "42601", severity=15
        )
    arguments = [compile_expression(argument, scope) for argument in call.arguments]
    columns = [
        (each.name, sql_type(each.type, scope), each.path, each.as_json)
        for each in node.json_columns
    ]
    if node.columns_of is not None:
        table = find_object(node.columns_of, scope)
        if not isinstance(table, Table):
            raise not_found(node.columns_of, scope, "table")
        given = (each for each in table.shape.columns if not each.identity and not each.computed)
        columns = [(each.name, each.type, None, False) for each in given]
    return _as_relation(function(scope.rules, arguments, columns))


def _user_defined(call: nodes.Call, scope: QueryScope) -> Relation:
    function = find_object(call.name, scope)
    if isinstance(function, InlineFunction):
        return _inline(function, call, scope)
    if isinstance(function, TableFunction):
        return _multi_statement(function, call, scope)
    if function is not None:
        number = 208 if function.noun == "function" else 215
        message = f'{function.noun} "{call.name}" is not a table function'
        hint = "A table hint needs WITH before it." if number == 215 else None
        raise compile_error(call.name, number, message, "42809", hint)
    if is_missing_function(call.name):
        raise unsupported(f"the function {call.name}")
    built_in_names = (each.name for each in TABLE_FUNCTIONS.all())
    hint = did_you_mean(call.name.name, built_in_names) or hint_for(call.name, scope)
    message = f'table function "{call.name}" does not exist'
    raise compile_error(call.name, 208, message, "42883", hint)


def compile_inline_body(function: InlineFunction, user: QueryScope) -> tuple[QueryScope, Relation]:
    scope = stored_query_scope(function, user)
    for parameter in function.signature:
        declare(parameter, scope)
    query = function.definition.query
    return scope, as_relation(compile_nested(query, scope), function.name, (), query, scope)


def _inline(function: InlineFunction, call: nodes.Call, scope: QueryScope) -> Relation:
    inner_scope, result = compile_inline_body(function, scope)
    pass_arguments = compile_passing(call, function, inner_scope, scope)

    return in_own_frame(result, function, next(inner_scope.row_slots), pass_arguments)


def _multi_statement(function: TableFunction, call: nodes.Call, scope: QueryScope) -> Relation:
    body = body_of(function, scope.session)
    pass_arguments = compile_passing(call, function, body.scope, scope)
    definition = function.definition

    def rows(frame: Frame) -> Iterable[Row]:
        callee = body.new_frame()
        pass_arguments(frame, callee)
        call_within_statement(body, callee)
        return table_variable_rows(callee, definition.variable.key)

    columns = table_variable_columns(definition.definition, body.scope)
    return unindexed(columns, rows)
