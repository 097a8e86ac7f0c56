"""DDL for the objects that have dialogs and messages in them: queues, services and databases.

The names change within the transaction, like any DDL. What it does to dialogs happens at commit.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from dialogsql.engine.broker.definitions import built_in, refuse_if_used
from dialogsql.engine.broker.endpoints import CAN_SEND, Endpoint
from dialogsql.engine.broker.errors import UNDEFINED
from dialogsql.engine.broker.objects import Contract, EventNotification, Service, ServiceSettings
from dialogsql.engine.broker.queues import Queue, QueueSettings
from dialogsql.engine.databases import Database, DatabaseOptions
from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import qualified
from dialogsql.engine.transactions import OnCommit, Transaction

if TYPE_CHECKING:
    from dialogsql.engine.broker.broker import Broker
    from dialogsql.engine.instance import Engine


class Administration:
    def __init__(self, engine: Engine, broker: Broker) -> None:
        self._engine = engine
        self._broker = broker

    def retry_at_commit(self, transaction: Transaction) -> None:
        """For DDL that may free held messages. It waits until all the commit is applied."""
        retry = self._broker.delivery.retry_held
        _at_commit(transaction, partial(transaction.after_end.append, retry))

    def create_queue(self, transaction: Transaction, queue: Queue) -> None:
        objects = queue.database.objects
        if (existing := objects.lock(transaction, queue.key)) is not None:
            raise SqlError(2714, f'{existing.noun} "{queue.name}" already exists', sqlstate="42P07")
        objects.put(transaction, queue.key, queue)
        _at_commit(transaction, partial(self._broker.activation.watch, queue))

    def alter_queue(
        self,
        transaction: Transaction,
        queue: Queue,
        change: Callable[[QueueSettings], QueueSettings],
    ) -> None:
        _lock_queue(transaction, queue)
        queue.settings.alter(transaction, change)
        _at_commit(transaction, partial(self._queue_altered, queue))
        self.retry_at_commit(transaction)

    def drop_queue(self, transaction: Transaction, queue: Queue) -> None:
        if queue.is_built_in:
            raise built_in("queue", queue.name)
        _lock_queue(transaction, queue)
        directory = queue.database.broker
        services = directory.services.all(transaction)
        users = (each.name for each in services if each.settings.get(transaction).queue is queue)
        refuse_if_used("queue", queue.name, "service", users)
        for notification in directory.event_notifications.all(transaction):
            if notification.queue is queue:
                self.drop_event_notification(transaction, queue, notification.name)
        queue.database.objects.put(transaction, queue.key, None)
        _at_commit(transaction, partial(_retire, queue))

    def create_service(
        self, transaction: Transaction, name: str, queue: Queue, contracts: Sequence[str] = ()
    ) -> Service:
        _lock_queue(transaction, queue)
        database = queue.database
        listed = self._with_contracts(transaction, database, (), contracts)
        services = database.broker.services
        service = Service(name, next(services.ids), database, ServiceSettings(queue, listed))
        services.create(transaction, name, service)
        self.retry_at_commit(transaction)
        return service

    def alter_service(
        self,
        transaction: Transaction,
        database: Database,
        name: str,
        queue: Queue | None,
        changes: Sequence[tuple[bool, str]],
    ) -> None:
        """Each change is whether to add a contract or drop it, and its name."""
        definitions = self._broker.definitions
        service = definitions.lock_to_change(transaction, database.broker.services, name)
        settings = service.settings.get(transaction)
        contracts = settings.contracts
        for is_added, contract_name in changes:
            if is_added:
                contracts = self._with_contracts(transaction, database, contracts, [contract_name])
                continue
            dropped = definitions.lock(transaction, database.broker.contracts, contract_name)
            if dropped not in contracts:
                message = f'service "{name}" does not list contract "{contract_name}"'
                raise SqlError(15151, message, sqlstate=UNDEFINED)
            contracts = tuple(each for each in contracts if each is not dropped)
        if queue is not None:
            _lock_queue(transaction, queue)
        altered = ServiceSettings(queue or settings.queue, contracts)
        service.settings.alter(transaction, lambda old: altered)
        if altered.queue is not settings.queue:
            _at_commit(transaction, lambda: altered.queue.take_over(_endpoints_of(service)))
        self.retry_at_commit(transaction)

    def drop_service(self, transaction: Transaction, database: Database, name: str) -> None:
        directory = database.broker
        service = self._broker.definitions.lock_to_change(transaction, directory.services, name)
        rules = directory.priorities.all(transaction)
        users = (rule.name for rule in rules if rule.local_service is service)
        refuse_if_used("service", name, "broker priority", users)
        for endpoint in _endpoints_of(service):
            transaction.lock(endpoint.group)
        directory.services.put(transaction, service.name, None)
        _at_commit(transaction, partial(self._service_dropped, service))

    def create_event_notification(
        self, transaction: Transaction, notification: EventNotification
    ) -> None:
        queue = notification.queue
        _lock_queue(transaction, queue)
        key = qualified(queue.key, notification.name)
        queue.database.broker.event_notifications.create(transaction, key, notification)
        _at_commit(transaction, partial(self._broker.activation.watch, queue))

    def drop_event_notification(self, transaction: Transaction, queue: Queue, name: str) -> None:
        notifications = queue.database.broker.event_notifications
        notification = notifications.lock(transaction, qualified(queue.key, name))
        if notification is None:
            message = f'queue "{queue.name}" has no event notification "{name}"'
            raise SqlError(15151, message, sqlstate=UNDEFINED)
        notifications.put(transaction, qualified(queue.key, name), None)
        _at_commit(transaction, partial(self._broker.event_post.withdraw, notification))

    def alter_database(
        self,
        transaction: Transaction,
        database: Database,
        change: Callable[[DatabaseOptions], DatabaseOptions],
    ) -> None:
        database.options.alter(transaction, change)
        self.retry_at_commit(transaction)
        for queue in _queues_of(database):
            _at_commit(transaction, queue.announce)

    def remove_all_dialogs(self, transaction: Transaction, database: Database) -> None:
        """NEW_BROKER. The far sides are told nothing."""

        def remove_all() -> None:
            for endpoint in list(database.broker.endpoints.values()):
                self._broker.lifecycle.remove(endpoint)

        _at_commit(transaction, remove_all)

    def fail_all_dialogs(self, transaction: Transaction, database: Database) -> None:
        """ERROR_BROKER_CONVERSATIONS."""

        def fail_all() -> None:
            reason = f'All dialogs in database "{database.name}" were ended with an error.'
            for endpoint in list(database.broker.endpoints.values()):
                if endpoint.is_committed:
                    self._broker.lifecycle.fail(endpoint, -9719, reason)

        _at_commit(transaction, fail_all)

    def drop_database(self, transaction: Transaction, database: Database) -> None:
        self._engine.databases.put(transaction, database.name, None)
        for queue in _queues_of(database):
            _at_commit(transaction, partial(_retire, queue))
        self.remove_all_dialogs(transaction, database)

    def _with_contracts(
        self,
        transaction: Transaction,
        database: Database,
        listed: tuple[Contract, ...],
        names: Sequence[str],
    ) -> tuple[Contract, ...]:
        for name in names:
            contract = self._broker.definitions.lock(transaction, database.broker.contracts, name)
            if contract in listed:
                raise SqlError(8404, f'contract "{name}" is listed twice', sqlstate="42710")
            listed += (contract,)
        return listed

    def _queue_altered(self, queue: Queue) -> None:
        queue.rollbacks_in_a_row = 0
        self._broker.activation.watch(queue)

    def _service_dropped(self, service: Service) -> None:
        lifecycle = self._broker.lifecycle
        for endpoint in _endpoints_of(service):
            far = endpoint.far
            lifecycle.remove(endpoint)
            if far is not None and far.state in CAN_SEND and far.service is not service:
                lifecycle.fail(far, -8470, f'Service "{service.name}" was dropped.')
        self._broker.delivery.retry_held()


def _at_commit(transaction: Transaction, action: Callable[[], None]) -> None:
    transaction.changes.append(OnCommit(action))


def _lock_queue(transaction: Transaction, queue: Queue) -> None:
    if queue.database.objects.lock(transaction, queue.key) is not queue:
        raise SqlError(15151, f'queue "{queue.name}" was dropped', sqlstate="42P01")


def _retire(queue: Queue) -> None:
    queue.is_dropped = True
    queue.announce()


def _queues_of(database: Database) -> list[Queue]:
    return [each for each in database.objects.all(None) if isinstance(each, Queue)]


def _endpoints_of(service: Service) -> list[Endpoint]:
    return [each for each in service.database.broker.endpoints.values() if each.service is service]
