"""Types that users define, and the step from a type as written to an `SqlType`."""

from dataclasses import replace

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject, qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import home_of
from dialogsql.interpreter.runtime.departures import wants_tsql
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.type_names import resolve_type
from dialogsql.interpreter.values.types import (
    INT,
    OLD_LARGE_TYPES,
    ROWVERSION,
    TEXT,
    XML,
    Collation,
    SqlType,
    TypedXml,
)
from dialogsql.interpreter.values.xml.document import Xml


class ResolvedType(nodes.TypeName):
    """The type of a column that SELECT ... INTO made, which nobody wrote."""

    resolved: SqlType = INT


class AliasType(SchemaObject):
    type_code = "TY"
    type_description = "ALIAS_TYPE"
    noun = "type"

    base: SqlType
    nullable: bool


class TableType(SchemaObject):
    type_code = "TT"
    type_description = "TYPE_TABLE"
    noun = "type"

    definition: nodes.TableDefinition


def find_user_type(name: nodes.TypeName, scope: Scope) -> SchemaObject | None:
    key = qualified(name.schema or DEFAULT_SCHEMA, name.name)
    return scope.database.types.get(scope.transaction, key)


def sql_type(name: nodes.TypeName, scope: Scope, default_length: int = 1) -> SqlType:
    """See `resolve_type` for `default_length`."""
    if isinstance(name, ResolvedType):
        return name.resolved
    if isinstance(alias := find_user_type(name, scope), AliasType):
        return alias.base
    if name.xml_collection is not None:
        return typed_xml(name.xml_collection, scope, is_document=name.is_document)
    if wants_tsql(scope.dialect, scope.session) and (own := _as_sql_server_has_it(name, scope)):
        return own
    try:
        return resolve_type(name.name, name.arguments, default_length)
    except SqlError as error:
        raise at(name.span, error) from None


def _as_sql_server_has_it(name: nodes.TypeName, scope: Scope) -> SqlType | None:
    """Two names mean other types to SQL Server than to PostgreSQL, and some mean none."""
    scope.session.server.state.has_old_types |= name.name in OLD_LARGE_TYPES
    if name.name in _ONLY_POSTGRES or " zone" in name.name:
        scope.reject_as_tsql(name, 2715, f'"{name.name}" is not a type of SQL Server')
    return _OWN_MEANINGS.get(name.name) if scope.dialect.name == "tsql" else None


_OWN_MEANINGS = {"timestamp": ROWVERSION, "text": replace(TEXT, collation=Collation.DEFAULT)}
_ONLY_POSTGRES = frozenset(
    {"bool", "boolean", "bytea", "float4", "float8", "int2", "int4", "int8", "interval", "jsonb"}
    | {"name", "oid", "regclass", "timestamptz", "uuid", "void"}
)

# SQL Server's numbers, by the words of the fault.
_NUMBERS = {"No schema declares it": 6913, "is not a valid value": 6926, "The value": 6926}
_OTHER_FAULT = 6965


def typed_xml(name: nodes.Name, scope: Scope, *, is_document: bool = False) -> TypedXml:
    """`xml(collection)` takes only values that fit an XML schema collection."""
    home = home_of(name, scope)
    collections = home.database.broker.schema_collections
    declared = collections.get(scope.transaction, qualified(home.schema, home.name))
    if declared is None:
        raise compile_error(name, 6314, f'XML schema collection "{name}" does not exist', "42704")

    def validate(value: Xml) -> Xml:
        if is_document and len(list(value.root.iterchildren("*"))) != 1:
            message = "an xml(DOCUMENT ...) value must have exactly one element at its top"
            raise SqlError(6901, message, sqlstate="2200M", aborts=Aborts.BATCH)
        if fault := declared.latest().fault_in(value.root):
            number = next((n for words, n in _NUMBERS.items() if words in fault), _OTHER_FAULT)
            message = f'the XML does not fit schema collection "{declared.name}"'
            raise SqlError(number, message, sqlstate="2200M", detail=fault, aborts=Aborts.BATCH)
        return value

    return TypedXml(XML.name, XML.family, validate=validate)
