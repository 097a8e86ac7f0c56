"""CREATE, ALTER and DROP of message types, contracts, services and priorities."""

from dialogsql.engine.broker.contracts import Validation
from dialogsql.engine.broker.objects import DEFAULT_PRIORITY, Priority
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import checked_length
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, mode_kind
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.broker.queues import queue_for_ddl
from dialogsql.interpreter.statements.broker.schema_collections import lock_collection


@command(nodes.CreateMessageType, mode_kind("MESSAGE TYPE"))
def define_message_type(node: nodes.CreateMessageType, scope: Scope, frame: Frame) -> None:
    definitions = scope.session.engine.broker.definitions
    collection = lock_collection(node.schema_collection, scope) if node.schema_collection else None
    is_new = node.mode == "CREATE"
    define = definitions.create_message_type if is_new else definitions.alter_message_type
    validation = Validation[node.validation]
    define(scope.transaction, scope.database, checked_length(node.name), validation, collection)


@drops("MESSAGE TYPE")
def drop_message_type(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    definitions = scope.session.engine.broker.definitions
    definitions.drop_message_type(scope.transaction, scope.database, name.name)


@command(nodes.CreateContract)
def create_contract(node: nodes.CreateContract, scope: Scope, frame: Frame) -> None:
    lines = [(line.message_type.name, line.sent_by) for line in node.messages]
    definitions = scope.session.engine.broker.definitions
    definitions.create_contract(scope.transaction, scope.database, checked_length(node.name), lines)


@drops("CONTRACT")
def drop_contract(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    definitions = scope.session.engine.broker.definitions
    definitions.drop_contract(scope.transaction, scope.database, name.name)


def _local_queue(name: nodes.Name, scope: Scope) -> Queue:
    queue = queue_for_ddl(name, scope)
    if queue.database is not scope.database:
        message = "a service and its queue must be in the same database"
        raise at(name.span, SqlError(15151, message, sqlstate="42P01"))
    return queue


@command(nodes.CreateService)
def create_service(node: nodes.CreateService, scope: Scope, frame: Frame) -> None:
    scope.session.engine.broker.administration.create_service(
        scope.transaction,
        checked_length(node.name),
        _local_queue(node.queue, scope),
        [contract.name for contract in node.contracts],
    )


@command(nodes.AlterService)
def alter_service(node: nodes.AlterService, scope: Scope, frame: Frame) -> None:
    scope.session.engine.broker.administration.alter_service(
        scope.transaction,
        scope.database,
        node.name.name,
        _local_queue(node.queue, scope) if node.queue else None,
        [(change.add, change.contract.name) for change in node.changes],
    )


@drops("SERVICE")
def drop_service(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    administration = scope.session.engine.broker.administration
    administration.drop_service(scope.transaction, scope.database, name.name)


@command(nodes.CreatePriority, mode_kind("BROKER PRIORITY"))
def define_priority(node: nodes.CreatePriority, scope: Scope, frame: Frame) -> None:
    definitions = scope.session.engine.broker.definitions
    transaction, directory = scope.transaction, scope.database.broker
    is_new = node.mode == "CREATE"
    if is_new:
        rule = Priority(checked_length(node.name), next(directory.priorities.ids))
    else:
        rule = definitions.lock(transaction, directory.priorities, node.name.name)
    if "CONTRACT_NAME" in node.given:
        name = node.contract
        contract = definitions.lock(transaction, directory.contracts, name.name) if name else None
        rule = rule._replace(contract=contract)
    if "LOCAL_SERVICE_NAME" in node.given:
        name = node.local_service
        service = definitions.lock(transaction, directory.services, name.name) if name else None
        rule = rule._replace(local_service=service)
    if "REMOTE_SERVICE_NAME" in node.given:
        rule = rule._replace(remote_service=node.remote_service)
    if "PRIORITY_LEVEL" in node.given:
        rule = rule._replace(level=DEFAULT_PRIORITY if node.level is None else node.level)
    definitions.set_priority(transaction, scope.database, rule, is_new=is_new)


@drops("BROKER PRIORITY")
def drop_priority(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    priorities = scope.database.broker.priorities
    scope.session.engine.broker.definitions.lock(scope.transaction, priorities, name.name)
    priorities.put(scope.transaction, name.name, None)
