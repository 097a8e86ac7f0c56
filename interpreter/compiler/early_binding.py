"""SQL Server compiles a whole batch or routine before it runs any of it.

Only a statement whose table does not exist yet is left for later. So a wrong column fails
CREATE PROCEDURE, and fails a batch even in a branch that never runs. The `auto` dialect compiles
each statement as it comes to it, so only `tsql` and a strict run pay for this.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy

from dialogsql.engine.errors import Aborts, SqlError, UnsupportedError
from dialogsql.grammar import nodes
from dialogsql.grammar.parser import sql_server_fault
from dialogsql.interpreter.catalog.names import find_object, is_temporary
from dialogsql.interpreter.catalog.routines import Routine
from dialogsql.interpreter.catalog.system_views import find_view
from dialogsql.interpreter.catalog.triggers import Trigger
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.declarations import declare, find_declarations
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
)
from dialogsql.interpreter.compiler.old_types import watch_old_types
from dialogsql.interpreter.runtime.departures import reject_as_tsql, wants_tsql
from dialogsql.interpreter.runtime.handlers import HANDLERS
from dialogsql.interpreter.runtime.places import at, syntax_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session

# SQL Server finds these only as the statement runs, or they are about objects still to be made.
_LATE_ERRORS = frozenset({208, 334, 2812, 4121, 5316, 6314, 8101, 8114})
_CONTAINERS = (nodes.Block, nodes.If, nodes.Branch, nodes.While, nodes.TryCatch)
_COMPILED = (
    nodes.Query,
    nodes.Insert,
    nodes.Update,
    nodes.Delete,
    nodes.Merge,
    nodes.Declare,
    nodes.SetVariable,
    nodes.Print,
    nodes.Receive,
    nodes.WaitFor,
    nodes.Send,
)


def check_batch(statements: Sequence[nodes.Statement], scope: Scope) -> None:
    """`scope` need not have the batch's own variables yet."""
    if not statements:
        return
    if scope.dialect.name == "auto" and (fault := sql_server_fault(statements[0].span.source)):
        reject_as_tsql(syntax_error(fault), scope.dialect, scope.session)
    is_simple = len(statements) == 1 and not isinstance(statements[0], _CONTAINERS)
    if is_simple and not scope.session.server.state.has_old_types:
        return  # it is about to be compiled anyway
    trial = scope.snapshot()
    for declarations in find_declarations(statements, trial, may_replace=True).values():
        for declaration in declarations:
            declare(declaration, trial)
    _check(statements, trial)


def check_routine(routine: Routine, session: Session) -> None:
    if wants_tsql(routine.dialect, session):
        _check(routine.body, copy(body_of(routine, session).scope))


def _check(statements: Sequence[nodes.Statement], scope: Scope) -> None:
    remade: set[str] = set()  # the tables that the text itself has created or dropped so far
    for step in _steps(statements):
        if isinstance(step, nodes.Use):
            return
        parts = list(nodes.walk(step))
        remade.update(name.name.lower() for part in parts for name in _made_by(part))
        if not _has_its_tables(parts, remade, scope):
            continue
        scope.on_read = watch_old_types(parts, scope)
        try:
            _compile(step, scope)
        except SqlError as error:
            is_early = error.aborts is Aborts.SCOPE and error.number not in _LATE_ERRORS
            if is_early and not isinstance(error, UnsupportedError):
                reject_as_tsql(at(step.span, error), scope.dialect, scope.session)


def _steps(parts: Sequence[nodes.Node]) -> Iterator[nodes.Node]:
    """The statements and conditions, with the blocks around them taken away."""
    for node in parts:
        if isinstance(node, _CONTAINERS):
            yield from _steps(nodes.children(node))
        else:
            yield node


def _compile(step: nodes.Node, scope: Scope) -> None:
    match step:
        case nodes.Expression():
            compile_condition(step, scope)
        case nodes.Return(value=nodes.Expression() as value):
            compile_expression(value, scope)
        case nodes.DeclareCursor():
            _compile(step.query, scope)
        case _ if isinstance(step, _COMPILED):
            HANDLERS[type(step)].compile(step, scope)


def _made_by(node: nodes.Node) -> Sequence[nodes.Name]:
    match node:
        case nodes.CreateTable() | nodes.CreateSynonym():
            return [node.name]
        case nodes.Select(into=nodes.Name() as name):
            return [name]
        case nodes.Drop():
            return node.names
    return []


def _has_its_tables(parts: Sequence[nodes.Node], remade: set[str], scope: Scope) -> bool:
    own = {each.name.lower() for each in parts if isinstance(each, nodes.CommonTable)}
    own.update((getattr(each, "alias", None) or "").lower() for each in parts if _is_source(each))
    if isinstance(scope.routine, Trigger):
        own.update(("inserted", "deleted"))
    for part in parts:
        name = part.into if isinstance(part, nodes.Output) else getattr(part, "name", None)
        if not isinstance(part, nodes.NamedTable | nodes.Output) or not isinstance(
            name, nodes.Name
        ):
            continue
        if name.name.lower() in remade or (is_temporary(name) and scope.routine is not None):
            return False
        if str(name).lower() not in own and not _exists(name, scope):
            return False
    return True


def _is_source(node: nodes.Node) -> bool:
    return isinstance(node, nodes.TableSource)


def _exists(name: nodes.Name, scope: Scope) -> bool:
    """A session that is kept out of the database learns that when the statement runs."""
    with suppress(SqlError):
        return find_view(name) is not None or find_object(name, scope) is not None
    return False
