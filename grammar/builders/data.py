"""INSERT, UPDATE and DELETE."""

from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import expressions
from dialogsql.grammar.builders.registry import builds, refuses
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, NamedTable, Output, Top, Variable, With
from dialogsql.grammar.source import Span

refuses("refuse_changing_with", "INSERT, UPDATE or DELETE inside WITH")
refuses("refuse_row_update", "SET (a, b) = ...")


class CurrentOf(NamedTuple):
    cursor: Name | Variable


@builds
def current_of(span: Span, cursor: Name | Variable) -> CurrentOf:
    return CurrentOf(cursor)


@builds
def returning(span: Span, items: tuple[nodes.Item, ...] = ()) -> tuple[Output, ...]:
    return (Output(span, items, returning=True),) if items else ()


@builds
def insert(
    span: Span,
    with_clause: With | None,
    top: Top | None,
    target: NamedTable,
    columns: tuple[str, ...] | None,
    outputs: tuple[Output, ...] | None,
    source: nodes.Query | nodes.Execute | nodes.ExecuteText | None,
    on_conflict: nodes.OnConflict | None,
    returned: tuple[Output, ...],
) -> nodes.Insert:
    outputs = (outputs or ()) + returned
    return nodes.Insert(span, target, columns or (), source, outputs, top, with_clause, on_conflict)


@builds
def update(
    span: Span,
    with_clause: With | None,
    top: Top | None,
    target: NamedTable,
    assignments: tuple[nodes.SetColumn | nodes.Assignment, ...],
    outputs: tuple[Output, ...] | None,
    source: nodes.TableSource | None,
    rows: Expression | CurrentOf | None,
    returned: tuple[Output, ...],
) -> nodes.Update:
    where, cursor = (None, rows.cursor) if isinstance(rows, CurrentOf) else (rows, None)
    outputs = (outputs or ()) + returned
    return nodes.Update(span, target, assignments, source, where, outputs, top, with_clause, cursor)


@builds
def delete(
    span: Span,
    with_clause: With | None,
    top: Top | None,
    target: NamedTable,
    outputs: tuple[Output, ...] | None,
    source: nodes.TableSource | None,
    rows: Expression | CurrentOf | None,
    returned: tuple[Output, ...],
) -> nodes.Delete:
    where, cursor = (None, rows.cursor) if isinstance(rows, CurrentOf) else (rows, None)
    outputs = (outputs or ()) + returned
    return nodes.Delete(span, target, source, where, outputs, top, with_clause, cursor)


@builds
def set_column(span: Span, name: Name, value: Expression) -> nodes.SetColumn:
    return nodes.SetColumn(span, nodes.Column(name.span, name.parts), value)


@builds
def change_column(span: Span, name: Name, operator: str, value: Expression) -> nodes.SetColumn:
    column = nodes.Column(name.span, name.parts)
    return nodes.SetColumn(span, column, expressions.changed(span, column, operator, value))


@builds
def modify_column(span: Span, name: Name, values: tuple[Expression, ...]) -> nodes.SetColumn:
    if len(name.parts) == 1:
        raise ParseError(f'expected "=" after {name}', name.span)
    column = nodes.Column(name.span, name.parts[:-1])
    return nodes.SetColumn(span, column, expressions.xml_method(span, column, name.name, values))


@builds
def update_variable(
    span: Span, variable: Variable, value: Expression
) -> nodes.SetColumn | nodes.Assignment:
    match value:
        case nodes.Comparison(operator="=", left=nodes.Column() as column, right=assigned):
            return nodes.SetColumn(span, column, assigned, variable)
    return nodes.Assignment(span, variable, value)
