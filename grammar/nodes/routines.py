"""Procedures, functions and triggers, and the statements that call them.

A definition's span covers its whole text. Its `mode` is CREATE, ALTER or CREATE OR ALTER. Its
`options` are those after WITH, such as SCHEMABINDING or EXECUTE AS OWNER.
"""

from dialogsql.grammar.nodes.base import Expression, Name, Node, Statement, TypeName
from dialogsql.grammar.nodes.definitions import TableDefinition
from dialogsql.grammar.nodes.expressions import Variable
from dialogsql.grammar.nodes.queries import Query


class ParameterDefinition(Node):
    """@variable [AS] type [= default] [OUTPUT] [READONLY]"""

    variable: Variable
    type: TypeName
    default: Expression | None = None
    output: bool = False
    readonly: bool = False


class CreateProcedure(Statement):
    """CREATE PROCEDURE name [parameters] [WITH options] AS body"""

    mode: str
    name: Name
    parameters: tuple[ParameterDefinition, ...]
    body: tuple[Statement, ...]
    options: frozenset[str] = frozenset()


class CreateScalarFunction(Statement):
    """CREATE FUNCTION name (parameters) RETURNS type [AS] BEGIN body END"""

    mode: str
    name: Name
    parameters: tuple[ParameterDefinition, ...]
    returns: TypeName
    body: tuple[Statement, ...]
    null_on_null_input: bool = False
    options: frozenset[str] = frozenset()


class CreateInlineFunction(Statement):
    """CREATE FUNCTION name (parameters) RETURNS TABLE [AS] RETURN query"""

    mode: str
    name: Name
    parameters: tuple[ParameterDefinition, ...]
    query: Query
    options: frozenset[str] = frozenset()


class CreateTableFunction(Statement):
    """CREATE FUNCTION name (parameters) RETURNS @variable TABLE (...) [AS] BEGIN body END"""

    mode: str
    name: Name
    parameters: tuple[ParameterDefinition, ...]
    variable: Variable
    definition: TableDefinition
    body: tuple[Statement, ...]
    options: frozenset[str] = frozenset()


class CreateTrigger(Statement):
    """CREATE TRIGGER name ON table FOR | AFTER | INSTEAD OF events AS body"""

    mode: str
    name: Name
    table: Name
    timing: str  # AFTER (also for FOR) or INSTEAD OF
    events: frozenset[str]  # INSERT, UPDATE, DELETE
    body: tuple[Statement, ...]
    options: frozenset[str] = frozenset()


class CreateDdlTrigger(Statement):
    """CREATE TRIGGER name ON DATABASE | ALL SERVER FOR events AS body"""

    mode: str
    name: Name
    scope: str  # DATABASE or SERVER
    events: frozenset[str]  # CREATE_TABLE, DDL_QUEUE_EVENTS...
    body: tuple[Statement, ...]
    options: frozenset[str] = frozenset()


class EnableDdlTriggers(Statement):
    """ENABLE | DISABLE TRIGGER names | ALL ON DATABASE | ALL SERVER"""

    scope: str
    names: tuple[Name, ...]  # empty means ALL
    enable: bool


class EnableTriggers(Statement):
    """ENABLE | DISABLE TRIGGER names | ALL ON table, also as a form of ALTER TABLE."""

    table: Name
    names: tuple[Name, ...]  # empty means ALL
    enable: bool


class Argument(Node):
    """[@parameter =] value [OUTPUT]. A bare word arrives as the string that it stands for."""

    parameter: Variable | None
    value: Expression
    output: bool = False


class Execute(Statement):
    """[EXEC] [@status =] procedure [arguments]. Only a batch's first statement may omit EXEC."""

    procedure: Name | Variable
    arguments: tuple[Argument, ...]
    status: Variable | None = None


class ExecuteText(Statement):
    """EXEC (text) [AS USER | LOGIN = user]"""

    text: Expression
    user: Expression | None = None
