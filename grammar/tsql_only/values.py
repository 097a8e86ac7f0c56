"""The expressions and names that SQL Server rejects."""

from collections.abc import Iterator
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.keywords import RESERVED_BY_SQL_SERVER
from dialogsql.grammar.quoting import Quoted
from dialogsql.grammar.source import Span
from dialogsql.grammar.tsql_only.checks import checks, foreign, key_at, keys_in

_RESERVED = RESERVED_BY_SQL_SERVER - {"DISK", "DUMP", "LOAD", "PRECISION"}
_NOT_COLUMNS = {"HOLDLOCK", "IDENTITYCOL", "ROWGUIDCOL"}
_TSQL_OPERATORS = frozenset({"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"})
_SIMPLE = (nodes.Literal, nodes.Variable, nodes.SystemVariable, nodes.Parameter)
_SIMPLE_FIELDS = ["message", "severity", "state", "number", "value", "timeout"]
_SIMPLE_FIELDS += ["error_code", "description", "to_service", "broker_instance"]


@checks(nodes.Cast)
def _cast(node: nodes.Cast) -> Iterator[ParseError]:
    if node.type.span.end == node.span.end:
        yield foreign(node.span, "the cast ::", "Write CAST(value AS type).")
    elif node.type.span.start == node.span.start and not node.operand.span.text[1:2].isalpha():
        yield foreign(node.span, "a type's name before a string", "Write CAST(value AS type).")


@checks(nodes.Chain)
def _operators(node: nodes.Chain) -> Iterator[ParseError]:
    for operator in set(node.operators) - _TSQL_OPERATORS:
        advice = "Join strings with + or CONCAT." if operator == "||" else None
        yield foreign(node.span, f"the operator {operator}", advice)


@checks(nodes.Literal)
def _string(node: nodes.Literal) -> Iterator[ParseError]:
    if node.kind == "string" and node.span.source.text[node.span.start] not in "'\"":
        yield foreign(node.span, "this kind of string", "Write it in single quotes.")


@checks(nodes.Call)
def _call(node: nodes.Call) -> Iterator[ParseError]:
    name = node.name.name.upper()
    if node.within_group and "WITHIN" not in keys_in(node.span):
        yield foreign(node.span, "ORDER BY among arguments", "Write WITHIN GROUP (ORDER BY ...).")
    elif name == "SUBSTRING" and len(node.arguments) > 1:
        if key_at(node.span, node.arguments[0].span.end) == "FROM":
            yield foreign(node.span, "SUBSTRING with FROM", "Separate the arguments by commas.")
    elif name == "CURRENT_DATE":
        yield foreign(node.span, name, "Write CAST(GETDATE() AS date).", 156)


@checks(nodes.SelectItem, nodes.Assignment, nodes.SetColumn, nodes.SetVariable, nodes.Declaration)
@checks(nodes.Call, nodes.Cast, nodes.Chain, nodes.Comparison, nodes.IsNull, nodes.OrderItem)
@checks(nodes.Print, nodes.Return, nodes.Values, nodes.When, nodes.Case, nodes.Iif)
def _conditions_as_values(node: nodes.Node) -> Iterator[ParseError]:
    values = nodes.field_values(node)[isinstance(node, nodes.When | nodes.Iif) :]
    for value in values:  # which grows by what its tuples hold
        if type(value) is tuple:
            values += value
        elif isinstance(value, nodes.Predicate):
            advice = "Write CASE WHEN ... THEN 1 ELSE 0 END."
            yield foreign(value.span, "a condition in place of a value", advice)


@checks(nodes.RaiseError, nodes.Throw, nodes.WaitForTime, nodes.WaitFor)
@checks(nodes.EndConversation, nodes.BeginDialog)
def _simple_arguments(node: Any) -> Iterator[ParseError]:
    fields = [getattr(node, each, None) for each in _SIMPLE_FIELDS]
    for given in filter(None, [*fields, *getattr(node, "arguments", ())]):
        if not isinstance(given.operand if isinstance(given, nodes.Unary) else given, _SIMPLE):
            message = "only a constant or a variable can stand here"
            yield ParseError(message, given.span, hint="Work it out in a variable first.")


@checks(nodes.ExecuteText)
def _executed_text(node: nodes.ExecuteText) -> Iterator[ParseError]:
    for part in node.text.operands if isinstance(node.text, nodes.Chain) else [node.text]:
        if not isinstance(part, _SIMPLE):
            message = "EXEC (...) can only join strings and variables"
            yield ParseError(message, part.span, hint="Build the text in a variable first.")


def _reserved(name: str | None, span: Span) -> Iterator[ParseError]:
    if name and name.upper() in _RESERVED and not isinstance(name, Quoted):
        hint = f"As a name, write it [{name}]."
        yield ParseError(f"{name.upper()} is a reserved word", span, 156, hint=hint)


@checks(nodes.Column)
def _column(node: nodes.Column) -> Iterator[ParseError]:
    if node.name.upper() not in _NOT_COLUMNS:
        yield from _reserved(node.name, node.span)


@checks(nodes.TableDefinition)
def _defined_columns(node: nodes.TableDefinition) -> Iterator[ParseError]:
    for column in node.columns:
        yield from _reserved(column.name, column.span)


@checks(nodes.NamedTable, nodes.CreateTable, nodes.CreateView, nodes.CreateQueue)
@checks(nodes.CreateProcedure)
def _object_name(node: Any) -> Iterator[ParseError]:
    if isinstance(node.name, nodes.Name):
        yield from _reserved(node.name.name, node.name.span)


@checks(nodes.SelectItem)
def _alias(node: nodes.SelectItem) -> Iterator[ParseError]:
    if node.alias and node.alias.upper() in _RESERVED and node.alias.upper() in keys_in(node.span):
        yield from _reserved(node.alias, node.span)
