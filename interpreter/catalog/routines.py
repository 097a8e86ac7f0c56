"""Procedures, functions and views, as the catalog keeps them."""

from collections.abc import Sequence
from zlib import crc32

from dialogsql.engine.databases import Database
from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import database_of, schemas_to_search
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.dialect import AUTO, Dialect
from dialogsql.interpreter.values.types import Column, SqlType

Declaration = nodes.Declaration | nodes.DeclareTable | nodes.ParameterDefinition


class Routine(SchemaObject):
    """A named body. Subclasses fill these in from their CREATE statement."""

    definition: nodes.Statement
    dialect: Dialect = AUTO  # the one that it was created in
    quoted_identifier = True
    parameters: Sequence[Declaration] = ()
    body: Sequence[nodes.Statement] = ()


class Procedure(Routine):
    type_code = "P"
    type_description = "SQL_STORED_PROCEDURE"
    noun = "procedure"

    parameters: Sequence[nodes.ParameterDefinition]


class View(SchemaObject):
    type_code = "V"
    type_description = "VIEW"
    noun = "view"

    definition: nodes.CreateView
    dialect: Dialect
    quoted_identifier = True
    search_path: Sequence[str] | None = None
    columns: Sequence[Column]  # as they were when it was made


class UserFunction(Routine):
    noun = "function"

    signature: Sequence[nodes.ParameterDefinition]  # the parameters that a caller gives


class ScalarFunction(UserFunction):
    type_code = "FN"
    type_description = "SQL_SCALAR_FUNCTION"

    definition: nodes.CreateScalarFunction
    returns: SqlType


class InlineFunction(UserFunction):
    type_code = "IF"
    type_description = "SQL_INLINE_TABLE_VALUED_FUNCTION"

    definition: nodes.CreateInlineFunction


class TableFunction(UserFunction):
    type_code = "TF"
    type_description = "SQL_TABLE_VALUED_FUNCTION"

    definition: nodes.CreateTableFunction


class PostgresFunction(Routine):
    """As in PostgreSQL, it may share its name with a table or a trigger."""

    type_code = "FN"
    type_description = "PLPGSQL_FUNCTION"
    noun = "function"

    definition: nodes.CreatePostgresFunction
    block: nodes.Steps
    heading_path: Sequence[str] | None = None  # by which the names in its heading were found
    settings: Sequence[tuple[str, str]] = ()  # its own SET

    def __init__(self, database: Database, schema: str, name: str) -> None:
        super().__init__(database, schema, name)
        self.key += "()"

    def set_signature(self, signature: str) -> None:
        """What tells it from the other overloads of its name."""
        self.key = f"{qualified(self.schema, self.name)}<{signature}>"

    @property
    def is_for_triggers(self) -> bool:
        return self.definition.returns.name == "trigger"


def functions_named(name: nodes.Name, scope: Scope) -> list[PostgresFunction]:
    """Its overloads. Of two with one signature, the one that comes first on the path counts."""
    if (database := database_of(name, scope)) is None:
        return []
    by_signature: dict[str, PostgresFunction] = {}
    schemas = schemas_to_search(name, database, scope)
    if name.schema is None and scope.is_postgres:
        schemas = schemas[1:]  # a temporary function must be called as pg_temp.name
    for schema in schemas:
        key = qualified(schema, name.name).lower()
        for each in database.objects.having(scope.transaction, _function_keys, key):
            assert isinstance(each, PostgresFunction)
            by_signature.setdefault(each.key[len(qualified(each.schema, each.name)) :], each)
    return list(by_signature.values())


def _function_keys(found: SchemaObject) -> list[str]:
    is_function = isinstance(found, PostgresFunction)
    return [qualified(found.schema, found.name).lower()] if is_function else []


def find_postgres_function(name: nodes.Name, scope: Scope) -> PostgresFunction | None:
    """The overload with the fewest parameters, which for a trigger must be none."""
    overloads = functions_named(name, scope)
    return min(overloads, key=lambda each: len(each.definition.parameters), default=None)


def options_of(item: SchemaObject) -> frozenset[str]:
    """What follows WITH in the definition of a routine or a view."""
    options = getattr(getattr(item, "definition", None), "options", None)
    return options if isinstance(options, frozenset) else frozenset()


def execute_as(item: SchemaObject) -> str | None:
    """CALLER, SELF, OWNER, or a user's name in its quotes."""
    options = (each for each in options_of(item) if each.startswith("EXEC"))
    return next((each.partition(" AS ")[2] for each in options), None)


def definition_of(item: SchemaObject) -> str | None:
    definition = getattr(item, "definition", None)
    is_shown = isinstance(definition, nodes.Statement) and "ENCRYPTION" not in options_of(item)
    return definition.span.text if definition and is_shown else None


def handle_of(session: Session) -> bytes | None:
    """The sql_handle of the text that the session is running, or last ran."""
    if (statement := session.running.statement) is None:
        return None
    checksum = crc32(statement.span.source.text.encode(errors="replace"))
    return (
        b"\x02\0\0\0" + checksum.to_bytes(4) + session.database.database_id.to_bytes(4) + bytes(32)
    )
