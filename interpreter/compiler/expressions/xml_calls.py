"""The methods of xml values. Their XQuery text may name the query's variables and columns."""

from __future__ import annotations

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import name_parts
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression, compiles
from dialogsql.interpreter.compiler.query_scopes import as_query_scope
from dialogsql.interpreter.runtime.departures import be_kind, wants_tsql
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, RowSource
from dialogsql.interpreter.values.xml import methods
from dialogsql.interpreter.values.xml.paths import XQueryContext
from dialogsql.interpreter.values.xml.singletons import may_find_several


@compiles(nodes.XmlMethod)
def _method(node: nodes.XmlMethod, scope: Scope) -> Compiled:

    if node.method == "nodes":
        hint = "Write CROSS APPLY x.nodes('...') AS t (node) in FROM."
        raise compile_error(node, 227, "nodes() gives rows, not one value", "42809", hint)
    if node.method == "modify" and as_query_scope(scope).selection is not None:
        hint = "Write SET @x.modify('...'), or UPDATE t SET c.modify('...')."
        raise compile_error(node, 8137, "modify() gives no value to select", "42809", hint)
    target = compile_expression(node.target, scope)
    arguments = [compile_expression(argument, scope) for argument in node.arguments]
    called = methods.call_method(node.method, target, arguments, scope.rules, _context(node, scope))
    if node.method in ("value", "modify") and wants_tsql(scope.dialect, scope.session):
        _require_one_node(node, arguments[0].value, scope)
    return called


def _require_one_node(node: nodes.XmlMethod, query: str, scope: Scope) -> None:
    """A schema can promise that there is only one, so a database that has any passes."""
    has_schemas = bool(scope.database.broker.schema_collections.all(scope.transaction))
    if not has_schemas and may_find_several(node.method, query):
        number = 2389 if node.method == "value" else 2226
        message = f"the path in {node.method}() could find more than one node"
        scope.reject_as_tsql(node.arguments[0], number, message, "Write (path)[1].")


def compile_nodes(node: nodes.XmlMethod, scope: Scope) -> RowSource:

    if node.method != "nodes":
        message = f"{node.method}() gives one value, not rows"
        raise compile_error(node, 317, message, "42809", "In FROM, use nodes().")
    target = compile_expression(node.target, scope)
    arguments = [compile_expression(argument, scope) for argument in node.arguments]
    return methods.nodes(target, arguments, scope.rules, _context(node, scope))


def _context(node: nodes.XmlMethod, scope: Scope) -> XQueryContext:
    _require_quoted_identifier(scope)

    def variable(name: str) -> Compiled:
        return compile_expression(nodes.Variable(node.span, name, name.lower()), scope)

    def column(name: str) -> Compiled:
        parts = tuple(name_parts(name) or [name])
        return compile_expression(nodes.Column(node.span, parts), scope)

    count_step = scope.session.engine.scheduler.scan_step
    return XQueryContext(as_query_scope(scope).xml_namespaces, variable, column, count_step)


def _require_quoted_identifier(scope: Scope) -> None:
    """sqlcmd turns it OFF, which is how many an activated procedure comes to fail."""
    if getattr(scope.routine, "quoted_identifier", scope.session.options.quoted_identifier):
        return
    remedy = "SET QUOTED_IDENTIFIER ON before the batch, or before the routine is created"
    if not be_kind(
        "refuse xml methods under QUOTED_IDENTIFIER OFF (error 1934)", remedy, scope.session
    ):
        message = "xml methods need QUOTED_IDENTIFIER ON"
        raise SqlError(1934, message, sqlstate="55000", hint=f"{remedy}.", aborts=Aborts.BATCH)
