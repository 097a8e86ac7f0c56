"""SET and RESET, which a rollback undoes; SET CONSTRAINTS; and a statement that did not parse."""

from dialogsql.engine.errors import SqlWarning
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger
from dialogsql.interpreter.runtime.deferral import deferred_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, command, statement
from dialogsql.interpreter.runtime.places import syntax_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.postgres.types import failure


@statement(nodes.Malformed)
def malformed(node: nodes.Malformed, scope: Scope) -> Action:
    raise syntax_error(node.mistake)


def _warn_outside_transaction(what: str, scope: Scope) -> None:
    if scope.session.control.autocommits:
        scope.session.warn(SqlWarning(f"{what} can only be used in transaction blocks", "25P01"))


@command(nodes.SetParameter, lambda node, session: node.verb)
def set_parameter(node: nodes.SetParameter, scope: Scope, frame: Frame) -> None:
    settings = scope.session.settings
    if node.is_local:
        _warn_outside_transaction("SET LOCAL", scope)
    for name in (
        list(settings.changed) if (node.verb, node.name) == ("RESET", "all") else [node.name]
    ):
        settings.change_in(scope.transaction, name, node.value, is_local=node.is_local)


@command(nodes.SetConstraints)
def set_constraints(node: nodes.SetConstraints, scope: Scope, frame: Frame) -> None:
    _warn_outside_transaction("SET CONSTRAINTS", scope)
    for name in node.names:
        found = _deferrability(name.name, scope)
        if not found:
            raise failure("42704", f'constraint "{name}" does not exist')
        if node.is_deferred and not all(found):
            raise failure("42809", f'constraint "{name}" is not deferrable')
    deferred_of(scope.session).set_mode(
        [each.name for each in node.names], is_deferred=node.is_deferred
    )


def _deferrability(name: str, scope: Scope) -> list[bool]:
    """Of each constraint that has this name."""
    found = []
    for each in scope.database.objects.all(scope.transaction):
        if (
            isinstance(each, PostgresTrigger)
            and each.name == name
            and each.definition.is_constraint
        ):
            found.append(each.definition.is_deferrable)
        for constraint in each.shape.definition.constraints if isinstance(each, Table) else ():
            if constraint.name == name:
                found.append(isinstance(constraint, nodes.ForeignKey) and constraint.is_deferrable)
    return found
