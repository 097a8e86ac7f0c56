"""PIVOT and UNPIVOT. Each is compiled as the SELECT that it is short for."""

from collections.abc import Sequence
from dataclasses import replace

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.calls import find_built_in
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as, compile_expression
from dialogsql.interpreter.compiler.functions import AGGREGATES
from dialogsql.interpreter.compiler.queries.compiler import compile_nested
from dialogsql.interpreter.compiler.queries.planner import plan_rows
from dialogsql.interpreter.compiler.queries.sources import as_relation, compiles_source
from dialogsql.interpreter.compiler.query_scopes import ColumnReference, QueryScope
from dialogsql.interpreter.compiler.relations import Reading, Relation
from dialogsql.interpreter.runtime.places import compile_error


@compiles_source(nodes.Pivot)
def _pivot(node: nodes.Pivot, scope: QueryScope, reading: Reading) -> Relation:
    """SELECT others, SUM(CASE WHEN column = 'a' THEN value END) AS a, ... GROUP BY others"""
    call = node.aggregate
    if find_built_in(AGGREGATES, call.name) is None:
        raise compile_error(call, 195, f"{call.name} is not an aggregate", "42883", severity=15)
    match call.arguments:
        case (nodes.Column() as value,) if not call.distinct and call.over is None:
            pass
        case _:
            message = "the aggregate of PIVOT takes one column, with no * or expression"
            raise compile_error(call, 102, message, "42601", severity=15)

    inner = _scope_of(node.source, scope)
    others = _other_columns(inner, [value, node.column], node.values, node)
    key_type = compile_expression(node.column, inner).type
    items = [nodes.SelectItem(node.span, each) for each in others]
    for heading in node.values:
        written = nodes.Literal(node.span, "nstring", heading)
        try:
            compile_as(written, key_type, inner).evaluate(None)
        except SqlError:
            message = f'"{heading}" in PIVOT cannot be converted to {key_type}'
            raise compile_error(node, 8114, message, "22P02") from None
        test = nodes.Comparison(node.span, "=", node.column, written)
        chosen = nodes.Case(node.span, None, (nodes.When(node.span, test, value),), None)
        items.append(nodes.SelectItem(node.span, replace(call, arguments=(chosen,)), heading))
    select = nodes.Select(
        node.span, False, None, tuple(items), None, node.source, None, others, None
    )
    return _as_table(select, node.alias, scope, reading)


@compiles_source(nodes.Unpivot)
def _unpivot(node: nodes.Unpivot, scope: QueryScope, reading: Reading) -> Relation:
    """SELECT others, u.* ... CROSS APPLY (VALUES (a, 'a'), ...) AS u WHERE u.value IS NOT NULL"""
    span, names = node.span, (node.value_column, node.name_column)
    inner = _scope_of(node.source, scope)
    listed = [nodes.Column(span, (name,)) for name in node.columns]
    others = _other_columns(inner, listed, names, node)
    first_type = compile_expression(listed[0], inner).type
    rows = []
    for column in listed:
        if (found := compile_expression(column, inner).type) != first_type:
            message = f'UNPIVOT needs one type, but "{column.name}" is {found}, not {first_type}'
            raise compile_error(node, 8167, message, "42804", "CAST them in a derived table.")
        reference = inner.find_column(column)
        name = nodes.Literal(span, "nstring", reference.column.name if reference else column.name)
        rows.append((column, nodes.Cast(span, name, nodes.TypeName(name.span, "sysname"))))

    values = nodes.Query(span, nodes.Values(span, tuple(rows)))
    apply = nodes.Join(span, "CROSS APPLY", nodes.DerivedTable(span, values, "?", names), None)
    value, heading = (nodes.Column(span, ("?", each)) for each in names)
    items = tuple(nodes.SelectItem(span, each) for each in (*others, value, heading))
    source = nodes.Joined(span, node.source, (apply,))
    has_value = nodes.IsNull(span, value, negated=True)
    select = nodes.Select(span, False, None, items, None, source, has_value, (), None)
    return _as_table(select, node.alias, scope, reading)


def _scope_of(source: nodes.TableSource, scope: QueryScope) -> QueryScope:
    return plan_rows(source, None, scope).scope


def _other_columns(
    scope: QueryScope, used: Sequence[nodes.Column], new_names: Sequence[str], node: nodes.Node
) -> tuple[nodes.Column, ...]:
    """The source's columns that pass through unchanged."""
    for column in used:
        compile_expression(column, scope)
    taken = {scope.find_column(column) for column in used}
    others = tuple(
        nodes.Column(node.span, (source.name, column.name))
        for source in scope.sources
        for position, column in enumerate(source.columns)
        if ColumnReference(source, position) not in taken
    )
    for column in others:
        if column.name.lower() in map(str.lower, new_names):
            message = f'the new column "{column.name}" has the name of one in the source'
            raise compile_error(node, 265, message, "42701")
    return others


def _as_table(select: nodes.Select, alias: str, scope: QueryScope, reading: Reading) -> Relation:
    query = nodes.Query(select.span, select)
    compiled = compile_nested(query, scope, reading._replace(traced=False))
    return as_relation(compiled, alias, (), query, scope)
