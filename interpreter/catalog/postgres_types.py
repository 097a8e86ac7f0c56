"""From a name to a type or an object, in the `postgres` dialect, and from an oid back to a name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction

from dialogsql.engine.catalog import Settings
from dialogsql.engine.databases import Database, Schema
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject, qualified
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.parser import parse
from dialogsql.grammar.quoting import name_parts, postgres_name
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.catalog.names import find_object, object_by_id, schemas_to_search
from dialogsql.interpreter.catalog.postgres_names import postgres_schema, quote_ident
from dialogsql.interpreter.catalog.routines import PostgresFunction, View, functions_named
from dialogsql.interpreter.catalog.system_views import POSTGRES_VIEWS
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.runtime.places import at, located
from dialogsql.interpreter.runtime.scopes import TYPE_SYSTEMS, Scope
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.postgres.conversions import Conversions
from dialogsql.interpreter.values.postgres.types import (
    BUILT_INS,
    ROW_OFFSET,
    Named,
    array_of,
    built_in_type,
    failure,
    oid_of,
    shown,
)
from dialogsql.interpreter.values.types import Definition, SqlType, compared_exactly, record

PG_CATALOG = Schema("pg_catalog", 11)
PUBLIC_OID = 2200
_FIRST_USER_OID = 16384
# PostgreSQL's own numbers, which scripts compare with as 'pg_class'::regclass.
_CATALOG_OIDS = {"pg_type": 1247, "pg_attribute": 1249, "pg_proc": 1255, "pg_class": 1259}
_CATALOG_OIDS |= {"pg_constraint": 2606, "pg_namespace": 2615, "pg_trigger": 2620}

_BUILT_IN_BY_OID = {each.oid: each.type for each in BUILT_INS.values()}


class DefinedType(SchemaObject):
    """An enum, a domain or a composite type."""

    type_code = "TY"
    type_description = "POSTGRES_TYPE"
    noun = "type"
    dialect = POSTGRES

    type: SqlType
    search_path: Sequence[str] | None = None
    base: SqlType | None = None  # of a domain
    default: nodes.Expression | None = None
    # An enum's labels, each with its place in the order. A new one takes a place between two.
    labels: Settings[Mapping[str, Fraction]] | None = None


def schema_oid(schema: Schema) -> int:
    if schema is PG_CATALOG:
        return schema.schema_id
    return PUBLIC_OID if schema.name == DEFAULT_SCHEMA else _FIRST_USER_OID + schema.schema_id


def shortest_name(found: SchemaObject, scope: Scope) -> str:
    """With its schema only if the search path does not lead to it."""
    bare = nodes.Name(Span(Source(""), 0, 0), (found.name,))
    path = schemas_to_search(bare, found.database, scope)
    namespace = found.database.types if isinstance(found, DefinedType) else found.database.objects
    holders = (
        each for each in path if namespace.get(scope.transaction, qualified(each, found.name))
    )
    first = found.schema if isinstance(found, PostgresFunction) else next(holders, "")
    is_in_reach = first.lower() == found.schema.lower() and first in path
    parts = [found.name] if is_in_reach else [postgres_schema(found), found.name]
    return ".".join(quote_ident(str(postgres_name(part))) for part in parts)


def row_type_of(relation: Table | View) -> SqlType:
    columns = relation.shape.result_columns if isinstance(relation, Table) else relation.columns
    fields = [(column.name, compared_exactly(column.type)) for column in columns]
    defined = Definition(relation.object_id + ROW_OFFSET, quote_ident(str(relation.name)))
    return replace(record(fields), name="row", defined=defined)


def find_defined_type(name: nodes.Name, scope: Scope) -> DefinedType | None:
    for schema in schemas_to_search(name, scope.database, scope):
        found = scope.database.types.get(scope.transaction, qualified(schema, name.name))
        if isinstance(found, DefinedType):
            return found
    return None


def all_types(
    database: Database, transaction: Transaction
) -> Iterator[tuple[SqlType, SchemaObject | None]]:
    """Each type but the arrays, with the object that defines it."""
    yield from ((each.type, None) for each in BUILT_INS.values())
    for found in (*database.types.all(transaction), *database.objects.all(transaction)):
        if isinstance(found, DefinedType):
            yield found.type, found
        elif isinstance(found, Table | View):
            yield row_type_of(found), found


def type_numbered(oid: int, database: Database, transaction: Transaction) -> SqlType | None:
    if oid in _BUILT_IN_BY_OID:
        return _BUILT_IN_BY_OID[oid]
    for kind, _ in all_types(database, transaction):
        if oid_of(kind) == oid:
            return kind
        if kind.element is None and kind.name != "unknown" and oid == oid_of(array_of(kind)) != 0:
            return array_of(kind)
    return None


def name_in(text: str) -> nodes.Name:
    """A name that arrives as a string, as a regclass's does."""
    parts = name_parts(text)
    if not parts or not all(parts) or len(parts) > 3:
        raise failure("42602", "invalid name syntax")
    return nodes.Name(Span(Source(text), 0, len(text)), tuple(map(postgres_name, parts)))


