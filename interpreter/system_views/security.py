"""Views of the security objects, of which only names are kept."""

from collections.abc import Callable

from dialogsql.engine.databases import Label
from dialogsql.interpreter.system_views.objects import DESCRIPTION
from dialogsql.interpreter.system_views.registry import Field, Viewer, define_view
from dialogsql.interpreter.values.types import INT, SYSNAME, TINYINT, char

_BUILT_IN = [
    Label("ROLE", "public", 0),
    Label("USER", "dbo", 1),
    Label("USER", "guest", 2),
    Label("LOGIN", "sa", 1),
]
_MASTER_KEY = Label("SYMMETRIC KEY", "##MS_DatabaseMasterKey##", 101)

_NAME: Field = (SYSNAME, lambda label: label.name)
_ID: Field = (INT, lambda label: label.label_id)
_TYPE: Field = (char(1), lambda label: "R" if "ROLE" in label.kind else "S")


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

define_view("sys.database_principals", _principals, name=_NAME, principal_id=_ID, type=_TYPE)
define_view("sys.sysusers", _principals, uid=_ID, name=_NAME)
define_view("sys.server_principals", _logins, name=_NAME, principal_id=_ID, type=_TYPE)
define_view("sys.sql_logins", labels_of("LOGIN"), name=_NAME, principal_id=_ID)
define_view("sys.syslogins", labels_of("LOGIN"), name=_NAME, loginname=_NAME)
define_view("sys.certificates", labels_of("CERTIFICATE"), name=_NAME, certificate_id=_ID)
define_view("sys.symmetric_keys", labels_of("SYMMETRIC KEY"), name=_NAME, symmetric_key_id=_ID)
define_view("sys.asymmetric_keys", labels_of("ASYMMETRIC KEY"), name=_NAME, asymmetric_key_id=_ID)
define_view(
    "sys.remote_service_bindings",
    labels_of("REMOTE SERVICE BINDING"),
    name=_NAME,
    remote_service_binding_id=_ID,
)
for _view in ("sys.endpoints", "sys.service_broker_endpoints", "sys.tcp_endpoints"):
    define_view(
        _view,
        labels_of("ENDPOINT"),
        name=_NAME,
        endpoint_id=_ID,
        type=(TINYINT, 3),
        type_desc=(DESCRIPTION, "SERVICE_BROKER"),
        state=(TINYINT, 0),
        state_desc=(DESCRIPTION, "STARTED"),
    )
