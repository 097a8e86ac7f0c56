"""Views of what an instance here never has: connections, forwarding, permissions and the like.

Troubleshooting scripts and guards read them, and the true answer is no rows.
"""

from dialogsql.engine.errors import SqlWarning
from dialogsql.interpreter.builtins.system_views.objects import DESCRIPTION
from dialogsql.interpreter.catalog.system_views import Viewer, define_view, unknown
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
)


def _define_empty(view: str, /, **columns: SqlType) -> None:
    define_view(view, lambda viewer: (), **unknown(**columns))


def _define_unkept(view: str, /, **columns: SqlType) -> None:
    """The statements that would fill it are accepted, so being empty is worth a warning."""

    def items(viewer: Viewer) -> list[object]:
        viewer.session.warn(SqlWarning(f"{view} is always empty here", once=True))
        return []

    define_view(view, items, **unknown(**columns))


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
_define_empty("sys.assemblies", name=SYSNAME, assembly_id=INT, is_user_defined=BIT)
_define_unkept(
    "sys.extended_properties",
    major_id=INT,
    minor_id=INT,
    name=SYSNAME,
    value=SQL_VARIANT,
    **{"class": TINYINT},
)
_define_unkept(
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
_define_unkept("sys.database_role_members", role_principal_id=INT, member_principal_id=INT)
