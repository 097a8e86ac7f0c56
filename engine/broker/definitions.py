"""DDL for the objects that are only definitions: message types, contracts and priorities.

Nothing is dropped while something refers to it. DDL locks each name that it refers to, so that
holds between transactions too.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from dialogsql.engine.broker.contracts import Contract, MessageType, Usage, Validation
from dialogsql.engine.broker.directory import criteria_of
from dialogsql.engine.broker.errors import INVALID_ARGUMENT, UNDEFINED
from dialogsql.engine.broker.objects import Priority, Service
from dialogsql.engine.broker.schema_collections import SchemaCollection
from dialogsql.engine.broker.system_names import MANUAL_SPELLING_WARNING, other_spelling
from dialogsql.engine.catalog import FIRST_USER_ID, Namespace
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError
from dialogsql.engine.observers import Cautioned, Events
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.engine.transactions import Transaction


class Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def id(self) -> int: ...


T = TypeVar("T", bound=Named)


def refuse_if_used(kind: str, name: str, user_kind: str, users: Iterable[str]) -> None:
    if names := ", ".join(f'"{user}"' for user in users):
        raise SqlError(
            3716,
            f'cannot drop {kind} "{name}": {user_kind} {names} refers to it',
            sqlstate="2BP01",
            hint=f"Drop or alter the {user_kind} first.",
        )


def used_by_service(service: Service) -> Iterator[Hashable]:
    """What the service refers to, with and without an uncommitted ALTER."""
    for settings in (service.settings.committed, service.settings.pending):
        yield "queue", settings.queue.object_id
        yield from (("contract", contract.id) for contract in settings.contracts)


def used_by_priority(rule: Priority) -> Iterator[Hashable]:
    if rule.contract is not None:
        yield "contract", rule.contract.id
    if rule.local_service is not None:
        yield "service", rule.local_service.id


def _used_by_contract(contract: Contract) -> Iterable[str]:
    return contract.usages


def built_in(kind: str, name: str) -> SqlError:
    return SqlError(9663, f'{kind} "{name}" is built in, and cannot be changed', sqlstate="42501")


class Definitions:
    def __init__(self, events: Events, *, strict: bool) -> None:
        self._events = events
        self._strict = strict

    def find(
        self, transaction: Transaction, objects: Namespace[T], name: str, error_number: int = 208
    ) -> T:
        found = objects.get(transaction, name)
        if found is None and not self._strict:
            found = objects.get(transaction, other_spelling(name))
            if found is not None and name.startswith("https:"):
                self._events.emit(Cautioned(MANUAL_SPELLING_WARNING))
        if found is None:
            hint = did_you_mean(name, (each.name for each in objects.all(transaction)))
            message = f'{objects.kind} "{name}" does not exist'
            raise SqlError(error_number, message, sqlstate=UNDEFINED, hint=hint)
        return found

    def lock(self, transaction: Transaction, objects: Namespace[T], name: str) -> T:
        """Find an object that DDL refers to, and keep it from being dropped meanwhile."""
        objects.wait_for_ddl(transaction, name)
        found = self.find(transaction, objects, name, 15151)
        if found.id >= FIRST_USER_ID:
            objects.lock(transaction, found.name)
        return self.find(transaction, objects, name, 15151)

    def lock_to_change(self, transaction: Transaction, objects: Namespace[T], name: str) -> T:
        found = self.lock(transaction, objects, name)
        if found.id < FIRST_USER_ID:
            raise built_in(objects.kind, found.name)
        return found

    def create_message_type(
        self,
        transaction: Transaction,
        database: Database,
        name: str,
        validation: Validation = Validation.NONE,
        collection: SchemaCollection | None = None,
    ) -> MessageType:
        types = database.broker.message_types
        message_type = MessageType(name, next(types.ids), validation, collection)
        types.create(transaction, name, message_type)
        return message_type

    def alter_message_type(
        self,
        transaction: Transaction,
        database: Database,
        name: str,
        validation: Validation,
        collection: SchemaCollection | None,
    ) -> None:
        types = database.broker.message_types
        old = self.lock_to_change(transaction, types, name)
        types.put(transaction, old.name, old._replace(validation=validation, collection=collection))

    def drop_message_type(self, transaction: Transaction, database: Database, name: str) -> None:
        directory = database.broker
        name = self.lock_to_change(transaction, directory.message_types, name).name
        contracts = directory.contracts.having(transaction, _used_by_contract, name)
        refuse_if_used("message type", name, "contract", (each.name for each in contracts))
        directory.message_types.put(transaction, name, None)

    def create_contract(
        self,
        transaction: Transaction,
        database: Database,
        name: str,
        lines: Sequence[tuple[str, str]],
    ) -> Contract:
        """Each line is a message type and who sends it: INITIATOR, TARGET or ANY."""
        directory = database.broker
        usages: dict[str, Usage] = {}
        for type_name, sender in lines:
            message_type = self.lock(transaction, directory.message_types, type_name)
            if message_type.name in usages:
                message = f'message type "{type_name}" is listed twice'
                hint = "To let both sides send it, list it once as SENT BY ANY."
                raise SqlError(8403, message, sqlstate="42710", hint=hint)
            usage = Usage(message_type.id, sender != "TARGET", sender != "INITIATOR")
            usages[message_type.name] = usage
        if not any(usage.by_initiator for usage in usages.values()):
            message = f'contract "{name}" gives the initiator nothing to send'
            raise SqlError(8492, message, sqlstate=INVALID_ARGUMENT)
        contract = Contract(name, next(directory.contracts.ids), usages)
        directory.contracts.create(transaction, name, contract)
        return contract

    def drop_contract(self, transaction: Transaction, database: Database, name: str) -> None:
        directory = database.broker
        contract = self.lock_to_change(transaction, directory.contracts, name)
        key = ("contract", contract.id)
        services = directory.services.having(transaction, used_by_service, key)
        users = (s.name for s in services if contract in s.settings.get(transaction).contracts)
        refuse_if_used("contract", name, "service", users)
        rules = directory.priorities.having(transaction, used_by_priority, key)
        refuse_if_used("contract", name, "broker priority", (rule.name for rule in rules))
        directory.contracts.put(transaction, contract.name, None)

    def set_priority(
        self, transaction: Transaction, database: Database, rule: Priority, *, is_new: bool
    ) -> None:
        priorities = database.broker.priorities
        if not 1 <= rule.level <= 10:
            message = f"PRIORITY_LEVEL must be from 1 to 10, not {rule.level}"
            raise SqlError(33302, message, sqlstate=INVALID_ARGUMENT)
        if priorities.lock(transaction, rule.name) is not None and is_new:
            raise SqlError(33303, f'broker priority "{rule.name}" already exists', sqlstate="42710")
        for other in priorities.having(transaction, criteria_of, rule.criteria):
            if other.id != rule.id:
                message = f'broker priority "{other.name}" has the same contract and services'
                raise SqlError(33303, message, sqlstate="42710")
        priorities.put(transaction, rule.name, rule)
