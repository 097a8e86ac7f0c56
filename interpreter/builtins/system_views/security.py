"""Views of the security objects, of which only names are kept. Their settings read as NULL."""

from collections.abc import Callable

from dialogsql.engine.databases import Label
from dialogsql.interpreter.builtins.system_views.objects import DESCRIPTION
from dialogsql.interpreter.catalog.system_views import Field, Viewer, define_view, unknown
from dialogsql.interpreter.values.types import (
    BIT,
    DATETIME,
    INT,
    SYSNAME,
    TINYINT,
    char,
    nvarchar,
    varbinary,
)

_BUILT_IN = [
    Label("ROLE", "public", 0),
    Label("USER", "dbo", 1),
    Label("USER", "guest", 2),
    Label("LOGIN", "sa", 1),
]
_DESCRIPTIONS = {
    "USER": "SQL_USER",
    "ROLE": "DATABASE_ROLE",
    "LOGIN": "SQL_LOGIN",
    "SERVER ROLE": "SERVER_ROLE",
}
_MASTER_KEY = Label("SYMMETRIC KEY", "##MS_DatabaseMasterKey##", 101)

_NAME: Field = (SYSNAME, lambda label: label.name)
_ID: Field = (INT, lambda label: label.label_id)
_TYPE: Field = (char(1), lambda label: "R" if "ROLE" in label.kind else "S")
_PRINCIPAL_FIELDS: dict[str, Field] = {
    "name": _NAME,
    "principal_id": _ID,
    "type": _TYPE,
    "type_desc": (DESCRIPTION, lambda label: _DESCRIPTIONS[label.kind]),
    "sid": (varbinary(85), lambda label: security_id(label.label_id)),
}


def security_id(principal_id: int) -> bytes:
    return principal_id.to_bytes((principal_id.bit_length() + 7) // 8 or 1, "little")


def labels_of(*kinds: str) -> Callable[[Viewer], list[Label]]:
    def items(viewer: Viewer) -> list[Label]:
        labels = _BUILT_IN + viewer.database.labels.all(viewer.transaction)
        labels += viewer.session.engine.labels.all(viewer.transaction)
        if viewer.database.options.get(viewer.transaction).has_master_key:
            labels.append(_MASTER_KEY)
        return [label for label in labels if label.kind in kinds]

    return items


_principals = labels_of("USER", "ROLE")
_logins = labels_of("LOGIN", "SERVER ROLE")

define_view(
    "sys.database_principals",
    _principals,
    **_PRINCIPAL_FIELDS,
    **unknown(default_schema_name=SYSNAME),
)
define_view("sys.sysusers", _principals, uid=_ID, name=_NAME)
define_view("sys.server_principals", _logins, **_PRINCIPAL_FIELDS)
define_view("sys.sql_logins", labels_of("LOGIN"), name=_NAME, principal_id=_ID)
define_view("sys.syslogins", labels_of("LOGIN"), name=_NAME, loginname=_NAME)
define_view(
    "sys.certificates",
    labels_of("CERTIFICATE"),
    name=_NAME,
    certificate_id=_ID,
    **unknown(
        principal_id=INT,
        pvt_key_encryption_type_desc=DESCRIPTION,
        issuer_name=nvarchar(442),
        subject=nvarchar(4000),
        expiry_date=DATETIME,
        start_date=DATETIME,
        thumbprint=varbinary(32),
    ),
)
define_view("sys.symmetric_keys", labels_of("SYMMETRIC KEY"), name=_NAME, symmetric_key_id=_ID)
define_view("sys.asymmetric_keys", labels_of("ASYMMETRIC KEY"), name=_NAME, asymmetric_key_id=_ID)
define_view(
    "sys.remote_service_bindings",
    labels_of("REMOTE SERVICE BINDING"),
    name=_NAME,
    remote_service_binding_id=_ID,
    **unknown(
        principal_id=INT,
        remote_service_name=nvarchar(256),
        service_contract_id=INT,
        remote_principal_id=INT,
        is_anonymous_on=BIT,
    ),
)
for _view in ("sys.endpoints", "sys.service_broker_endpoints", "sys.tcp_endpoints"):
    define_view(
        _view,
        labels_of("ENDPOINT"),
        name=_NAME,
        endpoint_id=_ID,
        protocol=(TINYINT, 2),
        protocol_desc=(DESCRIPTION, "TCP"),
        type=(TINYINT, 3),
        type_desc=(DESCRIPTION, "SERVICE_BROKER"),
        state=(TINYINT, 0),
        state_desc=(DESCRIPTION, "STARTED"),
        **unknown(
            principal_id=INT,
            port=INT,
            is_message_forwarding_enabled=BIT,
            connection_auth_desc=DESCRIPTION,
            certificate_id=INT,
            encryption_algorithm_desc=DESCRIPTION,
        ),
    )
