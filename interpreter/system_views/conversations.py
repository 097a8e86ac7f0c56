"""Views of dialogs in progress. A session sees committed state, and its own intents."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from dialogsql.engine.broker.endpoints import Endpoint, Group, State
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import Signal
from dialogsql.engine.catalog import FIRST_USER_ID
from dialogsql.engine.guids import Guid
from dialogsql.interpreter.system_views.objects import DESCRIPTION
from dialogsql.interpreter.system_views.queues import BROKER_NAME
from dialogsql.interpreter.system_views.registry import Viewer, define_view, moment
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
)

_NEVER = datetime(1900, 1, 1)
_NO_KEY = "00000000-0000-0000-0000-000000000000"


class _Seen(NamedTuple):
    endpoint: Endpoint
    state: State
    group: Group
    is_own: bool


def _seen(viewer: Viewer, endpoints: Iterable[Endpoint]) -> list[_Seen]:
    me = viewer.transaction
    rows = (_Seen(e, e.state_seen_by(me), e.group_seen_by(me), e.is_held_by(me)) for e in endpoints)
    return [row for row in rows if row.state is not State.REMOVED]


def _endpoints(viewer: Viewer) -> list[_Seen]:
    return _seen(viewer, viewer.database.broker.endpoints.values())


def _by_handle(viewer: Viewer, handle: Guid) -> list[_Seen]:
    endpoint = viewer.database.broker.endpoints.get(handle)
    return _seen(viewer, [endpoint] if endpoint else [])


def _timer(row: _Seen) -> datetime:
    endpoint = row.endpoint
    if row.is_own and endpoint.pending_timer is not None:
        return moment(endpoint.pending_timer) or _NEVER
    return moment(None if endpoint.timer is None else endpoint.timer.due) or _NEVER


def _far_broker(endpoint: Endpoint) -> Guid | None:
    if endpoint.far is None:
        return endpoint.dialog.broker_instance
    return endpoint.far.service.database.options.get().broker_id


def _send_sequence(row: _Seen) -> int:
    return row.endpoint.send_sequence + (row.endpoint.unsent if row.is_own else 0)


def _end_dialog_sequence(row: _Seen) -> int:
    has_arrived = row.state is State.DISCONNECTED_INBOUND
    return row.endpoint.receive_sequence - 1 if has_arrived else -1


define_view(
    "sys.conversation_endpoints",
    _endpoints,
    _by_handle,
    conversation_handle=(GUID, lambda row: row.endpoint.handle),
    conversation_id=(GUID, lambda row: row.endpoint.dialog.id),
    is_initiator=(BIT, lambda row: row.endpoint.is_initiator),
    service_contract_id=(INT, lambda row: row.endpoint.contract.id),
    conversation_group_id=(GUID, lambda row: row.group.id),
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
    conversation_group_id=(GUID, lambda group: group.id),
    service_id=(INT, lambda group: group.service.id),
    is_system=(BIT, lambda group: group.service.id < FIRST_USER_ID),
)


class _Held(NamedTuple):
    sender: Endpoint
    message: Message
    reason: str


def _held(viewer: Viewer) -> list[_Held]:
    transmission = viewer.session.engine.broker.transmission
    return [
        _Held(sender, message, transmission.outboxes[sender].obstacle.reason)
        for sender, message in transmission.in_sending_order()
        if sender.service.database is viewer.database
        and sender.state_seen_by(viewer.transaction) is not State.REMOVED
    ]


define_view(
    "sys.transmission_queue",
    _held,
    conversation_handle=(GUID, lambda row: row.sender.handle),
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
    transmission_status=(nvarchar(4000), lambda row: row.reason),
    priority=(TINYINT, lambda row: row.sender.priority),
)
