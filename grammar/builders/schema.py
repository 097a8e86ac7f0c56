"""Indexes, views, types, sequences and schemas."""

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import Options, builds, refuses, variant
from dialogsql.grammar.nodes import Expression, Name
from dialogsql.grammar.source import Span

refuses("refuse_postgres_type", "an enum or composite type")


@builds
def create_index(
    span: Span,
    unique: bool,
    clustered: bool,
    if_not_exists: bool,
    name: str | None,
    table: Name,
    columns: tuple[str, ...],
    included: tuple[str, ...],
    where: Expression | None,
    settings: tuple[nodes.Setting, ...] = (),
) -> nodes.CreateIndex:
    head = span, name or "", table, columns, unique
    return nodes.CreateIndex(
        *head, where, clustered, if_not_exists, included=included, settings=settings
    )


@builds
def create_view(
    span: Span,
    name: Name,
    columns: tuple[str, ...],
    options: frozenset[str],
    query: nodes.Query,
    mode: str = "CREATE",
) -> nodes.CreateView:
    return nodes.CreateView(span, mode, name, columns, query, options)


@builds
def create_alias_type(
    span: Span, name: Name, base: nodes.TypeName, nullable: bool | None
) -> nodes.CreateAliasType:
    return nodes.CreateAliasType(span, name, base, nullable is not False)


@builds
def create_sequence(
    span: Span, if_not_exists: bool, name: Name, options: Options, mode: str = "CREATE"
) -> nodes.CreateSequence:
    number = {key: value for key, value in options.items() if type(value) is int}.get
    return nodes.CreateSequence(
        span,
        mode,
        name,
        type=options.get("AS"),
        start=number("RESTART", number("START")),
        restart="RESTART" in options,
        increment=number("INCREMENT"),
        minimum=number("MINVALUE"),
        maximum=number("MAXVALUE"),
        cycle=options.get("CYCLE"),
        if_not_exists=if_not_exists,
    )


@builds
def alter_sequence(span: Span, name: Name, options: Options) -> nodes.CreateSequence:
    return create_sequence(span, False, name, options, "ALTER")


@builds
def create_schema(span: Span, if_not_exists: bool, name: Name) -> nodes.CreateSchema:
    return nodes.CreateSchema(span, name, if_not_exists)


@builds
def create_xml_schema_collection(
    span: Span, name: Name, schemas: Expression, mode: str = "CREATE"
) -> nodes.CreateXmlSchemaCollection:
    return nodes.CreateXmlSchemaCollection(span, mode, name, schemas)


variant("alter_view", create_view, mode="ALTER")
variant("create_or_alter_view", create_view, mode="CREATE OR ALTER")
variant("alter_xml_schema_collection", create_xml_schema_collection, mode="ALTER")
