"""KILL QUERY NOTIFICATION SUBSCRIPTION. Only a TDS client can make a subscription."""

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.scopes import Scope


@command(nodes.KillSubscription, "KILL QUERY NOTIFICATION SUBSCRIPTION")
def kill(node: nodes.KillSubscription, scope: Scope, frame: Frame) -> None:
    notifications = scope.session.engine.broker.query_notifications
    subscriptions = notifications.subscriptions
    if node.id is not None and node.id not in subscriptions:
        message = f"query notification subscription {node.id} does not exist, or has fired"
        raise SqlError(9206, message, sqlstate="42704", hint="See sys.dm_qn_subscriptions.")
    for number in list(subscriptions) if node.id is None else [node.id]:
        notifications.remove(subscriptions[number])
