"""Views and user functions, as the catalog keeps them."""

from collections.abc import Sequence

from dialogsql.engine.databases import Database
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.interpreter.names import find_object
from dialogsql.interpreter.output import Column
from dialogsql.interpreter.routines import Routine
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.types import SqlType


class View(SchemaObject):
    type_code = "V"
    type_description = "VIEW"
    noun = "view"

    definition: nodes.CreateView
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

    def __init__(self, database: Database, schema: str, name: str) -> None:
        super().__init__(database, schema, name)
        self.key += "()"

    @property
    def is_for_triggers(self) -> bool:
        return self.definition.returns.name == "trigger"


def find_postgres_function(name: nodes.Name, scope: Scope) -> PostgresFunction | None:
    found = find_object(nodes.Name(name.span, (*name.parts[:-1], name.name + "()")), scope)
    return found if isinstance(found, PostgresFunction) else None
