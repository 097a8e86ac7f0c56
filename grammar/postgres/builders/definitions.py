"""CREATE, for tables, indexes, types and sequences."""

from dataclasses import replace
from typing import Any, NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import schema
from dialogsql.grammar.builders.registry import Options, RefusalError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Constraint, Expression, Name, TableDefinition
from dialogsql.grammar.postgres.builders.changes import columns_and_expressions
from dialogsql.grammar.postgres.builders.registry import builds, refuses
from dialogsql.grammar.source import Span

_LIKE_OPTIONS = ("DEFAULTS", "CONSTRAINTS", "INDEXES", "IDENTITY", "GENERATED")

refuses("refuse_partitions", "a partitioned table")
refuses("refuse_inheritance", "table inheritance")
refuses("refuse_exclusion", "an exclusion constraint")
refuses("refuse_using_index", "a constraint made from an index")
refuses("refuse_temporary", "a temporary view")
refuses("refuse_base_type", "a base type or a range type")


class Computed(NamedTuple):
    value: Expression


class TableConstraint(NamedTuple):
    constraint: Constraint
    is_verified: bool


@builds
def named_constraint(span: Span, name: str | None, option: object) -> object:
    return replace(option, name=name) if isinstance(option, Constraint) else option


@builds
def default_value(span: Span, value: Expression) -> Constraint:
    return nodes.DefaultConstraint(span, None, "", value, with_values=True)


@builds
def check(span: Span, condition: Expression) -> Constraint:
    return nodes.CheckConstraint(span, None, condition)


@builds
def key_constraint(span: Span, kind: str, columns: tuple[str, ...] = ()) -> Constraint:
    return nodes.KeyConstraint(
        span, None, kind == "PRIMARY KEY", columns, nulls_differ="NOT" not in kind
    )


@builds
def foreign_key(
    span: Span, columns: tuple[str, ...], table: Name, referenced: tuple[str, ...]
) -> Constraint:
    return nodes.ForeignKey(span, None, columns, table, referenced)


@builds
def column_foreign_key(span: Span, table: Name, referenced: tuple[str, ...]) -> Constraint:
    return foreign_key(span, (), table, referenced)


@builds
def computed(span: Span, generation: str, value: Expression) -> Computed:
    return Computed(value)


@builds
def identity(span: Span, generation: str, options: Options | None) -> nodes.Generation:
    name = (options or {}).get("SEQUENCE", Name(span, ("",)))
    sequence = schema.create_sequence(span, False, name, options or {})
    return nodes.Generation(span, generation == "ALWAYS", sequence)


def _with_attribute(span: Span, constraint: Constraint | None, attribute: str) -> Constraint:
    defers = attribute in ("DEFERRABLE", "INITIALLY DEFERRED")
    if constraint is None:
        raise ParseError(f"misplaced {attribute} clause", span)
    if not isinstance(constraint, nodes.ForeignKey):
        if defers:
            raise RefusalError(span, "a deferrable constraint other than a foreign key")
        return constraint
    if defers:
        is_deferred = constraint.is_deferred or attribute == "INITIALLY DEFERRED"
        return replace(constraint, is_deferrable=True, is_deferred=is_deferred)
    if attribute.startswith("ON DELETE"):
        return replace(constraint, on_delete=attribute.removeprefix("ON DELETE "))
    if attribute.startswith("ON UPDATE"):
        return replace(constraint, on_update=attribute.removeprefix("ON UPDATE "))
    return constraint


@builds
def table_constraint(
    span: Span, name: str | None, constraint: Constraint, *attributes: str | None
) -> TableConstraint:
    for attribute in filter(None, attributes):
        constraint = _with_attribute(span, constraint, attribute)
    return TableConstraint(replace(constraint, name=name), "NOT VALID" not in attributes)


@builds
def column_definition(
    span: Span, name: str, written: nodes.TypeName, *options: Any
) -> TableDefinition:
    column = nodes.ColumnDefinition(span, name, written)
    constraints: list[Constraint] = []
    for option in options:
        match option:
            case bool():
                if column.nullable == (not option):
                    raise ParseError(
                        f'conflicting NULL/NOT NULL declarations for column "{name}"', span
                    )
                column = replace(column, nullable=option)
            case str():
                constraints.append(
                    _with_attribute(span, constraints.pop() if constraints else None, option)
                )
            case Computed(value):
                column = replace(column, computed=value)
            case nodes.Generation():
                column = replace(column, generation=option)
            case nodes.DefaultConstraint():
                constraints.append(replace(option, name=None, column=name))
            case nodes.KeyConstraint() | nodes.ForeignKey():
                constraints.append(replace(option, columns=(name,)))
            case Constraint():
                constraints.append(option)
    return TableDefinition(span, (column,), tuple(constraints))


@builds
def like_table(span: Span, table: Name, *options: str) -> nodes.LikeTable:
    included: set[str] = set()
    for verb, what in map(str.split, options):
        named = set(_LIKE_OPTIONS) if what == "ALL" else {what}
        included = included | named if verb == "INCLUDING" else included - named
    return nodes.LikeTable(span, table, frozenset(included))


