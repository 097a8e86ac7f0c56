"""Finds, without running a text, each thing in it that would be refused as unsupported.

A refusal that depends on a value, or on what a name turns out to mean, shows only in a run.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dialogsql.engine.errors import SqlError, UnsupportedError, unsupported
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.builtins.system_procedures import refusal_of
from dialogsql.interpreter.catalog.gaps import is_missing_function, is_system_name
from dialogsql.interpreter.catalog.names import not_found
from dialogsql.interpreter.catalog.system_views import find_view
from dialogsql.interpreter.catalog.user_types import sql_type
from dialogsql.interpreter.compiler.expressions.calls import find_built_in
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.expressions.xml_calls import compile_nodes
from dialogsql.interpreter.compiler.functions import TABLES
from dialogsql.interpreter.runtime.parsing import parse_text
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.statements.common.settings import is_refused
from dialogsql.interpreter.values.comparisons import collated
from dialogsql.interpreter.values.types import NVARCHAR_MAX

# These have no branches and no body, so running one meets every refusal in it.
_RUN_WHOLE = (nodes.Unsupported, nodes.Query, nodes.Insert, nodes.Update, nodes.Delete)


class Refusal(NamedTuple):
    error: SqlError
    is_in_every_run: bool  # it is at the top level, where no run can pass over it


class RefusalFinder:
    """Takes the batches of a script in turn, in a session that runs none of them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._own_names: set[str] = set()  # of the procedures that the script has defined

    def find(self, statements: Sequence[nodes.Statement]) -> list[Refusal]:
        found = []
        may_be_skipped = False
        for statement in statements:
            is_in_every_run = isinstance(statement, _RUN_WHOLE) and not may_be_skipped
            found += [Refusal(error, is_in_every_run) for error in self._errors_in([statement])]
            may_be_skipped |= any(
                isinstance(node, nodes.Goto | nodes.Return) for node in nodes.walk(statement)
            )
        return found

    def _errors_in(self, statements: Sequence[nodes.Statement]) -> list[SqlError]:
        scope = Scope(self._session)
        found = []
        for node in (part for statement in statements for part in nodes.walk(statement)):
            if isinstance(node, nodes.CreateProcedure):
                self._own_names.add(node.name.name.lower())
            try:
                _try(node, scope, self._own_names)
            except SqlError as error:
                if error.sqlstate == "0A000" or isinstance(error, UnsupportedError):
                    found.append(at(node.span, error))
            if (text := _dynamic_text(node)) is not None:
                found += self._in_dynamic_sql(text, node.span)
        for node in statements:
            if isinstance(node, nodes.SetOption) and "QUOTED_IDENTIFIER" in node.names:
                self._session.set_options(quoted_identifier=node.value is not False)
        return found

    def _in_dynamic_sql(self, text: str, origin: Span) -> list[SqlError]:
        source = Source(text, f"{origin.source.file or 'line'}:{origin.line} (dynamic SQL)")
        try:
            statements = parse_text(source, None, self._session.dialect)
        except SqlError:
            return []  # a script may well count on its syntax error
        return self._errors_in(statements)


def _try(node: nodes.Node, scope: Scope, own_names: set[str]) -> None:
    """Compile as much of the node as can stand alone. Any other error says nothing."""
    match node:
        case nodes.Unsupported():
            raise unsupported(node.feature)
        case nodes.Execute(procedure=nodes.Name() as name) if name.name.lower() not in own_names:
            if refusal := refusal_of(name):
                raise refusal
        case nodes.SetOption() if is_refused(node):
            raise unsupported(" ".join(node.span.text.upper().split()))
        case nodes.NamedTable(name=nodes.Name() as name) if is_system_name(name):
            if find_view(name) is None:
                raise not_found(name, scope, "table")
        case nodes.TypeName():
            sql_type(node, scope)
        case nodes.Collate():
            collated(NVARCHAR_MAX, node.collation)
        case nodes.ColumnDefinition(collation=str(collation)):
            collated(NVARCHAR_MAX, collation)
        case nodes.SystemVariable():
            compile_expression(node, scope)
        case nodes.Call() if is_missing_function(node.name):
            if not any(find_built_in(table, node.name) for table in TABLES):
                raise unsupported(f"the function {node.name}")
        case nodes.XmlMethod():
            _try_xquery(node, scope)


def _try_xquery(node: nodes.XmlMethod, scope: Scope) -> None:
    null = nodes.Literal(node.span, "null", None)
    on_null = replace(node, target=nodes.Cast(node.span, null, nodes.TypeName(null.span, "xml")))
    if node.method == "nodes":
        compile_nodes(on_null, scope)
    else:
        compile_expression(on_null, scope)


def _dynamic_text(node: nodes.Node) -> str | None:
    match node:
        case nodes.ExecuteText(text=nodes.Literal(value=str(text))):
            return text
        case nodes.Execute(
            procedure=nodes.Name() as name,
            arguments=(nodes.Argument(value=nodes.Literal(value=str(text))), *_),
        ) if name.name.lower() == "sp_executesql":
            return text
    return None
