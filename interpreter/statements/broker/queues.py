"""CREATE, ALTER and DROP of queues."""

from functools import partial
from typing import TypeVar

from dialogsql.engine.broker.queues import ActivationSettings, Queue, QueueSettings
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import (
    find_object,
    hint_for,
    home_of,
    is_temporary,
    object_to_drop,
)
from dialogsql.interpreter.catalog.routines import Procedure, UserFunction
from dialogsql.interpreter.runtime.departures import ignore
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, mode_kind
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.modules import NO_PERMISSIONS

T = TypeVar("T")


def queue_for_ddl(name: nodes.Name, scope: Scope) -> Queue:
    queue = find_object(name, scope)
    if not isinstance(queue, Queue):
        message = f'queue "{name}" does not exist'
        raise at(name.span, SqlError(15151, message, sqlstate="42P01", hint=hint_for(name, scope)))
    return queue


@command(nodes.CreateQueue, mode_kind("QUEUE"))
def define_queue(node: nodes.CreateQueue, scope: Scope, frame: Frame) -> None:
    administration = scope.session.engine.broker.administration
    if node.mode == "ALTER":
        queue = queue_for_ddl(node.name, scope)
        administration.alter_queue(scope.transaction, queue, partial(_with_options, node, scope))
        return
    if is_temporary(node.name):
        raise compile_error(node.name, 102, "a queue cannot be temporary", "42602", severity=15)
    defaults = QueueSettings(activation=ActivationSettings(is_on=node.activation is not None))
    queue = Queue(*home_of(node.name, scope), _with_options(node, scope, defaults))
    administration.create_queue(scope.transaction, queue)


def _given(written: T | None, otherwise: T) -> T:
    return otherwise if written is None else written


def _with_options(node: nodes.CreateQueue, scope: Scope, old: QueueSettings) -> QueueSettings:
    activation = old.activation
    if node.activation is not None:
        activation = _with_activation(node.activation, scope, activation)
    return QueueSettings(
        is_on=_given(node.status, old.is_on),
        retains=_given(node.retention, old.retains),
        handles_poison=_given(node.poison_message_handling, old.handles_poison),
        was_poisoned=old.was_poisoned and node.status is None,
        activation=activation,
    )


def _with_activation(
    node: nodes.Activation, scope: Scope, old: ActivationSettings
) -> ActivationSettings:
    if node.drop:
        return ActivationSettings()
    new = ActivationSettings(
        is_on=_given(node.status, old.is_on),
        procedure=old.procedure if node.procedure is None else _procedure(node.procedure, scope),
        max_readers=_given(node.max_readers, old.max_readers),
        execute_as=node.execute_as or old.execute_as,
    )
    if (node.execute_as or "SELF").upper() not in ("SELF", "OWNER", "DBO"):
        ignore("EXECUTE AS a user", NO_PERMISSIONS, scope.session)
    if new.is_on and new.procedure is None:
        raise SqlError(9614, "activation cannot be ON with no PROCEDURE_NAME", sqlstate="22023")
    if new.is_on and new.execute_as is None:
        raise SqlError(9613, "activation cannot be ON with no EXECUTE AS", sqlstate="22023")
    return new


def _procedure(name: nodes.Name, scope: Scope) -> Procedure:
    procedure = find_object(name, scope)
    if isinstance(procedure, UserFunction) or is_temporary(name):
        number, what = (9742, "temporary") if is_temporary(name) else (9620, "a function")
        message = f'"{name}" is {what}, so activation cannot start it'
        raise at(name.span, SqlError(number, message, sqlstate="42809"))
    if not isinstance(procedure, Procedure):
        message = f'procedure "{name}" does not exist'
        hint = (
            hint_for(name, scope) or "Create it first: it may name a queue that is not there yet."
        )
        raise at(name.span, SqlError(2812, message, sqlstate="42883", hint=hint))
    if any(parameter.default is None for parameter in procedure.parameters):
        message = f'procedure "{name}" needs arguments, and activation passes none'
        raise at(name.span, SqlError(9653, message, sqlstate="42P13"))
    return procedure


@drops("QUEUE")
def drop_queue(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    queue = object_to_drop(name, scope, Queue, if_exists=True) or queue_for_ddl(name, scope)
    scope.session.engine.broker.administration.drop_queue(scope.transaction, queue)