def _on_commit(options: frozenset[str]) -> str | None:
    return next((each for each in ("DROP", "DELETE ROWS") if f"ON COMMIT {each}" in options), None)


@builds
def create_table(
    span: Span,
    is_temporary: bool,
    if_not_exists: bool,
    name: Name,
    elements: tuple[TableDefinition | TableConstraint | nodes.LikeTable, ...] | None,
    options: frozenset[str],
) -> nodes.Statement:
    columns: list[nodes.ColumnDefinition] = []
    constraints: list[Constraint] = []
    likes = []
    for element in elements or ():
        if isinstance(element, TableDefinition):
            columns += element.columns
            constraints += element.constraints
        elif isinstance(element, TableConstraint):
            constraints.append(element.constraint)
        else:
            likes.append(replace(element, position=len(columns)))
    definition = TableDefinition(span, tuple(columns), tuple(constraints))
    return nodes.CreatePostgresTable(
        span, name, if_not_exists, is_temporary, _on_commit(options), definition, tuple(likes)
    )


@builds
def create_table_as(
    span: Span,
    is_temporary: bool,
    if_not_exists: bool,
    name: Name,
    options: frozenset[str],
    query: nodes.Query,
    has_data: bool,
) -> nodes.Statement:
    return nodes.CreatePostgresTable(
        span, name, if_not_exists, is_temporary, _on_commit(options), query, (), has_data
    )


@builds
def create_table_named_as(
    span: Span,
    is_temporary: bool,
    if_not_exists: bool,
    name: Name,
    columns: tuple[str, ...],
    options: frozenset[str],
    query: nodes.Query,
    has_data: bool,
) -> nodes.Statement:
    source = nodes.DerivedTable(query.span, query, name.name, columns)
    renaming = nodes.Select(span, False, None, (nodes.Star(span),), None, source, None, (), None)
    renamed = nodes.Query(span, renaming)
    return create_table_as(span, is_temporary, if_not_exists, name, options, renamed, has_data)


@builds
def create_index(
    span: Span,
    unique: bool,
    concurrently: bool,
    if_not_exists: bool,
    name: str | None,
    table: Name,
    parts: tuple[Expression, ...],
    nulls_differ: bool,
    where: Expression | None,
) -> nodes.Statement:
    columns, expressions = columns_and_expressions(parts)
    index = nodes.CreateIndex(
        span,
        name or "",
        table,
        columns,
        unique,
        where,
        False,
        if_not_exists,
        expressions=expressions,
        nulls_differ=nulls_differ,
    )
    return nodes.CreatePostgresIndex(span, index, concurrently)


@builds
def create_view(
    span: Span, replaces: bool, name: Name, columns: tuple[str, ...], query: nodes.Query
) -> nodes.Statement:
    return nodes.CreateView(span, "CREATE OR ALTER" if replaces else "CREATE", name, columns, query)


@builds
def create_enum(span: Span, name: Name, labels: tuple[str, ...] | None) -> nodes.Statement:
    return nodes.CreateEnum(span, name, labels or ())


@builds
def create_composite(
    span: Span, name: Name, fields: tuple[TableDefinition, ...]
) -> nodes.Statement:
    columns = [field.columns[0] for field in fields]
    return nodes.CreateComposite(
        span, name, tuple((each.name, each.type) for each in columns if each.type)
    )


@builds
def create_domain(span: Span, name: Name, base: nodes.TypeName, *options: Any) -> nodes.Statement:
    written = column_definition(span, "value", base, *options)
    default, checks = None, []
    for constraint in written.constraints:
        if isinstance(constraint, nodes.DefaultConstraint):
            default = constraint.value
        elif isinstance(constraint, nodes.CheckConstraint):
            checks.append(constraint)
        else:
            raise ParseError("a domain cannot have a key", constraint.span)
    nullable = written.columns[0].nullable is not False
    return nodes.CreateDomain(span, name, base, default, nullable, tuple(checks))


@builds
def create_sequence(
    span: Span, is_temporary: bool, if_not_exists: bool, name: Name, options: Options
) -> nodes.Statement:
    name = replace(name, parts=("pg_temp", name.name)) if is_temporary else name
    sequence = schema.create_sequence(span, if_not_exists, name, options)
    return nodes.CreatePostgresSequence(span, sequence, options.get("OWNED"))


@builds
def create_extension(span: Span, if_not_exists: bool, name: str, _: object) -> nodes.Statement:
    return nodes.CreateExtension(span, if_not_exists, name)


@builds
def create_database(span: Span, name: Name, clauses: tuple[Any, ...]) -> nodes.Statement:
    words = [token.text.lower().strip('"') for token in clauses if token.key != "="]
    if "template" in words and words[words.index("template") + 1 :][:1] not in (
        ["template0"],
        ["template1"],
    ):
        raise RefusalError(span, "copying a database with TEMPLATE")
    return nodes.CreateDatabase(span, name)
