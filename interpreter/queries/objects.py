"""Views and user functions, as the catalog keeps them."""

from collections.abc import Sequence

from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.interpreter.output import Column
from dialogsql.interpreter.routines import Routine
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
