"""Types that users define, and the step from a type as written to an `SqlType`."""

from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject, qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.places import at
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.type_names import resolve_type
from dialogsql.interpreter.values.types import SqlType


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
    if isinstance(alias := find_user_type(name, scope), AliasType):
        return alias.base
    if name.xml_collection is not None:
        from dialogsql.interpreter.xml.typed import typed_xml

        return typed_xml(name.xml_collection, scope)
    try:
        return resolve_type(name.name, name.arguments, default_length)
    except SqlError as error:
        raise at(name.span, error) from None
