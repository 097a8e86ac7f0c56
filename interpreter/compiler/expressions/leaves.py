"""Expressions with nothing inside them: constants, variables and columns."""

from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.engine.suggestions import did_you_mean, nearest
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.gaps import MISSING_FUNCTIONS, as_gap, is_system_name
from dialogsql.interpreter.compiler.expressions.dispatch import compiles, variable_type
from dialogsql.interpreter.compiler.functions import SCALARS
from dialogsql.interpreter.compiler.plpgsql.variables import read, with_label_joined
from dialogsql.interpreter.compiler.queries import joins
from dialogsql.interpreter.compiler.query_scopes import (
    ColumnReference,
    FoundColumn,
    QueryScope,
    Source,
    as_query_scope,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, literal
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.types import MONEY, Value, compared_exactly, record

_SYSTEM_COLUMNS = ("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid")


@compiles(nodes.Literal)
def _literal(node: nodes.Literal, scope: Scope) -> Compiled:
    compiled = literal(node.value, unicode=node.kind == "nstring")
    if scope.dialect.compares_text_exactly:
        return compiled._replace(type=compared_exactly(compiled.type))
    return convert(compiled, MONEY, scope.rules) if node.kind == "money" else compiled


@compiles(nodes.Default)
def _default(node: nodes.Default, scope: Scope) -> Compiled:
    message = "DEFAULT can only stand for the whole value of a column or an argument"
    raise compile_error(node, 156, message, "42601", severity=15)


@compiles(nodes.Variable)
def _variable(node: nodes.Variable, scope: Scope) -> Compiled:
    key = node.key
    return Compiled(variable_type(node, scope), lambda frame: frame.values[key])


@compiles(nodes.Parameter)
def _parameter(node: nodes.Parameter, scope: Scope) -> Compiled:
    if argument := read(node, (f"${node.index + 1}",), scope):
        return argument
    key = f"${node.index}"
    if key not in scope.variables:
        raise compile_error(node, 8178, f"parameter {node.index + 1} has no value", "42P02")
    return Compiled(scope.variables[key], lambda frame: frame.values[key])


@compiles(nodes.SystemVariable)
def _system_variable(node: nodes.SystemVariable, scope: Scope) -> Compiled:
    if (function := SCALARS.find(node.name)) is None:
        if node.name in MISSING_FUNCTIONS:
            raise unsupported(node.name)
        hint = did_you_mean(node.name, (each.name for each in SCALARS.all()))
        raise compile_error(node, 137, f"there is no {node.name}", "42703", hint, severity=15)
    return function.compile((), scope.rules)


@compiles(FoundColumn)
@compiles(nodes.Column)
def _column(node: nodes.Column, outer: Scope) -> Compiled:
    """A name means the first of these that it can: a variable, a column, a source's whole row."""
    scope = as_query_scope(outer)
    if scope.locals and (variable := _local(node, scope)):
        return variable
    if reference := scope.find_column(node):
        return scope.read(reference, node)
    if source := scope.find_source(node.parts):
        scope.reject_as_tsql(node, 207, f'"{node.name}" is a table, and not a column')
        return _whole_row(source, node, scope)
    if len(node.parts) > 1 and not scope.find_source(node.parts[:-1]):
        raise unknown_source(node, node.parts[:-1], scope, 4104)
    message = f'column "{".".join(node.parts)}" does not exist'
    error = compile_error(node, 207, message, "42703", _column_hint(node, scope))
    tables = (source.node for level in scope.levels() for source in level.sources)
    names = (each.name for each in tables if isinstance(each, nodes.NamedTable))
    named = [name for name in names if isinstance(name, nodes.Name)]
    if scope.is_postgres and named and node.name in _SYSTEM_COLUMNS:
        raise unsupported(
            f"the system column {node.name}", "Name the row by its primary key instead."
        )
    if scope.is_postgres and any(_is_postgres_view(name) for name in named):
        raise unsupported(f"the catalog's column {node.name}", "Its views have only some columns.")
    if any(map(is_system_name, named)):
        raise as_gap(error, "A system view here has only some of SQL Server's columns.")
    raise error


def _is_postgres_view(name: nodes.Name) -> bool:
    return name.schema == "information_schema" or name.name.startswith("pg_")


def _local(node: nodes.Column, scope: QueryScope) -> Compiled | None:
    """A PL/pgSQL variable, such as NEW, or one of its fields."""

    if with_label_joined(node.parts, scope)[0].lower() not in scope.locals:
        return None
    is_column = scope.find_column(node) is not None
    if is_column and (scope.variable_conflict == "use_column" or isinstance(node, FoundColumn)):
        return None
    variable = read(node, node.parts, scope)
    if variable and is_column:
        hint = "It is both a variable and a column. Rename the variable, or write table.column."
        message = f'column reference "{".".join(node.parts)}" is ambiguous'
        raise compile_error(node, 209, message, "42702", hint)
    return variable


def _whole_row(source: Source, node: nodes.Column, scope: QueryScope) -> Compiled:
    slot, width = source.slot, len(source.columns)
    if width == 1 and isinstance(source.node, nodes.FunctionTable):  # generate_series(1, 9) AS n
        return scope.read(ColumnReference(source, 0), node)
    for position in range(width):
        scope.read(ColumnReference(source, position), node)
    may_be_absent = scope.is_postgres and source.is_optional

    def evaluate(frame: Frame) -> Value:
        is_null = may_be_absent and joins.is_absent(source, frame)
        return None if is_null else tuple(frame.rows[slot][:width])

    return Compiled(record(source.columns), evaluate)


def unknown_source(
    node: nodes.Node, qualifier: tuple[str, ...], scope: QueryScope, number: int
) -> SqlError:
    sources = [source for level in scope.levels() for source in level.sources]
    hint = _suggestion(qualifier[-1], [source.name for source in sources])
    for source in sources:
        table = source.node
        if isinstance(table, nodes.NamedTable) and table.name.name.lower() == qualifier[-1].lower():
            hint = f'Here that table is called "{source.name}".'
    message = f'there is no table or alias "{".".join(qualifier)}" in reach here'
    return compile_error(node, number, message, "42P01", hint)


def _column_hint(node: nodes.Column, scope: QueryScope) -> str | None:
    name = node.name.lower()
    sources = [source for level in scope.levels() for source in level.sources]
    for source in sources:
        if source.positions_of(name) and source.name:
            return f"Did you mean {source.name}.{node.name}?"
    if f"@{name}" in scope.variables:
        return f"Did you mean the variable @{node.name}?"
    if name in map(str.lower, scope.aliases):
        return "An alias from the select list can only stand alone in ORDER BY or GROUP BY."
    hint = _suggestion(name, [column.name for source in sources for column in source.columns])
    if hint is None and node.span.text.startswith('"'):
        return "Double quotes make a name. A string takes single quotes."
    return hint


def _suggestion(name: str, candidates: list[str]) -> str | None:
    match = nearest(name, candidates)
    return None if match is None or match.lower() == name.lower() else f'Did you mean "{match}"?'
