"""INSERT, UPDATE and DELETE."""

from dataclasses import replace
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import RefusalError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, NamedTable, Output, SetColumn
from dialogsql.grammar.postgres.builders.registry import builds, refuses
from dialogsql.grammar.source import Span

IndexKey = tuple[tuple[Expression, ...], Expression | None]  # its parts, and its WHERE

refuses("refuse_overriding", "OVERRIDING USER VALUE")


def columns_and_expressions(
    parts: tuple[Expression, ...],
) -> tuple[tuple[str, ...], tuple[Expression, ...]]:
    columns = tuple(each.name for each in parts if isinstance(each, nodes.Column))
    return columns, tuple(each for each in parts if not isinstance(each, nodes.Column))


@builds
def change(span: Span, clause: nodes.With | None, statement: nodes.Statement) -> nodes.Statement:
    return statement if clause is None else nodes.WithStatement(span, clause, statement)


@builds
def insert(
    span: Span,
    target: NamedTable,
    columns: tuple[str, ...] | None,
    overrides: bool | None,
    source: nodes.Query | None,
    on_conflict: nodes.OnConflict | None,
    returned: tuple[Output, ...],
) -> nodes.Insert:
    return nodes.Insert(
        span,
        target,
        columns or (),
        source,
        returned,
        on_conflict=on_conflict,
        overrides=bool(overrides),
    )


@builds
def on_conflict(
    span: Span,
    key: IndexKey | str | None,
    assignments: tuple[SetColumn, ...] = (),
    where: Expression | None = None,
) -> nodes.OnConflict:
    if not isinstance(key, tuple):
        return nodes.OnConflict(span, key or (), assignments, where)
    columns, expressions = columns_and_expressions(key[0])
    return nodes.OnConflict(span, columns, assignments, where, expressions, key[1])


@builds
def update(
    span: Span,
    target: NamedTable,
    assignments: tuple[SetColumn, ...],
    source: nodes.TableSource | None,
    where: Expression | None,
    returned: tuple[Output, ...],
) -> nodes.Update:
    return nodes.Update(span, _aliased(target, source), assignments, source, where, returned)


@builds
def delete(
    span: Span,
    target: NamedTable,
    source: nodes.TableSource | None,
    where: Expression | None,
    returned: tuple[Output, ...],
) -> nodes.Delete:
    return nodes.Delete(span, _aliased(target, source), source, where, returned)


def _aliased(target: NamedTable, source: nodes.TableSource | None) -> NamedTable:
    """T-SQL would seek a target that has no alias among the tables of FROM."""
    return replace(target, alias=target.alias or target.name.name) if source else target


@builds
def assignments(span: Span, *groups: tuple[SetColumn, ...]) -> tuple[SetColumn, ...]:
    merged: list[SetColumn] = []
    in_part: dict[str, int] = {}  # where a part of each column is set
    for each in (each for group in groups for each in group):
        name = each.column.name
        if isinstance(each.value, nodes.WithPart) and name in in_part:
            both = replace(each.value, whole=merged[in_part[name]].value)
            merged[in_part[name]] = replace(each, value=both)
            continue
        if isinstance(each.value, nodes.WithPart):
            in_part[name] = len(merged)
        merged.append(each)
    return tuple(merged)


@builds
def assignment(span: Span, target: Expression, value: Expression) -> tuple[SetColumn, ...]:
    column, whole = whole_assignment(span, target, value)
    if len(column.parts) > 1:
        if len(column.parts) > 2 or whole is not value:
            raise RefusalError(span, "assigning to a part of a part")
        name, field = column.parts
        column = replace(column, parts=(name,))
        whole = nodes.WithPart(span, column, field, value)
    return (SetColumn(span, column, whole),)


def whole_assignment(
    span: Span, target: Expression, value: Expression
) -> tuple[nodes.Column, Expression]:
    """`a[1] = x` gives all of `a` a new value."""
    match target:
        case nodes.Column():
            return target, value
        case nodes.Parameter():
            return nodes.Column(target.span, (f"${target.index + 1}",)), value
        case nodes.Subscript(array=nodes.Column() as column):
            return column, nodes.WithPart(span, column, target.index, value)
    raise RefusalError(span, "assigning to a slice or to a part of a part")


@builds
def row_assignment(
    span: Span, first: Expression, others: tuple[Expression, ...], row: Expression
) -> tuple[SetColumn, ...]:
    targets = (first, *others)
    values: list[Any]
    match row:
        case nodes.RowValue() if not any(isinstance(each, nodes.AllColumns) for each in row.fields):
            values = list(row.fields)
        case nodes.Subquery(query=nodes.Query(body=nodes.Select() as body) as query):
            values = [
                nodes.Subquery(span, replace(query, body=replace(body, items=(item,))))
                for item in body.items
            ]
            is_plain = all(isinstance(item, nodes.SelectItem) for item in body.items)
            if not is_plain or query.order_by or body.group_by or body.distinct:
                raise RefusalError(span, "SET (a, b) = from a query with *, ORDER BY or grouping")
        case _:
            raise RefusalError(span, "SET (a, b) = from anything but a row or a SELECT")
    if len(values) != len(targets):
        raise ParseError("number of columns does not match number of values", span)
    return tuple(assignment(span, *pair)[0] for pair in zip(targets, values, strict=True))
