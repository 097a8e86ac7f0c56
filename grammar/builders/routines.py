"""Procedures, functions, triggers and EXEC.

A definition is reduced before the CREATE or ALTER in front of it, so its builder returns the node
class with the fields after `mode`, and `create_routine` finishes it.
"""

from collections.abc import Callable

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import RefusalError, builds, refuses, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, Statement, Variable
from dialogsql.grammar.source import Span

Body = tuple[Statement, ...]
Flags = frozenset[str]
Parameters = tuple[nodes.ParameterDefinition, ...]
Definition = tuple[Callable[..., Statement], tuple[object, ...]]

refuses("refuse_clr", "CLR (EXTERNAL NAME)")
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
def procedure(
    span: Span, name: Name, parameters: Parameters, flags: Flags, body: Body
) -> Definition:
    return nodes.CreateProcedure, (name, parameters, body, flags)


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
    return nodes.CreateScalarFunction, (name, parameters, returns, body, null_on_null_input, flags)


@builds
def inline_function(
    span: Span, name: Name, parameters: Parameters, flags: Flags, query: nodes.Query
) -> Definition:
    return nodes.CreateInlineFunction, (name, parameters, query, flags)


@builds
def table_function(
    span: Span,
    name: Name,
    parameters: Parameters,
    variable: Variable,
    table: nodes.TableDefinition,
    flags: Flags,
    body: Body,
) -> Definition:
    return nodes.CreateTableFunction, (name, parameters, variable, table, body, flags)


@builds
def trigger(
    span: Span, name: Name, on: Name | str, flags: Flags, timing: str, events: Flags, body: Body
) -> Definition:
    if isinstance(on, Name):
        for event in sorted(events - {"INSERT", "UPDATE", "DELETE"}):
            message = f"a table's trigger fires on INSERT, UPDATE or DELETE, not {event}"
            raise ParseError(message, name.span, 1084)
        return nodes.CreateTrigger, (name, on, timing.replace("FOR", "AFTER"), events, body, flags)
    if "LOGON" in events:
        raise RefusalError(span, "a logon trigger")
    if timing == "INSTEAD OF":
        raise ParseError(f"a trigger ON {on} runs after its statement, not INSTEAD OF it", span)
    return nodes.CreateDdlTrigger, (name, on.removeprefix("ALL "), events, body, flags)


@builds
def enable_triggers(span: Span, enable: bool, names: tuple[Name, ...], on: Name | str) -> Statement:
    if isinstance(on, str):
        return nodes.EnableDdlTriggers(span, on.removeprefix("ALL "), names, enable)
    return nodes.EnableTriggers(span, on, names, enable)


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
