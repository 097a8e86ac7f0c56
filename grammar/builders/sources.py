"""What FROM reads: tables, joins and hints."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import expressions
from dialogsql.grammar.builders.registry import RefusalError, builds, refuses
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, TableSource
from dialogsql.grammar.source import Span

TABLE_HINTS = frozenset(
    {"NOLOCK", "READUNCOMMITTED", "READCOMMITTED", "READCOMMITTEDLOCK", "REPEATABLEREAD"}
    | {"SERIALIZABLE", "SNAPSHOT", "HOLDLOCK", "UPDLOCK", "XLOCK", "READPAST", "NOWAIT"}
    | {"ROWLOCK", "PAGLOCK", "TABLOCK", "TABLOCKX", "INDEX", "FORCESEEK", "FORCESCAN", "NOEXPAND"}
    | {"KEEPIDENTITY", "KEEPDEFAULTS", "IGNORE_CONSTRAINTS", "IGNORE_TRIGGERS", "FASTFIRSTROW"}
)

# PIVOT or UNPIVOT, which applies to all that is joined before it.
Turn = Callable[[TableSource], TableSource]

refuses("refuse_join_using", "JOIN ... USING")


@builds
def table_hint(span: Span, hint: str) -> str:
    if hint not in TABLE_HINTS:
        raise ParseError(f"{hint} is not a table hint", span, 321)
    if hint in ("KEEPIDENTITY", "KEEPDEFAULTS", "IGNORE_CONSTRAINTS", "IGNORE_TRIGGERS"):
        raise ParseError(f"the hint {hint} is only for an INSERT from OPENROWSET", span, 8171)
    return hint


@builds
def named_table(
    span: Span, name: Name | nodes.Variable, alias: str | None, hints: tuple[str, ...] | None
) -> nodes.NamedTable:
    if isinstance(name, Name) and len(name.parts) > 3:
        raise RefusalError(span, "a linked server")
    return nodes.NamedTable(span, name, alias, hints or ())


def locking(body: nodes.QueryBody, hints: tuple[str, ...], names: Sequence[str]) -> nodes.QueryBody:
    """FOR UPDATE [OF names]. In a T-SQL cursor those are columns, and then it locks every table."""
    if isinstance(body, nodes.Query):
        return replace(body, body=locking(body.body, hints, names))
    if not isinstance(body, nodes.Select) or body.source is None:
        return body
    named = {_exposed(each) for each in nodes.walk(body.source)}.intersection(names)
    return replace(body, source=_with_hints(body.source, hints, named))


def _with_hints(source: TableSource, hints: tuple[str, ...], only: set[str]) -> TableSource:
    if isinstance(source, nodes.Joined):
        joins = (
            replace(each, source=_with_hints(each.source, hints, only)) for each in source.joins
        )
        return replace(source, first=_with_hints(source.first, hints, only), joins=tuple(joins))
    if only and _exposed(source) not in only:
        return source
    if isinstance(source, nodes.DerivedTable):
        return replace(
            source, query=replace(source.query, body=locking(source.query.body, hints, ()))
        )
    if isinstance(source, nodes.NamedTable):
        return replace(source, hints=source.hints + hints)
    return source


def _exposed(source: nodes.Node) -> str:
    if isinstance(source, nodes.NamedTable):
        return (source.alias or source.name.name).lower()
    return (source.alias or "").lower() if isinstance(source, nodes.DerivedTable) else ""


@builds
def derived_table(
    span: Span, query: nodes.Query, alias: str | None, columns: tuple[str, ...] | None = None
) -> nodes.DerivedTable:
    return nodes.DerivedTable(span, query, alias, columns or ())


@builds
def table_call(span: Span, name: Name, values: tuple[Expression, ...] | None) -> Expression:
    return expressions.call(span, name, expressions.Arguments(values or ()))


@builds
def function_table(
    span: Span,
    call: nodes.Call | nodes.XmlMethod,
    json_columns: tuple[nodes.JsonColumn, ...] | None,
    alias: str | None,
    columns: tuple[str, ...] | None,
) -> TableSource:
    if isinstance(call, nodes.Call) and call.arguments:
        # `table (NOLOCK)`, an old spelling, looks like a call.
        words = [value.name.upper() for value in call.arguments if isinstance(value, nodes.Column)]
        if len(words) == len(call.arguments) and TABLE_HINTS.issuperset(words):
            return named_table(span, call.name, alias, tuple(words))
    return nodes.FunctionTable(span, call, alias, columns or (), json_columns or ())


@builds
def function_table_like(
    span: Span, call: nodes.Call | nodes.XmlMethod, table: Name, alias: str | None
) -> TableSource:
    return nodes.FunctionTable(span, call, alias, (), (), table)


@builds
def join(span: Span, kind: str, source: TableSource, condition: Expression) -> nodes.Join:
    return nodes.Join(span, kind.partition(" ")[0] or "INNER", source, condition)


@builds
def cross_join(span: Span, kind: str, source: TableSource) -> nodes.Join:
    return nodes.Join(span, kind.removesuffix(" JOIN"), source, None)


@builds
def pivot(span: Span, call: Expression, column: Name, values: tuple[str, ...], alias: str) -> Turn:
    if not isinstance(call, nodes.Call):
        raise ParseError("PIVOT needs an aggregate, such as SUM(column)", call.span)
    pivoted = nodes.Column(column.span, column.parts)
    return lambda source: nodes.Pivot(span, source, call, pivoted, values, alias)


@builds
def unpivot(span: Span, value: str, name: str, columns: tuple[str, ...], alias: str) -> Turn:
    return lambda source: nodes.Unpivot(span, source, value, name, columns, alias)


@builds
def joined(span: Span, first: TableSource, *steps: nodes.Join | Turn) -> TableSource:
    joins: list[nodes.Join] = []
    for step in steps:
        if isinstance(step, nodes.Join):
            joins.append(step)
        else:
            first, joins = step(nodes.Joined(span, first, tuple(joins)) if joins else first), []
    return nodes.Joined(span, first, tuple(joins)) if joins else first


@builds
def cross_product(span: Span, first: TableSource, *others: TableSource) -> TableSource:
    return joined(span, first, *(nodes.Join(other.span, "CROSS", other, None) for other in others))
