"""The methods of xml values. Their XQuery text may name the query's variables and columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression, compiles
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.scopes import as_query_scope
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, RowSource

if TYPE_CHECKING:
    from dialogsql.interpreter.xml.paths import XQueryContext


@compiles(nodes.XmlMethod)
def _method(node: nodes.XmlMethod, scope: Scope) -> Compiled:
    from dialogsql.interpreter.xml import methods

    if node.method == "nodes":
        hint = "Write CROSS APPLY x.nodes('...') AS t (node) in FROM."
        raise compile_error(node, 227, "nodes() gives rows, not one value", "42809", hint)
    if node.method == "modify" and as_query_scope(scope).selection is not None:
        hint = "Write SET @x.modify('...'), or UPDATE t SET c.modify('...')."
        raise compile_error(node, 8137, "modify() gives no value to select", "42809", hint)
    target = compile_expression(node.target, scope)
    arguments = [compile_expression(argument, scope) for argument in node.arguments]
    return methods.call_method(node.method, target, arguments, scope.rules, _context(node, scope))


def compile_nodes(node: nodes.XmlMethod, scope: Scope) -> RowSource:
    from dialogsql.interpreter.xml import methods

    if node.method != "nodes":
        message = f"{node.method}() gives one value, not rows"
        raise compile_error(node, 317, message, "42809", "In FROM, use nodes().")
    target = compile_expression(node.target, scope)
    arguments = [compile_expression(argument, scope) for argument in node.arguments]
    return methods.nodes(target, arguments, scope.rules, _context(node, scope))


def _context(node: nodes.XmlMethod, scope: Scope) -> XQueryContext:
    from dialogsql.interpreter.xml.paths import XQueryContext

    def variable(name: str) -> Compiled:
        return compile_expression(nodes.Variable(node.span, name, name.lower()), scope)

    def column(name: str) -> Compiled:
        parts = tuple(part.strip("[]") for part in name.split("."))
        return compile_expression(nodes.Column(node.span, parts), scope)

    return XQueryContext(as_query_scope(scope).xml_namespaces, variable, column)
