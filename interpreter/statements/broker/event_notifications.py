"""CREATE and DROP EVENT NOTIFICATION, on a queue, a database or the server."""

from dialogsql.engine.broker.objects import EventNotification
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.event_types import events_named, is_trace_event
from dialogsql.interpreter.catalog.names import checked_length
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.runtime.departures import ignore
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.broker.dialogs import compile_broker_instance
from dialogsql.interpreter.statements.broker.queues import queue_for_ddl
from dialogsql.interpreter.statements.common.ddl_events import announcing, system_database
from dialogsql.interpreter.values.types import nvarchar


def _home(written: nodes.Name | str, scope: Scope) -> tuple[Database, Queue | str]:
    if isinstance(written, nodes.Name):
        queue = queue_for_ddl(written, scope)
        return queue.database, queue
    return system_database("msdb", scope) if written == "SERVER" else scope.database, written


@command(nodes.CreateEventNotification)
def create_notification(node: nodes.CreateEventNotification, scope: Scope, frame: Frame) -> None:
    database, watched = _home(node.scope, scope)
    events = events_named(node.events, watched if isinstance(watched, str) else "QUEUE", node)
    service = compile_as(node.service, nvarchar(256), scope).evaluate(frame)
    instance = compile_broker_instance(node.broker_instance, scope)(frame)
    if service is None or instance is None:
        raise SqlError(8421, "the target service or its broker is NULL", sqlstate="22004")
    if any(map(is_trace_event, events)):
        ignore("a trace event", "Only DDL and the events of queues are sent.", scope.session)
    name, number = checked_length(node.name), next(database.objects.ids)
    notification = EventNotification(
        name, number, database, watched, events, service, instance, node.fans_in
    )
    administration = scope.session.engine.broker.administration
    administration.create_event_notification(scope.transaction, notification)
    if isinstance(watched, str):
        scope.session.server.state.watch_ddl = announcing


@drops("EVENT NOTIFICATION")
def drop_notification(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    database, watched = _home(node.on or node.scope or "", scope)
    administration = scope.session.engine.broker.administration
    administration.drop_event_notification(scope.transaction, database, watched, name.name)
