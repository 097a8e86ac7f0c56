"""CREATE, ALTER and DROP of queues, and of the event notifications on them."""

from functools import partial
from typing import TypeVar

from dialogsql.engine.broker.event_notifications import EVENTS
from dialogsql.engine.broker.objects import EventNotification
from dialogsql.engine.broker.queues import ActivationSettings, Queue, QueueSettings
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_as
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import command, drops, mode_tag
from dialogsql.interpreter.names import (
    checked_length,
    find_object,
    hint_for,
    home_of,
    is_temporary,
    object_to_drop,
)
from dialogsql.interpreter.places import at
from dialogsql.interpreter.routines import Procedure
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.statements.dialogs import compile_broker_instance
from dialogsql.interpreter.values.types import SYSNAME

T = TypeVar("T")


def queue_for_ddl(name: nodes.Name, scope: Scope) -> Queue:
    queue = find_object(name, scope)
    if not isinstance(queue, Queue):
        message = f'queue "{name}" does not exist'
        raise at(name.span, SqlError(15151, message, sqlstate="42P01", hint=hint_for(name, scope)))
    return queue


@command(nodes.CreateQueue, mode_tag("QUEUE"))
def define_queue(node: nodes.CreateQueue, scope: Scope, frame: Frame) -> None:
    administration = scope.session.engine.broker.administration
    if node.mode == "ALTER":
        queue = queue_for_ddl(node.name, scope)
        administration.alter_queue(scope.transaction, queue, partial(_with_options, node, scope))
        return
    if is_temporary(node.name):
        raise at(node.name.span, SqlError(9664, "a queue cannot be temporary", sqlstate="42602"))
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
    if new.is_on and new.procedure is None:
        raise SqlError(9614, "activation cannot be ON with no PROCEDURE_NAME", sqlstate="22023")
    if new.is_on and new.execute_as is None:
        raise SqlError(9613, "activation cannot be ON with no EXECUTE AS", sqlstate="22023")
    return new


def _procedure(name: nodes.Name, scope: Scope) -> Procedure:
    procedure = find_object(name, scope)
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


@command(nodes.CreateEventNotification, "CREATE EVENT NOTIFICATION")
def create_notification(node: nodes.CreateEventNotification, scope: Scope, frame: Frame) -> None:
    queue = queue_for_ddl(node.queue, scope)
    for event in set(node.events).difference(EVENTS):
        raise unsupported(f"the event {event}", f"A queue has {' and '.join(EVENTS)}.")
    service = compile_as(node.service, SYSNAME, scope).evaluate(frame)
    instance = compile_broker_instance(node.broker_instance, scope)(frame)
    if service is None or instance is None:
        raise SqlError(8421, "the target service or its broker is NULL", sqlstate="22004")
    notification = EventNotification(
        checked_length(node.name),
        next(queue.database.objects.ids),
        queue,
        frozenset(node.events),
        service,
        instance,
    )
    administration = scope.session.engine.broker.administration
    administration.create_event_notification(scope.transaction, notification)


@drops("EVENT NOTIFICATION")
def drop_notification(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if node.on is None:
        raise unsupported("an event notification that is not ON QUEUE")
    queue = queue_for_ddl(node.on, scope)
    administration = scope.session.engine.broker.administration
    administration.drop_event_notification(scope.transaction, queue, name.name)
