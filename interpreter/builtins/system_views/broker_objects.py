"""Views of what the broker's DDL has made."""

from typing import NamedTuple, cast

from dialogsql.engine.broker.contracts import Contract, Usage
from dialogsql.engine.broker.objects import Service, ServiceSettings
from dialogsql.engine.broker.queues import Queue, QueueSettings
from dialogsql.interpreter.builtins.system_views.objects import DESCRIPTION, OBJECT_FIELDS
from dialogsql.interpreter.catalog.queue_columns import BROKER_NAME
from dialogsql.interpreter.catalog.system_views import (
    Field,
    Viewer,
    by_id,
    by_name,
    define_view,
    moment,
)
from dialogsql.interpreter.values.types import (
    BIT,
    DATETIME,
    INT,
    SMALLINT,
    SYSNAME,
    TINYINT,
    binary_collated,
    char,
    nvarchar,
)

_EXACT_NAME: Field = (binary_collated(SYSNAME), lambda item: item.name, by_name)
_NAME: Field = (SYSNAME, lambda item: item.name, by_name)
_ID: Field = (INT, lambda item: item.id, by_id)
_OWNER: Field = (INT, 1)
_VALIDATIONS = {"N": "BINARY", "E": "EMPTY", "X": "XML"}

define_view(
    "sys.service_message_types",
    lambda viewer: viewer.objects(viewer.database.broker.message_types),
    name=_EXACT_NAME,
    message_type_id=_ID,
    principal_id=_OWNER,
    validation=(char(2), lambda item: item.validation.code.ljust(2)),
    validation_desc=(DESCRIPTION, lambda item: _VALIDATIONS[item.validation.code]),
    xml_collection_id=(INT, lambda item: item.collection and item.collection.object_id),
)


def _contracts(viewer: Viewer) -> list[Contract]:
    return viewer.objects(viewer.database.broker.contracts)


class _ContractLine(NamedTuple):
    contract: Contract
    usage: Usage


define_view(
    "sys.service_contracts",
    _contracts,
    name=_EXACT_NAME,
    service_contract_id=_ID,
    principal_id=_OWNER,
)
define_view(
    "sys.service_contract_message_usages",
    lambda viewer: [
        _ContractLine(contract, usage)
        for contract in _contracts(viewer)
        for usage in contract.usages.values()
    ],
    service_contract_id=(INT, lambda line: line.contract.id, by_id),
    message_type_id=(INT, lambda line: line.usage.message_type_id),
    is_sent_by_initiator=(BIT, lambda line: line.usage.by_initiator),
    is_sent_by_target=(BIT, lambda line: line.usage.by_target),
)


class _ServiceRow(NamedTuple):
    name: str
    id: int
    settings: ServiceSettings


def _services(viewer: Viewer) -> list[_ServiceRow]:
    services: list[Service] = viewer.objects(viewer.database.broker.services)
    return [_ServiceRow(s.name, s.id, s.settings.get(viewer.transaction)) for s in services]


_QUEUE_ID: Field = (INT, lambda service: service.settings.queue.object_id)

define_view(
    "sys.services",
    _services,
    name=_EXACT_NAME,
    service_id=_ID,
    principal_id=_OWNER,
    service_queue_id=_QUEUE_ID,
)
define_view("sys.service_queue_usages", _services, service_id=_ID, service_queue_id=_QUEUE_ID)
define_view(
    "sys.service_contract_usages",
    lambda viewer: [
        (service.id, contract.id)
        for service in _services(viewer)
        for contract in service.settings.contracts
    ],
    service_id=(INT, lambda ids: ids[0], by_id),
    service_contract_id=(INT, lambda ids: ids[1]),
)


class _QueueRow(NamedTuple):
    queue: Queue
    settings: QueueSettings


def _queues(viewer: Viewer) -> list[_QueueRow]:
    objects = viewer.objects(viewer.database.objects)
    queues = (each for each in objects if isinstance(each, Queue))
    return [_QueueRow(queue, queue.settings.get(viewer.transaction)) for queue in queues]


def _of_queue(field: Field) -> Field:
    get = field[1]
    if not callable(get):
        return field
    return cast(Field, (field[0], lambda row: get(row.queue), *field[2:]))


def _procedure_name(row: _QueueRow) -> str | None:
    procedure = row.settings.activation.procedure
    return None if procedure is None else procedure.quoted


def principal_id(queue: Queue, execute_as: str | None) -> int | None:
    if execute_as is None:
        return None
    user = queue.database.labels.pending(f"USER {execute_as}")
    return -2 if execute_as == "OWNER" else user.label_id if user else 1


define_view(
    "sys.service_queues",
    _queues,
    **{name: _of_queue(field) for name, field in OBJECT_FIELDS.items()},
    max_readers=(SMALLINT, lambda row: row.settings.activation.max_readers),
    activation_procedure=(nvarchar(776), _procedure_name),
    execute_as_principal_id=(
        INT,
        lambda row: principal_id(row.queue, row.settings.activation.execute_as),
    ),
    is_activation_enabled=(BIT, lambda row: row.settings.activation.is_on),
    is_receive_enabled=(BIT, lambda row: row.settings.is_on),
    is_enqueue_enabled=(BIT, lambda row: row.settings.is_on),
    is_retention_enabled=(BIT, lambda row: row.settings.retains),
    is_poison_message_handling_enabled=(BIT, lambda row: row.settings.handles_poison),
)
define_view(
    "sys.conversation_priorities",
    lambda viewer: viewer.objects(viewer.database.broker.priorities),
    priority_id=_ID,
    name=_NAME,
    service_contract_id=(INT, lambda rule: rule.contract and rule.contract.id),
    local_service_id=(INT, lambda rule: rule.local_service and rule.local_service.id),
    remote_service_name=(BROKER_NAME, lambda rule: rule.remote_service),
    priority=(TINYINT, lambda rule: rule.level),
)
define_view(
    "sys.routes",
    lambda viewer: viewer.objects(viewer.database.broker.routes),
    name=_NAME,
    route_id=_ID,
    principal_id=_OWNER,
    remote_service_name=(BROKER_NAME, lambda route: route.service_name),
    broker_instance=(nvarchar(128), lambda route: route.broker_instance),
    lifetime=(DATETIME, lambda route: moment(route.expires)),
    address=(nvarchar(256), lambda route: route.address),
    mirror_address=(nvarchar(256), lambda route: route.mirror_address),
)
define_view(
    "sys.message_type_xml_schema_collection_usages",
    lambda viewer: [
        each for each in viewer.objects(viewer.database.broker.message_types) if each.collection
    ],
    message_type_id=_ID,
    xml_collection_id=(INT, lambda item: item.collection.object_id),
)
