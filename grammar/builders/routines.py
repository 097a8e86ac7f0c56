"""Procedures, functions, triggers and EXEC.

A definition is reduced before the CREATE or ALTER in front of it, so its builder returns the node
class with the fields after `mode`, and `create_routine` finishes it.
"""

from collections.abc import Callable
from typing import NoReturn

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import RefusalError, builds, refuses, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, Statement, Variable
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

Body = tuple[Statement, ...]
Flags = frozenset[str]
Parameters = tuple[nodes.ParameterDefinition, ...]
Definition = tuple[Callable[..., Statement], tuple[object, ...]]

refuses("refuse_clr", "CLR (EXTERNAL NAME)")
refuses("refuse_ddl_trigger", "a trigger on a database or a server")
refuses("refuse_linked_server", "a linked server")
refuses("refuse_numbered_procedure", "a numbered procedure")
refuses("refuse_result_sets", "EXEC ... WITH RESULT SETS")


@builds
def create_routine(span: Span, definition: Definition, mode: str = "CREATE") -> Statement:
    node, fields = definition
    return node(span, mode, *fields)


variant("alter_routine", create_routine, mode="ALTER")
variant("create_or_alter_routine", create_routine, mode="CREATE OR ALTER")


@builds
def parameter_definition(
    span: Span, variable: Variable, type: nodes.TypeName, default: Expression | None, flags: Flags
) -> nodes.ParameterDefinition:
    output = "OUTPUT" in flags or "OUT" in flags
    return nodes.ParameterDefinition(span, variable, type, default, output, "READONLY" in flags)


@builds
def procedure(span: Span, name: Name, parameters: Parameters, _: Flags, body: Body) -> Definition:
    return nodes.CreateProcedure, (name, parameters, body)


@builds
def scalar_function(
    span: Span,
    name: Name,
    parameters: Parameters,
    returns: nodes.TypeName,
    flags: Flags,
    body: Body,
) -> Definition:
    null_on_null_input = "RETURNS NULL ON NULL INPUT" in flags
    return nodes.CreateScalarFunction, (name, parameters, returns, body, null_on_null_input)


@builds
def inline_function(
    span: Span, name: Name, parameters: Parameters, _: Flags, query: nodes.Query
) -> Definition:
    return nodes.CreateInlineFunction, (name, parameters, query)


@builds
def table_function(
    span: Span,
    name: Name,
    parameters: Parameters,
    variable: Variable,
    table: nodes.TableDefinition,
    _: Flags,
    body: Body,
) -> Definition:
    return nodes.CreateTableFunction, (name, parameters, variable, table, body)


@builds
def trigger(
    span: Span, name: Name, table: Name, _: Flags, timing: str, events: Flags, body: Body
) -> Definition:
    return nodes.CreateTrigger, (name, table, timing.replace("FOR", "AFTER"), events, body)


@builds
def unknown_trigger_event(span: Span, event: Token) -> NoReturn:
    raise ParseError(
        f"a table's trigger fires on INSERT, UPDATE or DELETE, not {event.text}", span, 1084
    )


@builds
def enable_triggers(span: Span, enable: bool, names: tuple[Name, ...], table: Name) -> Statement:
    return nodes.EnableTriggers(span, table, names, enable)


@builds
def enable_table_triggers(
    span: Span, table: Name, enable: bool, names: tuple[Name, ...]
) -> Statement:
    return nodes.EnableTriggers(span, table, names, enable)


@builds
def bare_word(span: Span, name: Name) -> nodes.Literal:
    if len(name.parts) > 1:
        raise ParseError("a name with dots must be in quotes to be an argument", span)
    return nodes.Literal(span, "nstring", name.name)


@builds
def execute(
    span: Span,
    status: Variable | None,
    called: Name | Variable,
    arguments: tuple[nodes.Argument, ...] | None,
) -> nodes.Execute:
    if isinstance(called, Name) and len(called.parts) > 3:
        raise RefusalError(span, "a linked server")
    return nodes.Execute(span, called, arguments or (), status)
