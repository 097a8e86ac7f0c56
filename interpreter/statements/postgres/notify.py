"""LISTEN, UNLISTEN and NOTIFY."""

from dialogsql.engine.errors import SqlWarning
from dialogsql.engine.notifications import MAX_CHANNEL_BYTES, utf8_length
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import folded
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.scopes import Scope


def _channel(name: nodes.Name, scope: Scope) -> str:
    channel = folded(name)
    if utf8_length(channel) <= MAX_CHANNEL_BYTES:
        return channel
    cut = channel.encode(errors="replace")[:MAX_CHANNEL_BYTES].decode(errors="ignore")
    message = f'identifier "{channel}" will be truncated to "{cut}"'
    hint = "pg_notify refuses a name this long instead of cutting it: shorten it."
    scope.session.warn(SqlWarning(message, "42622", hint=hint, level="NOTICE"))
    return cut


@command(nodes.Listen)
def listen(node: nodes.Listen, scope: Scope, frame: Frame) -> None:
    channel = _channel(node.channel, scope)
    scope.session.engine.notifications.listen(scope.transaction, scope.database, channel)


@command(nodes.Unlisten)
def unlisten(node: nodes.Unlisten, scope: Scope, frame: Frame) -> None:
    channel = None if node.channel is None else _channel(node.channel, scope)
    scope.session.engine.notifications.unlisten(scope.transaction, scope.database, channel)


@command(nodes.Notify)
def notify(node: nodes.Notify, scope: Scope, frame: Frame) -> None:
    channel = _channel(node.channel, scope)
    notifications = scope.session.engine.notifications
    notifications.notify(scope.transaction, scope.database, channel, node.payload)
