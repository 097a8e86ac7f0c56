"""The definitions of columns, parameters and routines that SQL Server rejects."""

from collections.abc import Iterator, Sequence
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.tsql_only.checks import checks, keys_in

_CHANGING = {"NEWID", "RAND", "GETDATE", "GETUTCDATE", "CURRENT_TIMESTAMP", "SYSDATETIME"}
_CHANGING |= {"SYSUTCDATETIME", "SYSDATETIMEOFFSET", "SUSER_NAME", "SUSER_SNAME", "USER_NAME"}
_CONTAINERS = (nodes.Block, nodes.If, nodes.Branch, nodes.While, nodes.TryCatch)


@checks(nodes.TableDefinition)
def _columns(node: nodes.TableDefinition) -> Iterator[ParseError]:
    for column in node.columns:
        words = set(keys_in(column.span)[1:])
        if "SPARSE" in words and column.nullable is False:
            yield ParseError("a SPARSE column must allow NULL", column.span, 1731)
        if "PERSISTED" in words and column.computed is not None:
            for call in (
                each for each in nodes.walk(column.computed) if isinstance(each, nodes.Call)
            ):
                if str(call.name).upper() in _CHANGING:
                    message = f"a PERSISTED column cannot use {call.name}, whose value changes"
                    yield ParseError(message, call.span, 4936)


@checks(nodes.CreateProcedure, nodes.CreateTrigger)
@checks(nodes.CreateScalarFunction, nodes.CreateTableFunction)
def _routine(node: Any) -> Iterator[ParseError]:
    for use in (each for each in _flattened(node.body) if isinstance(each, nodes.Use)):
        hint = "Name the database in each object's name, or run the text by EXEC."
        yield ParseError("USE is not allowed in a routine", use.span, 154, hint=hint)
    yield from made_once(node.body)
    for parameter in (
        () if "NATIVE_COMPILATION" in node.options else getattr(node, "parameters", ())
    ):
        if "NOT" in keys_in(parameter.span):
            message = "only a natively compiled routine's parameter can be NOT NULL"
            yield ParseError(message, parameter.span, 11555)


def made_once(statements: Sequence[nodes.Node]) -> Iterator[ParseError]:
    """One batch or routine cannot create a #table twice, even in two branches or after a DROP."""
    made: set[str] = set()
    for statement in _flattened(statements):
        name = getattr(statement.body, "into", None) if isinstance(statement, nodes.Query) else None
        name = statement.name if isinstance(statement, nodes.CreateTable) else name
        if isinstance(name, nodes.Name) and name.name.startswith("#"):
            if name.name.lower() in made:
                hint = "Create it once, or give the second another name."
                yield ParseError(f'this text creates "{name}" twice', name.span, 2714, hint=hint)
            made.add(name.name.lower())


def _flattened(parts: Sequence[nodes.Node]) -> Iterator[nodes.Node]:
    pending = list(reversed(parts))
    while pending:
        part = pending.pop()
        if isinstance(part, _CONTAINERS):
            pending += reversed(nodes.children(part))
        else:
            yield part
