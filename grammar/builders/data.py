"""INSERT, UPDATE, DELETE and MERGE."""

from dataclasses import replace
from typing import Any, NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import expressions, sources
from dialogsql.grammar.builders.registry import builds, refuses
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, NamedTable, Output, Top, Variable, With
from dialogsql.grammar.source import Span

refuses("refuse_changing_with", "INSERT, UPDATE or DELETE inside WITH")
refuses("refuse_change_in_from", "INSERT, UPDATE, DELETE or MERGE inside FROM")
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
    max_recursion: int | None = None,
) -> nodes.Update:
    with_clause = _hinted(span, with_clause, max_recursion)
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
    max_recursion: int | None = None,
) -> nodes.Delete:
    with_clause = _hinted(span, with_clause, max_recursion)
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


def _hinted(span: Span, clause: With | None, max_recursion: int | None) -> With | None:
    if max_recursion is None:
        return clause
    return replace(clause or With(span, (), ()), max_recursion=max_recursion)


# What follows THEN, as the last fields of a `MergeClause`.
MergeAction = tuple[Any, ...]
_MERGE_ACTIONS = {
    "MATCHED": ("UPDATE", "DELETE"),
    "NOT MATCHED": ("INSERT",),
    "NOT MATCHED BY SOURCE": ("UPDATE", "DELETE"),
}


@builds
def merge(
    span: Span,
    with_clause: With | None,
    top: Top | None,
    target: NamedTable,
    source: nodes.TableSource,
    condition: Expression,
    clauses: tuple[nodes.MergeClause, ...],
    outputs: tuple[Output, ...] | None,
    max_recursion: int | None,
) -> nodes.Merge:
    with_clause = _hinted(span, with_clause, max_recursion)
    return nodes.Merge(span, target, source, condition, clauses, outputs or (), top, with_clause)


@builds
def merge_target(
    span: Span, name: Name | Variable, hints: tuple[str, ...] | None, alias: str | None
) -> NamedTable:
    return sources.named_table(span, name, alias, hints)


@builds
def merge_update(span: Span, assignments: tuple[nodes.SetColumn, ...]) -> MergeAction:
    return "UPDATE", assignments


@builds
def merge_delete(span: Span) -> MergeAction:
    return ("DELETE",)


@builds
def merge_insert(
    span: Span,
    columns: tuple[str, ...] | None = None,
    values: tuple[Expression, ...] | None = None,
) -> MergeAction:
    return "INSERT", (), columns or (), values


@builds
def merge_clause(
    span: Span, case: str, condition: Expression | None, action: MergeAction
) -> nodes.MergeClause:
    clause = nodes.MergeClause(span, case.removesuffix(" BY TARGET"), condition, *action)
    allowed = _MERGE_ACTIONS[clause.case]
    if clause.action not in allowed:
        message = f"WHEN {case} can {' or '.join(allowed)}, but not {clause.action}"
        raise ParseError(message, span, 10711)
    return clause


@builds
def merge_clauses(span: Span, *clauses: nodes.MergeClause) -> tuple[nodes.MergeClause, ...]:
    for position, clause in enumerate(clauses):
        for earlier in (each for each in clauses[:position] if each.case == clause.case):
            if earlier.action == clause.action:
                message = f"only one WHEN {clause.case} of a MERGE can {clause.action}"
                hint = "Join them into one, with CASE in its values."
                raise ParseError(message, clause.span, 10714, hint=hint)
            if earlier.condition is None:
                message = f"this can never apply: the WHEN {clause.case} before it has no AND"
                raise ParseError(message, clause.span, 5324)
    return clauses


@builds
def hinted_values(span: Span, rows: nodes.Values, max_recursion: int | None) -> nodes.Query:
    return nodes.Query(span, rows, max_recursion=max_recursion)
