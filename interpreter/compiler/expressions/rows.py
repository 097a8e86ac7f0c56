"""PostgreSQL's values with parts: whole rows, ROW(...), and a trigger's TG_ARGV[n]."""

from collections.abc import Sequence
from dataclasses import replace

from dialogsql.engine.errors import UNNUMBERED, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_as,
    compile_expression,
    compiles,
)
from dialogsql.interpreter.compiler.functions import call_with_nulls
from dialogsql.interpreter.compiler.plpgsql.variables import TEXT_ARRAY
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import INT, TEXT, Family, record


@compiles(nodes.AllColumns)
def _all_columns(node: nodes.AllColumns, scope: Scope) -> Compiled:
    row = compile_expression(nodes.Column(node.span, node.parts), scope)
    if row.type.family is not Family.RECORD:
        raise compile_error(node, 107, f'"{node.parts[-1]}" is not a table or a row', "42809")
    return row


def spread(values: Sequence[nodes.Expression], scope: Scope) -> list[nodes.Expression]:
    """A list of values, with the columns of each `row.*` in its place."""
    spread_out: list[nodes.Expression] = []
    for value in values:
        if isinstance(value, nodes.AllColumns):
            fields = _all_columns(value, scope).type.fields
            spread_out += [nodes.Column(value.span, (*value.parts, name)) for name, _ in fields]
        elif isinstance(value, nodes.FieldOf) and value.name is None:
            fields = compile_expression(value, scope).type.fields
            spread_out += [replace(value, name=name) for name, _ in fields]
        else:
            spread_out.append(value)
    return spread_out


@compiles(nodes.RowValue)
def _row_value(node: nodes.RowValue, scope: Scope) -> Compiled:
    fields = [compile_expression(each, scope) for each in spread(node.fields, scope)]
    row_type = record((f"f{number}", each.type) for number, each in enumerate(fields, 1))
    return call_with_nulls(lambda *values: values, row_type, *fields)


@compiles(nodes.Subscript)
def _subscript(node: nodes.Subscript, scope: Scope) -> Compiled:

    array = scope.locals.get(node.array.span.text.lower())
    if array is None or array.type is not TEXT_ARRAY:
        raise unsupported("a subscript of anything but a trigger's TG_ARGV", "For JSON, use ->.")
    index = compile_as(node.index, INT, scope).evaluate

    def evaluate(frame: Frame) -> str | None:
        arguments, position = frame.locals[array.slot], index(frame)
        return arguments[position] if position in range(len(arguments)) else None

    return Compiled(TEXT, evaluate)


@compiles(nodes.NamedArgument)
def _named_argument(node: nodes.NamedArgument, scope: Scope) -> Compiled:
    message = f'this function takes no argument named "{node.name}"'
    raise compile_error(node, UNNUMBERED, message, "42883", "Give the arguments in order.")
