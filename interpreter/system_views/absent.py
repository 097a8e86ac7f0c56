"""Views of what an instance here never has: connections, forwarding, permissions and the like.

Troubleshooting scripts and guards read them, and the true answer is no rows.
"""

from dialogsql.interpreter.system_views.objects import DESCRIPTION
from dialogsql.interpreter.system_views.registry import define_view, unknown
from dialogsql.interpreter.values.types import (
    BIGINT,
    BIT,
    DATETIME,
    GUID,
    INT,
    SMALLINT,
    SQL_VARIANT,
    SYSNAME,
    TINYINT,
    SqlType,
    char,
    nvarchar,
    varbinary,
)


def _define_empty(view: str, /, **columns: SqlType) -> None:
    define_view(view, lambda viewer: (), **unknown(**columns))


_define_empty(
    "sys.dm_broker_connections",
    connection_id=GUID,
    transport_stream_id=GUID,
    state=SMALLINT,
    state_desc=DESCRIPTION,
    connect_time=DATETIME,
    login_time=DATETIME,
    authentication_method=SYSNAME,
    principal_name=SYSNAME,
    remote_user_name=SYSNAME,
    last_activity_time=DATETIME,
    is_accept=BIT,
    login_state=SMALLINT,
    login_state_desc=DESCRIPTION,
    peer_certificate_id=INT,
    encryption_algorithm=SMALLINT,
    encryption_algorithm_desc=DESCRIPTION,
    receives_posted=SMALLINT,
    is_receive_flow_controlled=BIT,
    sends_posted=SMALLINT,
    is_send_flow_controlled=BIT,
    total_bytes_sent=BIGINT,
    total_bytes_received=BIGINT,
    total_fragments_sent=BIGINT,
    total_fragments_received=BIGINT,
    total_sends=BIGINT,
    total_receives=BIGINT,
    peer_arbitration_id=GUID,
)
_define_empty(
    "sys.dm_broker_forwarded_messages",
    conversation_id=GUID,
    is_initiator=BIT,
    to_service_name=nvarchar(512),
    to_broker_instance=nvarchar(512),
    from_service_name=nvarchar(512),
    from_broker_instance=nvarchar(512),
    adjacent_broker_address=nvarchar(512),
    message_sequence_number=BIGINT,
    message_fragment_number=INT,
    hops_remaining=TINYINT,
    time_to_live=INT,
    time_consumed=INT,
    message_id=GUID,
)
_define_empty(
    "sys.dm_qn_subscriptions",
    id=INT,
    database_id=INT,
    sid=varbinary(85),
    object_id=INT,
    created=DATETIME,
    timeout=INT,
    status=INT,
)
_define_empty(
    "sys.server_event_notifications",
    name=SYSNAME,
    object_id=INT,
    parent_class=TINYINT,
    parent_class_desc=DESCRIPTION,
    parent_id=INT,
    create_date=DATETIME,
    modify_date=DATETIME,
    service_name=nvarchar(256),
    broker_instance=SYSNAME,
    creator_sid=varbinary(85),
    principal_id=INT,
)
_define_empty("sys.server_triggers", name=SYSNAME, object_id=INT, is_disabled=BIT)
_define_empty("sys.assemblies", name=SYSNAME, assembly_id=INT, is_user_defined=BIT)
_define_empty(
    "sys.extended_properties",
    major_id=INT,
    minor_id=INT,
    name=SYSNAME,
    value=SQL_VARIANT,
    **{"class": TINYINT},
)
_define_empty(
    "sys.database_permissions",
    class_desc=DESCRIPTION,
    major_id=INT,
    minor_id=INT,
    grantee_principal_id=INT,
    grantor_principal_id=INT,
    type=char(4),
    permission_name=SYSNAME,
    state=char(1),
    state_desc=DESCRIPTION,
    **{"class": TINYINT},
)
_define_empty("sys.database_role_members", role_principal_id=INT, member_principal_id=INT)
