"""The message types, contracts, queues, services and route that every database starts with."""

from functools import cache

from dialogsql.engine.broker.contracts import (
    DEFAULT,
    Contract,
    MessageType,
    Signal,
    Usage,
    Validation,
)
from dialogsql.engine.broker.objects import Route, Service, ServiceSettings
from dialogsql.engine.broker.queues import Queue, QueueSettings
from dialogsql.engine.broker.system_names import PREFIX, SystemNames
from dialogsql.engine.databases import Database
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA

_BROKER = PREFIX + "ServiceBroker/"
_NOTICE = _BROKER + "BrokerConfigurationNotice"
_DIAGNOSTIC = _BROKER + "ServiceDiagnostic"
_NOTIFICATIONS = PREFIX + "Notifications/"

QUERY_TYPE = _NOTIFICATIONS + "QueryNotification"
QUERY_CONTRACT = _NOTIFICATIONS + "PostQueryNotification"
QUERY_SERVICE = _NOTIFICATIONS + "QueryNotificationService"
EVENT_TYPE = _NOTIFICATIONS + "EventNotification"
EVENT_CONTRACT = _NOTIFICATIONS + "PostEventNotification"
EVENT_SERVICE = _NOTIFICATIONS + "EventNotificationService"

# Each contract, with the ids of the types that its initiator and its target send.
_CONTRACTS: list[tuple[str, list[int], list[int]]] = [
    (QUERY_CONTRACT, [3], []),
    (EVENT_CONTRACT, [4], []),
    (_NOTICE, [6, 7, 8, 9], []),
    (_BROKER + "ServiceEcho", [10], [10]),
    (_DIAGNOSTIC, [11], [12, 13]),
    (DEFAULT, [14], [14]),
]
_SERVICES = [
    (QUERY_SERVICE, "QueryNotificationErrorsQueue", [1]),
    (EVENT_SERVICE, "EventNotificationErrorsQueue", [2]),
    (_BROKER + "ServiceBroker", "ServiceBrokerQueue", [4, 5]),
]


def _message_types(names: SystemNames) -> list[MessageType]:
    xml = Validation.WELL_FORMED_XML
    return [
        MessageType(names.error, 1, xml, signal=Signal.ERROR),
        MessageType(names.end_dialog, 2, Validation.EMPTY, signal=Signal.END_DIALOG),
        MessageType(QUERY_TYPE, 3, xml),
        MessageType(EVENT_TYPE, 4, xml),
        MessageType(names.dialog_timer, 5, Validation.EMPTY, signal=Signal.TIMER),
        MessageType(_NOTICE + "/MissingRoute", 6, xml),
        MessageType(_NOTICE + "/FailedRoute", 7, xml),
        MessageType(_NOTICE + "/MissingRemoteServiceBinding", 8, xml),
        MessageType(_NOTICE + "/FailedRemoteServiceBinding", 9, xml),
        MessageType(_BROKER + "ServiceEcho/Echo", 10),
        MessageType(_DIAGNOSTIC + "/Query", 11, xml),
        MessageType(_DIAGNOSTIC + "/Status", 12, xml),
        MessageType(_DIAGNOSTIC + "/Description", 13, xml),
        MessageType(DEFAULT, 14),
    ]


@cache  # they never change, so all databases share them
def _types_and_contracts(is_manual: bool) -> tuple[list[MessageType], dict[int, Contract]]:
    types = _message_types(SystemNames(manual=is_manual))
    contracts = {}
    for contract_id, (name, by_initiator, by_target) in enumerate(_CONTRACTS, start=1):
        usages = {
            each.name: Usage(each.id, each.id in by_initiator, each.id in by_target)
            for each in types
            if each.id in by_initiator + by_target
        }
        contracts[contract_id] = Contract(name, contract_id, usages)
    return types, contracts


def install_built_ins(database: Database, *, manual_names: bool) -> None:
    directory = database.broker
    types, contracts = _types_and_contracts(manual_names)
    for message_type in types:
        directory.message_types.add_built_in(message_type.name, message_type)
        if message_type.signal is not None:
            directory.signals[message_type.signal] = message_type
    for contract in contracts.values():
        directory.contracts.add_built_in(contract.name, contract)

    for service_id, (name, queue_name, contract_ids) in enumerate(_SERVICES, start=1):
        queue = Queue(database, DEFAULT_SCHEMA, queue_name, QueueSettings())
        queue.is_built_in, queue.created = True, database.created
        database.objects.add_built_in(queue.key, queue)
        settings = ServiceSettings(queue, tuple(contracts[each] for each in contract_ids))
        directory.services.add_built_in(name, Service(name, service_id, database, settings))

    local = Route("AutoCreatedLocal", next(directory.routes.ids), "LOCAL")
    directory.routes.add_built_in(local.name, local)
