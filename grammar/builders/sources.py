"""What FROM reads: tables, joins and hints."""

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

refuses("refuse_join_using", "JOIN ... USING")


@builds
def table_hint(span: Span, hint: str) -> str:
    if hint not in TABLE_HINTS:
        raise ParseError(f"{hint} is not a table hint", span, 321)
    return hint


@builds
def named_table(
    span: Span, name: Name | nodes.Variable, alias: str | None, hints: tuple[str, ...] | None
) -> nodes.NamedTable:
    if isinstance(name, Name) and len(name.parts) > 3:
        raise RefusalError(span, "a linked server")
    return nodes.NamedTable(span, name, alias, hints or ())


def with_hints(source: TableSource, hints: tuple[str, ...]) -> TableSource:
    """The same source, with these hints on each table that it names directly."""
    match source:
        case nodes.NamedTable(span, name, alias, own):
            return nodes.NamedTable(span, name, alias, own + hints)
        case nodes.Joined(span, first, joins):
            steps = (
                nodes.Join(j.span, j.kind, with_hints(j.source, hints), j.condition) for j in joins
            )
            return nodes.Joined(span, with_hints(first, hints), tuple(steps))
    return source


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
def join(span: Span, kind: str, source: TableSource, condition: Expression) -> nodes.Join:
    return nodes.Join(span, kind.partition(" ")[0] or "INNER", source, condition)


@builds
def cross_join(span: Span, kind: str, source: TableSource) -> nodes.Join:
    return nodes.Join(span, kind.removesuffix(" JOIN"), source, None)


@builds
def joined(span: Span, first: TableSource, *joins: nodes.Join) -> nodes.Joined:
    return nodes.Joined(span, first, joins)


@builds
def cross_product(span: Span, first: TableSource, *others: TableSource) -> nodes.Joined:
    return joined(span, first, *(nodes.Join(other.span, "CROSS", other, None) for other in others))
