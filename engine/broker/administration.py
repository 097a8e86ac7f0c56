"""DDL for the objects that have dialogs and messages in them: queues, services and databases.

The names change within the transaction, like any DDL. What it does to dialogs happens at commit.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from dialogsql.engine.broker.activation import Activation
from dialogsql.engine.broker.contracts import Contract
from dialogsql.engine.broker.definitions import (
    Definitions,
    built_in,
    refuse_if_used,
    used_by_priority,
    used_by_service,
)
from dialogsql.engine.broker.delivery import Delivery
from dialogsql.engine.broker.endpoints import CAN_SEND
from dialogsql.engine.broker.errors import UNDEFINED
from dialogsql.engine.broker.event_notifications import EventNotifier, notifications_on
from dialogsql.engine.broker.lifecycle import Lifecycle
from dialogsql.engine.broker.objects import EventNotification, Service, ServiceSettings
from dialogsql.engine.broker.queues import Queue, QueueSettings
from dialogsql.engine.catalog import Namespace
from dialogsql.engine.databases import Database, DatabaseOptions
from dialogsql.engine.errors import SqlError
from dialogsql.engine.transactions import OnCommit, Transaction


@dataclass(eq=False, repr=False)
class Administration:
    _databases: Namespace[Database]
    _definitions: Definitions
    _lifecycle: Lifecycle
    _delivery: Delivery
    _activation: Activation
    _notifier: EventNotifier

    def retry_at_commit(
        self, transaction: Transaction, service_names: Sequence[str] | None = None
    ) -> None:
        """For DDL that may free held messages: retry them once the whole commit is applied.

        If the DDL affects only some services, name them, so that no other message is tried.
        """
        retry = partial(self._delivery.retry_held, service_names)
        _at_commit(transaction, partial(transaction.after_end.append, retry))

    def create_queue(self, transaction: Transaction, queue: Queue) -> None:
        objects = queue.database.objects
        if (existing := objects.lock(transaction, queue.key)) is not None:
            raise SqlError(2714, f'{existing.noun} "{queue.name}" already exists', sqlstate="42P07")
        objects.put(transaction, queue.key, queue)
        _at_commit(transaction, partial(self._activation.watch, queue))

    def alter_queue(
        self,
        transaction: Transaction,
        queue: Queue,
        change: Callable[[QueueSettings], QueueSettings],
    ) -> None:
        _lock_queue(transaction, queue)
        queue.settings.alter(transaction, change)
        if queue.settings.get(transaction).activation.is_on and any(
            "QUEUE_ACTIVATION" in each.events for each in notifications_on(transaction, queue)
        ):
            raise _activated_twice(9717, queue, "a QUEUE_ACTIVATION event notification")
        _at_commit(transaction, partial(self._queue_altered, queue))
        self.retry_at_commit(transaction, _services_on(transaction, queue))

    def drop_queue(self, transaction: Transaction, queue: Queue) -> None:
        if queue.is_built_in:
            raise built_in("queue", queue.name)
        _lock_queue(transaction, queue)
        refuse_if_used("queue", queue.name, "service", _services_on(transaction, queue))
        for notification in notifications_on(transaction, queue):
            self.drop_event_notification(transaction, queue.database, queue, notification.name)
        queue.database.objects.put(transaction, queue.key, None)
        _at_commit(transaction, partial(_mark_dropped, queue))

    def create_service(
        self, transaction: Transaction, name: str, queue: Queue, contracts: Sequence[str] = ()
    ) -> Service:
        _lock_queue(transaction, queue)
        database = queue.database
        listed = self._with_contracts(transaction, database, (), contracts)
        services = database.broker.services
        service = Service(name, next(services.ids), database, ServiceSettings(queue, listed))
        services.create(transaction, name, service)
        self.retry_at_commit(transaction, [name])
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
        service = self._definitions.lock_to_change(transaction, database.broker.services, name)
        settings = service.settings.get(transaction)
        contracts = settings.contracts
        for is_added, contract_name in changes:
            if is_added:
                contracts = self._with_contracts(transaction, database, contracts, [contract_name])
                continue
            dropped = self._definitions.lock(transaction, database.broker.contracts, contract_name)
            if dropped not in contracts:
                message = f'service "{name}" does not list contract "{contract_name}"'
                raise SqlError(15151, message, sqlstate=UNDEFINED)
            contracts = tuple(each for each in contracts if each is not dropped)
        if queue is not None:
            _lock_queue(transaction, queue)
        altered = ServiceSettings(queue or settings.queue, contracts)
        service.settings.alter(transaction, lambda old: altered)
        if altered.queue is not settings.queue:
            _at_commit(
                transaction, lambda: altered.queue.move_endpoints_here(list(service.endpoints))
            )
            _at_commit(transaction, settings.queue.wake_readers)
        self.retry_at_commit(transaction, [service.name])

    def drop_service(self, transaction: Transaction, database: Database, name: str) -> None:
        directory = database.broker
        service = self._definitions.lock_to_change(transaction, directory.services, name)
        rules = directory.priorities.having(transaction, used_by_priority, ("service", service.id))
        refuse_if_used("service", name, "broker priority", (rule.name for rule in rules))
        for endpoint in list(service.endpoints):
            transaction.lock(endpoint.group)
            transaction.count_work(1)
        directory.services.put(transaction, service.name, None)
        _at_commit(transaction, partial(self._service_dropped, service))

    def create_event_notification(
        self, transaction: Transaction, notification: EventNotification
    ) -> None:
        notifications, scope = notification.database.broker.event_notifications, notification.scope
        if isinstance(scope, Queue):
            _lock_queue(transaction, scope)
            is_activated = scope.settings.get(transaction).activation.is_on
            if is_activated and "QUEUE_ACTIVATION" in notification.events:
                raise _activated_twice(9718, scope, "an activation procedure")
        key = _notification_key(scope, notification.name)
        if notifications.lock(transaction, key) is not None:
            message = f'event notification "{notification.name}" already exists'
            raise SqlError(2714, message, sqlstate="42710")
        notifications.put(transaction, key, notification)
        if isinstance(scope, Queue):
            _at_commit(transaction, partial(self._activation.watch, scope))

    def drop_event_notification(
        self, transaction: Transaction, database: Database, scope: Queue | str, name: str
    ) -> None:
        notifications, key = database.broker.event_notifications, _notification_key(scope, name)
        notification = notifications.lock(transaction, key)
        if notification is None:
            owner = f'queue "{scope.name}"' if isinstance(scope, Queue) else f"the {scope.lower()}"
            raise SqlError(15151, f'{owner} has no event notification "{name}"', sqlstate=UNDEFINED)
        notifications.put(transaction, key, None)
        _at_commit(transaction, partial(self._notifier.end_dialog, notification))

    def alter_database(
        self,
        transaction: Transaction,
        database: Database,
        change: Callable[[DatabaseOptions], DatabaseOptions],
    ) -> None:
        database.options.alter(transaction, change)
        self.retry_at_commit(transaction)
        for queue in _queues_of(database):
            _at_commit(transaction, queue.wake_readers)

    def remove_all_dialogs(self, transaction: Transaction, database: Database) -> None:
        """NEW_BROKER. The far sides are told nothing."""

        def remove_all() -> None:
            for endpoint in list(database.broker.endpoints.values()):
                self._lifecycle.remove(endpoint)

        _at_commit(transaction, remove_all)

    def fail_all_dialogs(self, transaction: Transaction, database: Database) -> None:
        """ERROR_BROKER_CONVERSATIONS."""

        def fail_all() -> None:
            reason = f'All dialogs in database "{database.name}" were ended with an error.'
            for endpoint in list(database.broker.endpoints.values()):
                if endpoint.is_committed:
                    self._lifecycle.fail(endpoint, -9719, reason)

        _at_commit(transaction, fail_all)

    def drop_database(self, transaction: Transaction, database: Database) -> None:
        self._databases.put(transaction, database.name, None)
        for queue in _queues_of(database):
            _at_commit(transaction, partial(_mark_dropped, queue))
        self.remove_all_dialogs(transaction, database)

    def _with_contracts(
        self,
        transaction: Transaction,
        database: Database,
        listed: tuple[Contract, ...],
        names: Sequence[str],
    ) -> tuple[Contract, ...]:
        for name in names:
            contract = self._definitions.lock(transaction, database.broker.contracts, name)
            if contract in listed:
                raise SqlError(8404, f'contract "{name}" is listed twice', sqlstate="42710")
            listed += (contract,)
        return listed

    def _queue_altered(self, queue: Queue) -> None:
        queue.rollbacks_in_a_row = 0
        self._activation.watch(queue)

    def _service_dropped(self, service: Service) -> None:
        for endpoint in list(service.endpoints):
            far = endpoint.far
            self._lifecycle.remove(endpoint)
            if far is not None and far.state in CAN_SEND and far.service is not service:
                self._lifecycle.fail(far, -8470, f'Service "{service.name}" was dropped.')
        service.settings.committed.queue.wake_readers()
        self._delivery.retry_held([service.name])


def _at_commit(transaction: Transaction, action: Callable[[], None]) -> None:
    transaction.changes.append(OnCommit(action))


def _notification_key(scope: Queue | str, name: str) -> str:
    return f"{scope.object_id if isinstance(scope, Queue) else scope} {name}"


def _activated_twice(number: int, queue: Queue, existing: str) -> SqlError:
    message = f'queue "{queue.name}" is already activated by {existing}'
    hint = "A queue starts its readers by a procedure or by a notification, not both."
    return SqlError(number, message, sqlstate="55000", hint=hint)


def _lock_queue(transaction: Transaction, queue: Queue) -> None:
    if queue.database.objects.lock(transaction, queue.key) is not queue:
        raise SqlError(15151, f'queue "{queue.name}" was dropped', sqlstate="42P01")


def _mark_dropped(queue: Queue) -> None:
    queue.is_dropped = True
    queue.wake_readers()


def _queues_of(database: Database) -> list[Queue]:
    return [each for each in database.objects.all(None) if isinstance(each, Queue)]


def _services_on(transaction: Transaction, queue: Queue) -> list[str]:
    key = ("queue", queue.object_id)
    services = queue.database.broker.services.having(transaction, used_by_service, key)
    return [each.name for each in services if each.settings.get(transaction).queue is queue]
