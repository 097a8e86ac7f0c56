"""The list after SELECT, RECEIVE or OUTPUT. It gives columns or sets variables, never both."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression, variable_type
from dialogsql.interpreter.compiler.expressions.leaves import unknown_source
from dialogsql.interpreter.compiler.expressions.rows import spread
from dialogsql.interpreter.compiler.queries.headings import UNNAMED, heading
from dialogsql.interpreter.compiler.query_scopes import (
    ColumnReference,
    QueryScope,
    SubqueryValues,
    visible_columns,
)
from dialogsql.interpreter.compiler.relations import AccessPath, Origin, ReadRequest, Rows, Scan
from dialogsql.interpreter.compiler.sorting import tuple_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error, located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import Column, Row


class Selected(NamedTuple):
    """One value of the list. A `*` gives many."""

    node: nodes.Node  # the expression, or the `*`
    value: Compiled
    name: str = UNNAMED
    is_named: bool = False  # by an alias or as a column, and not just for display
    reference: ColumnReference | None = None  # if it is a plain column
    variable: nodes.Variable | None = None


class SelectList(NamedTuple):
    columns: Sequence[Column]
    assigns: bool
    row: Callable[[Frame], Row]  # if the list assigns, this does so and gives an empty row


def compile_select_list(items: Sequence[nodes.Item], scope: QueryScope) -> SelectList:
    return select_list_of(compile_items(items, scope), scope)


def compile_items(items: Sequence[nodes.Item], scope: QueryScope) -> list[Selected]:
    selected = []
    for item in items:
        if isinstance(item, nodes.Assignment) != isinstance(items[0], nodes.Assignment):
            message = "a list cannot both set variables and return columns"
            raise compile_error(item, 141, message, "42601", "Use two statements.", severity=15)
        if isinstance(item, nodes.Star):
            selected += _expand_star(item, scope)
        elif isinstance(item, nodes.Assignment):
            selected.append(_value(item.value, None, scope)._replace(variable=item.variable))
        elif isinstance(item.expression, nodes.FieldOf):
            selected += [
                _value(each, item.alias, scope) for each in spread([item.expression], scope)
            ]
        else:
            selected.append(_value(item.expression, item.alias, scope))
    return selected


def select_list_of(selected: Sequence[Selected], scope: Scope) -> SelectList:
    assignments = [
        compile_assignment(each.variable, each.value, scope) for each in selected if each.variable
    ]
    if not assignments:
        columns = [
            Column(each.name, each.value.type, _may_be_null(each), each.is_named)
            for each in selected
        ]
        return SelectList(columns, False, tuple_of([each.value.evaluate for each in selected]))

    def assign_all(frame: Frame) -> Row:
        for assign in assignments:
            assign(frame)
        return ()

    return SelectList((), True, assign_all)


def _may_be_null(selected: Selected) -> bool:
    reference = selected.reference
    return reference is None or reference.column.nullable or reference.source.is_optional


def compile_assignment(
    variable: nodes.Variable, value: Compiled, scope: Scope
) -> Callable[[Frame], None]:
    with located(variable):
        evaluate = convert(value, variable_type(variable, scope), scope.rules).evaluate
    key = variable.key

    def assign(frame: Frame) -> None:
        frame.values[key] = evaluate(frame)

    return assign


def _value(node: nodes.Expression, alias: str | None, scope: QueryScope) -> Selected:
    value = compile_expression(node, scope)
    reference = scope.find_column(node) if isinstance(node, nodes.Column) else None
    name = heading(node) if alias is None else alias
    return Selected(node, value, name, alias is not None or reference is not None, reference)


def _expand_star(star: nodes.Star, scope: QueryScope) -> list[Selected]:
    if star.qualifier:
        if star.qualifier[0].lower() in scope.locals and not (
            scope.variable_conflict == "use_column" and scope.find_source(star.qualifier)
        ):  # a row variable of PL/pgSQL
            fields = spread([nodes.AllColumns(star.span, star.qualifier)], scope)
            return [_value(field, None, scope) for field in fields]
        if (named := scope.find_source(star.qualifier)) is None:
            raise unknown_source(star, star.qualifier, scope, 107)
        sources = [named]
        references = [ColumnReference(named, position) for position in range(len(named.columns))]
    else:
        sources = [source for source in scope.sources if not source.qualified_only]
        references = visible_columns(sources)
    if not sources:
        choices = " or ".join(f"{source.name}.*" for source in scope.sources)
        hint = f"Write {choices}." if choices else "Add FROM."
        raise compile_error(star, 263, "* has no table to take columns from", "42601", hint)
    return [
        Selected(star, scope.read(each, star), each.column.name, each.column.name != UNNAMED, each)
        for each in references
    ]


class CompiledQuery(NamedTuple):
    columns: Sequence[Column]
    read: Callable[[ReadRequest], AccessPath]  # its rows do their work as they are taken
    selected: Sequence[Selected] = ()  # of its first SELECT, if it has one
    assigns: bool = False
    origin: Origin | None = None
    # These two serve EXISTS. The first gives a round for each row, and evaluates no select list.
    rounds: Callable[[], Scan] | None = None
    correlated_values: Callable[[], list[SubqueryValues]] = list

    def all_rows(self) -> Rows:
        return self.read(ReadRequest(range(len(self.columns)))).rows


def fixed_query(
    columns: Sequence[Column], rows: Rows, selected: Sequence[Selected] = ()
) -> CompiledQuery:
    """A query that gives the same rows whatever its reader wants."""
    return CompiledQuery(columns, lambda request: AccessPath(rows, is_direct=False), selected)
