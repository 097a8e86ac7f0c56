"""Views of dialogs in progress. A session sees committed state, and its own intents."""

from collections.abc import Iterator
from datetime import datetime

from dialogsql.engine.broker.contracts import Signal
from dialogsql.engine.broker.directory import EndpointRow
from dialogsql.engine.broker.endpoints import Endpoint, State
from dialogsql.engine.broker.transmission import HeldRow
from dialogsql.engine.catalog import FIRST_USER_ID
from dialogsql.engine.guids import Guid
from dialogsql.interpreter.builtins.system_views.objects import DESCRIPTION
from dialogsql.interpreter.catalog.queue_columns import BROKER_NAME
from dialogsql.interpreter.catalog.system_views import Viewer, define_view, moment
from dialogsql.interpreter.values.types import (
    BIGINT,
    BIT,
    DATETIME,
    GUID,
    INT,
    TINYINT,
    VARBINARY_MAX,
    binary,
    char,
    nvarchar,
    varbinary,
)

_NEVER = datetime(1900, 1, 1)
_NO_KEY = "00000000-0000-0000-0000-000000000000"


def _endpoints(viewer: Viewer) -> Iterator[EndpointRow]:
    return viewer.database.broker.endpoint_rows.read(viewer.transaction, **viewer.keywords)


def _timer(row: EndpointRow) -> datetime:
    endpoint = row.endpoint
    if row.is_own and endpoint.pending_timer is not None:
        return moment(endpoint.pending_timer) or _NEVER
    return moment(None if endpoint.timer is None else endpoint.timer.due) or _NEVER


def _far_broker(endpoint: Endpoint) -> Guid | None:
    if endpoint.far is None:
        return endpoint.dialog.broker_instance
    return endpoint.far.service.database.options.get().broker_id


def _send_sequence(row: EndpointRow) -> int:
    return row.endpoint.send_sequence + (row.endpoint.unsent if row.is_own else 0)


def _end_dialog_sequence(row: EndpointRow) -> int:
    has_arrived = row.state is State.DISCONNECTED_INBOUND
    return row.endpoint.receive_sequence - 1 if has_arrived else -1


define_view(
    "sys.conversation_endpoints",
    _endpoints,
    lambda viewer: viewer.database.broker.endpoint_rows.count(viewer.transaction),
    conversation_handle=(GUID, lambda row: row.endpoint.handle, "handle"),
    conversation_id=(GUID, lambda row: row.endpoint.dialog.id, "conversation_id"),
    is_initiator=(BIT, lambda row: row.endpoint.is_initiator),
    service_contract_id=(INT, lambda row: row.endpoint.contract.id),
    conversation_group_id=(GUID, lambda row: row.group.id, "group_id"),
    service_id=(INT, lambda row: row.endpoint.service.id),
    lifetime=(DATETIME, lambda row: moment(row.endpoint.dialog.expires)),
    state=(char(2), lambda row: row.state.value),
    state_desc=(DESCRIPTION, lambda row: row.state.name),
    far_service=(BROKER_NAME, lambda row: row.endpoint.far_service),
    far_broker_instance=(nvarchar(128), lambda row: _far_broker(row.endpoint)),
    principal_id=(INT, 1),
    far_principal_id=(INT, -1),
    outbound_session_key_identifier=(GUID, _NO_KEY),
    inbound_session_key_identifier=(GUID, _NO_KEY),
    security_timestamp=(DATETIME, lambda row: moment(row.endpoint.closed_until) or _NEVER),
    dialog_timer=(DATETIME, _timer),
    send_sequence=(BIGINT, _send_sequence),
    last_send_tran_id=(binary(6), bytes(6)),
    end_dialog_sequence=(BIGINT, _end_dialog_sequence),
    receive_sequence=(BIGINT, lambda row: row.endpoint.receive_sequence),
    receive_sequence_frag=(INT, 0),
    system_sequence=(BIGINT, 0),
    first_out_of_order_sequence=(BIGINT, -1),
    last_out_of_order_sequence=(BIGINT, 0),
    last_out_of_order_frag=(INT, 0),
    is_system=(BIT, lambda row: row.endpoint.service.id < FIRST_USER_ID),
    priority=(TINYINT, lambda row: row.endpoint.priority),
)
define_view(
    "sys.conversation_groups",
    lambda viewer: dict.fromkeys(row.group for row in _endpoints(viewer)),
    conversation_group_id=(GUID, lambda group: group.id, "group_id"),
    service_id=(INT, lambda group: group.service.id),
    is_system=(BIT, lambda group: group.service.id < FIRST_USER_ID),
)


def _held(viewer: Viewer) -> Iterator[HeldRow]:
    transmission = viewer.session.engine.broker.transmission
    return transmission.read(viewer.transaction, viewer.database, **viewer.keywords)


def _count_held(viewer: Viewer) -> int:
    return viewer.session.engine.broker.transmission.count(viewer.transaction, viewer.database)


define_view(
    "sys.transmission_queue",
    _held,
    _count_held,
    conversation_handle=(GUID, lambda row: row.sender.handle, "handle"),
    to_service_name=(BROKER_NAME, lambda row: row.sender.far_service),
    to_broker_instance=(nvarchar(128), lambda row: _far_broker(row.sender)),
    from_service_name=(BROKER_NAME, lambda row: row.sender.service.name),
    service_contract_name=(BROKER_NAME, lambda row: row.sender.contract.name),
    enqueue_time=(DATETIME, lambda row: moment(row.message.time)),
    message_sequence_number=(BIGINT, lambda row: row.message.sequence),
    message_type_name=(BROKER_NAME, lambda row: row.message.type.name),
    is_conversation_error=(BIT, lambda row: row.message.type.signal is Signal.ERROR),
    is_end_of_dialog=(BIT, lambda row: row.message.type.signal is Signal.END_DIALOG),
    message_body=(VARBINARY_MAX, lambda row: row.message.body),
    transmission_status=(nvarchar(4000), lambda row: row.outbox.obstacle.reason),
    priority=(TINYINT, lambda row: row.sender.priority),
)

define_view(
    "sys.dm_qn_subscriptions",
    lambda viewer: list(viewer.session.engine.broker.query_notifications.subscriptions.values()),
    id=(INT, lambda subscription: subscription.id),
    database_id=(INT, lambda subscription: subscription.database.database_id),
    sid=(varbinary(85), b"\x01"),
    object_id=(INT, None),
    created=(DATETIME, lambda subscription: moment(subscription.created)),
    timeout=(INT, lambda subscription: subscription.timeout),
    status=(INT, None),
)
