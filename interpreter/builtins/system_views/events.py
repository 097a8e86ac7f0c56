"""Views of what listens for events: event notifications and triggers."""

from collections.abc import Callable, Sequence
from typing import Any

from dialogsql.engine.broker.event_notifications import notifications_in
from dialogsql.engine.broker.objects import EventNotification
from dialogsql.engine.databases import Database
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.interpreter.builtins.system_views.objects import (
    DESCRIPTION,
    OBJECT_FIELDS,
    objects_of,
)
from dialogsql.interpreter.catalog.system_views import Field, Viewer, define_view, unknown
from dialogsql.interpreter.catalog.triggers import DdlTrigger, ddl_triggers
from dialogsql.interpreter.values.types import (
    BIT,
    DATETIME,
    INT,
    SYSNAME,
    TINYINT,
    binary_collated,
    nvarchar,
    varbinary,
)

_CLASSES = {"DATABASE": (0, "DATABASE"), "SERVER": (100, "SERVER")}
_OF_AN_OBJECT = (1, "OBJECT_OR_COLUMN")

Listeners = Callable[[Viewer], Sequence[Any]]


def _system_database(viewer: Viewer, name: str) -> Database:
    return viewer.session.engine.databases.get(None, name) or viewer.database


def _notifications(viewer: Viewer) -> list[EventNotification]:
    found = viewer.database.broker.event_notifications.all(viewer.transaction)
    return [each for each in found if each.scope != "SERVER"]


def _server_notifications(viewer: Viewer) -> list[EventNotification]:
    return notifications_in(viewer.transaction, _system_database(viewer, "msdb"), "SERVER")


def _triggers(viewer: Viewer) -> list[SchemaObject]:
    return [
        *objects_of("TR")(viewer),
        *ddl_triggers(viewer.database, "DATABASE", viewer.transaction),
    ]


def _server_triggers(viewer: Viewer) -> list[DdlTrigger]:
    return ddl_triggers(_system_database(viewer, "master"), "SERVER", viewer.transaction)


def _parent_class(listener: Any) -> tuple[int, str]:
    is_trigger = isinstance(listener, DdlTrigger)
    scope = listener.definition.scope if is_trigger else getattr(listener, "scope", None)
    return _CLASSES[scope] if isinstance(scope, str) else _OF_AN_OBJECT


_PARENT_CLASS: dict[str, Field] = {
    "parent_class": (TINYINT, lambda listener: _parent_class(listener)[0]),
    "parent_class_desc": (DESCRIPTION, lambda listener: _parent_class(listener)[1]),
}


def _define_notifications(view: str, items: Listeners) -> None:
    define_view(
        view,
        items,
        name=(SYSNAME, lambda each: each.name),
        object_id=(INT, lambda each: each.id),
        **_PARENT_CLASS,
        parent_id=(INT, lambda each: getattr(each.scope, "object_id", 0)),
        **unknown(create_date=DATETIME, modify_date=DATETIME),
        service_name=(binary_collated(nvarchar(256)), lambda each: each.service_name),
        broker_instance=(nvarchar(128), lambda each: each.broker_instance),
        creator_sid=(varbinary(85), b"\x01"),
        principal_id=(INT, 1),
    )


def _define_triggers(view: str, items: Listeners) -> None:
    define_view(
        view,
        items,
        name=OBJECT_FIELDS["name"],
        object_id=OBJECT_FIELDS["object_id"],
        **_PARENT_CLASS,
        parent_id=OBJECT_FIELDS["parent_object_id"],
        **{
            name: OBJECT_FIELDS[name]
            for name in ("type", "type_desc", "create_date", "modify_date")
        },
        is_ms_shipped=(BIT, 0),
        is_disabled=(BIT, lambda trigger: not trigger.is_enabled),
        is_not_for_replication=(BIT, 0),
        is_instead_of_trigger=(BIT, lambda trigger: getattr(trigger, "timing", "") == "INSTEAD OF"),
    )


def _define_events(view: str, *kinds: Listeners) -> None:
    def items(viewer: Viewer) -> list[tuple[Any, str]]:
        listeners = (each for kind in kinds for each in kind(viewer))
        return [(each, event) for each in listeners for event in sorted(each.events)]

    define_view(
        view,
        items,
        object_id=(INT, lambda row: getattr(row[0], "object_id", None) or row[0].id),
        type_desc=(DESCRIPTION, lambda row: row[1]),
        is_trigger_event=(BIT, lambda row: not isinstance(row[0], EventNotification)),
    )


_define_notifications("sys.event_notifications", _notifications)
_define_notifications("sys.server_event_notifications", _server_notifications)
_define_triggers("sys.triggers", _triggers)
_define_triggers("sys.server_triggers", _server_triggers)
_define_events("sys.events", _notifications, _triggers)
_define_events("sys.server_events", _server_notifications, _server_triggers)
_define_events("sys.trigger_events", _triggers)
_define_events("sys.server_trigger_events", _server_triggers)