class SessionTypes(Conversions):
    """The conversions, with what they need of one scope: its names and its time."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(self)
        self._scope = scope

    def named(self, written: nodes.TypeName) -> SqlType:
        with located(written):
            found = None
            if written.schema in (None, "pg_catalog"):
                found = built_in_type(written.name, written.arguments)
            found = found or self._users_type(written)
            return array_of(found) if written.is_array else found

    def numbered(self, oid: int) -> SqlType | None:
        return type_numbered(oid, self._scope.database, self._scope.transaction)

    def _users_type(self, written: nodes.TypeName) -> SqlType:
        name = nodes.Name(written.span, tuple(filter(None, (written.schema, written.name))))
        if written.arguments and (
            find_defined_type(name, self._scope) or find_object(name, self._scope)
        ):
            raise failure("42601", f'type modifier is not allowed for type "{name}"')
        if defined := find_defined_type(name, self._scope):
            return defined.type
        if isinstance(relation := find_object(name, self._scope), Table | View):
            return row_type_of(relation)
        raise at(written.span, failure("42704", f'type "{name}" does not exist'))

    def now(self) -> datetime:
        control = self._scope.session.control
        if control.now is None:
            control.now = self._scope.session.engine.clock.utc_now().replace(tzinfo=UTC)
        return control.now

    def object_named(self, kind: str, name: str) -> Named:
        scope = self._scope
        if name.isascii() and name.isdecimal() and len(name) < 11:
            return self.object_numbered(kind, int(name))
        if kind == "regtype":
            found = self.named(_type_in(name))
            return Named(oid_of(found), shown(found))
        written = name_in(name)
        if kind == "regnamespace":
            return self.object_numbered(kind, schema_oid(find_schema(written.name, scope)))
        if kind == "regproc":
            functions = functions_named(written, scope)
            if len(functions) != 1:
                raise failure(
                    "42725" if functions else "42883", f'no one function is called "{name}"'
                )
            return self.object_numbered(kind, functions[0].object_id)
        if written.name in _CATALOG_OIDS and written.schema in (None, "pg_catalog"):
            return Named(_CATALOG_OIDS[written.name], written.name)
        if (relation := find_object(written, scope)) is None:
            if POSTGRES_VIEWS.find(f"pg_catalog.{written.name}"):
                raise unsupported(f"{written.name} as a regclass")
            raise failure("42P01", f'relation "{written}" does not exist')
        return self.object_numbered(kind, relation.object_id)

    def object_numbered(self, kind: str, oid: int) -> Named:
        database, transaction = self._scope.database, self._scope.transaction
        if kind == "regtype":
            numbered = type_numbered(oid, database, transaction)
            return Named(oid, shown(numbered) if numbered else "" if oid else "-")
        if kind == "regnamespace":
            schemas = [PG_CATALOG, *database.schemas.all(transaction)]
            name = next((each.name for each in schemas if schema_oid(each) == oid), None)
            return Named(oid, "public" if oid == PUBLIC_OID else quote_ident(name) if name else "")
        found = object_by_id(database.objects, oid, transaction)
        return Named(oid, shortest_name(found, self._scope) if found else "" if oid else "-")


def find_schema(name: str, scope: Scope) -> Schema:
    if name == PG_CATALOG.name:
        return PG_CATALOG
    found = scope.database.schemas.get(
        scope.transaction, DEFAULT_SCHEMA if name == "public" else name
    )
    if found is None:
        raise failure("3F000", f'schema "{name}" does not exist')
    return found


def _type_in(text: str) -> nodes.TypeName:
    try:
        statements = parse(Source(f"SELECT CAST(NULL AS {text})"), dialect="postgres")
    except ParseError:
        statements = ()
    match statements:
        case [
            nodes.Query(
                body=nodes.Select(items=[nodes.SelectItem(expression=nodes.Cast() as cast)])
            )
        ]:
            return cast.type
    raise failure("42601", f'invalid type name "{text}"')


def conversions_of(scope: Scope) -> SessionTypes:
    """Also for a scope of another dialect, from which a PostgreSQL function is called."""
    own = scope.rules.types
    return own if isinstance(own, SessionTypes) else SessionTypes(scope)


def is_missing(error: SqlError) -> bool:
    """Whether the error says only that there is no such object."""
    return error.sqlstate in ("42P01", "42704", "42883", "3F000")


TYPE_SYSTEMS.add(POSTGRES.name, SessionTypes)
