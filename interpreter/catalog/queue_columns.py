"""The columns of a queue, as SELECT and RECEIVE see them."""

from collections.abc import Callable

from dialogsql.engine.broker.endpoints import Endpoint
from dialogsql.engine.broker.messages import Message, Status
from dialogsql.interpreter.catalog.system_views import moment
from dialogsql.interpreter.values.types import (
    BIGINT,
    DATETIME,
    GUID,
    INT,
    TINYINT,
    VARBINARY_MAX,
    Column,
    SqlType,
    Value,
    binary_collated,
    nchar,
    nvarchar,
)

QueueField = Callable[[Status, Endpoint, Message], Value]

BROKER_NAME = binary_collated(nvarchar(256))

# The service, the handle and the priority are those of the receiving endpoint.
_COLUMNS: list[tuple[str, SqlType, QueueField]] = [
    ("status", TINYINT, lambda status, end, message: int(status)),
    ("priority", TINYINT, lambda status, end, message: end.priority),
    ("queuing_order", BIGINT, lambda status, end, message: message.order),
    ("conversation_group_id", GUID, lambda status, end, message: end.group.id),
    ("conversation_handle", GUID, lambda status, end, message: end.handle),
    ("message_sequence_number", BIGINT, lambda status, end, message: message.sequence),
    ("service_name", binary_collated(nvarchar(512)), lambda status, end, message: end.service.name),
    ("service_id", INT, lambda status, end, message: end.service.id),
    ("service_contract_name", BROKER_NAME, lambda status, end, message: end.contract.name),
    ("service_contract_id", INT, lambda status, end, message: end.contract.id),
    ("message_type_name", BROKER_NAME, lambda status, end, message: message.type.name),
    ("message_type_id", INT, lambda status, end, message: message.type.id),
    ("validation", nchar(1), lambda status, end, message: message.type.validation.code),
    ("message_body", VARBINARY_MAX, lambda status, end, message: message.body),
    ("message_enqueue_time", DATETIME, lambda status, end, message: moment(message.time)),
]
QUEUE_COLUMNS = [Column(name, column_type) for name, column_type, _ in _COLUMNS]
QUEUE_FIELDS = [field for _, _, field in _COLUMNS]
