"""A queue as a table. SELECT on it removes nothing and locks nothing, even when it is off."""

from collections.abc import Callable

from dialogsql.engine.broker.endpoints import Endpoint
from dialogsql.engine.broker.messages import Message, Status
from dialogsql.engine.broker.queues import Queue
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.queries.relations import Relation
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.system_views.registry import moment
from dialogsql.interpreter.values.types import (
    BIGINT,
    DATETIME,
    GUID,
    INT,
    TINYINT,
    VARBINARY_MAX,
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
_GROUP_COLUMN = 3


def queue_relation(queue: Queue, scope: Scope) -> Relation:
    def rows(frame: Frame) -> list[Row]:
        found: list[Row] = []
        for status, endpoint, message in queue.rows(scope.transaction):
            row = [field(status, endpoint, message) for field in QUEUE_FIELDS]
            # Another transaction's MOVE must not show yet.
            row[_GROUP_COLUMN] = endpoint.group_seen_by(scope.transaction).id
            found.append(tuple(row))
        return found

    return Relation(QUEUE_COLUMNS, rows)
