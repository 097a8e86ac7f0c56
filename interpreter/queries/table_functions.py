"""Calls in FROM: built-in table functions, users' functions, and xml's nodes()."""

from collections.abc import Iterable

from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.declarations import declare
from dialogsql.interpreter.expressions.calls import (
    compile_arguments,
    find_built_in,
    refuse_aggregate_syntax,
)
from dialogsql.interpreter.expressions.compiler import compile_expression
from dialogsql.interpreter.expressions.user_calls import compile_passing
from dialogsql.interpreter.expressions.xml_calls import compile_nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.functions.registry import SCALARS, TABLE_FUNCTIONS
from dialogsql.interpreter.names import find_object, hint_for
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.objects import InlineFunction, TableFunction
from dialogsql.interpreter.queries.relations import PLAIN_READING, Relation
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.sources import definition_scope, query_relation, renamed
from dialogsql.interpreter.routines import body_of, call_within_statement
from dialogsql.interpreter.tables.variables import table_variable_columns, table_variable_rows
from dialogsql.interpreter.user_types import sql_type
from dialogsql.interpreter.values.compiled import RowSource


def function_relation(node: nodes.FunctionTable, scope: QueryScope) -> Relation:
    if isinstance(node.call, nodes.XmlMethod):
        relation = _as_relation(compile_nodes(node.call, scope))
    else:
        refuse_aggregate_syntax(node.call)
        relation = _built_in(node, node.call, scope) or _user_defined(node.call, scope)
    columns = renamed(relation.columns, node.columns, node.alias or "the function", node)
    return relation._replace(columns=columns)


def _as_relation(source: RowSource) -> Relation:
    return Relation([Column(*column) for column in source.columns], source.rows)


def _built_in(node: nodes.FunctionTable, call: nodes.Call, scope: QueryScope) -> Relation | None:
    if node.json_columns:
        return _open_json_with(node, call, scope)
    if function := find_built_in(TABLE_FUNCTIONS, call.name):
        arguments = compile_arguments(call, function, scope)
        relation = _as_relation(function.compile(arguments, scope.rules))
    elif find_built_in(SCALARS, call.name):  # as in PostgreSQL, it gives one row
        value = compile_expression(call, scope)
        column = Column(call.name.name.lower(), value.type)
        relation = Relation([column], lambda frame: [(value.evaluate(frame),)])
    else:
        return None
    # In PostgreSQL a lone column is named after its function, and then an alias renames both.
    first, *others = relation.columns
    is_postgres = first.name.lower() == call.name.name.lower()
    if node.alias and not others and is_postgres:
        return relation._replace(columns=[Column(node.alias, first.type)])
    return relation


def _open_json_with(node: nodes.FunctionTable, call: nodes.Call, scope: QueryScope) -> Relation:
    from dialogsql.interpreter.functions.json_tsql import open_json_with

    if str(call.name).upper() != "OPENJSON":
        message = "only OPENJSON takes a list of columns after WITH"
        raise compile_error(node.json_columns[0], 102, message, "42601", severity=15)
    arguments = [compile_expression(argument, scope) for argument in call.arguments]
    columns = [
        (each.name, sql_type(each.type, scope), each.path, each.as_json)
        for each in node.json_columns
    ]
    return _as_relation(open_json_with(scope.rules, arguments, columns))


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
    built_in_names = (each.name for each in TABLE_FUNCTIONS.all())
    hint = did_you_mean(call.name.name, built_in_names) or hint_for(call.name, scope)
    message = f'table function "{call.name}" does not exist'
    raise compile_error(call.name, 208, message, "42883", hint)


def compile_inline_body(function: InlineFunction, user: QueryScope) -> tuple[QueryScope, Relation]:
    scope = definition_scope(function, user)
    for parameter in function.signature:
        declare(parameter, scope)
    query = function.definition.query
    return scope, query_relation(query, function.name, (), scope, PLAIN_READING)


def _inline(function: InlineFunction, call: nodes.Call, scope: QueryScope) -> Relation:
    inner_scope, result = compile_inline_body(function, scope)
    pass_arguments = compile_passing(call, function, inner_scope, scope)

    def rows(frame: Frame) -> Iterable[Row]:
        callee = Frame(frame.session, function)
        pass_arguments(frame, callee)
        return result.rows(callee)

    return Relation(result.columns, rows)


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
    return Relation([Column(*column) for column in columns], rows)
