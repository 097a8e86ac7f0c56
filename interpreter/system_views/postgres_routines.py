"""The columns of PostgreSQL's catalog with which a script asks whether its trigger is there."""

from dialogsql.interpreter.names import folded
from dialogsql.interpreter.queries.objects import PostgresFunction
from dialogsql.interpreter.system_views.registry import Viewer, define_view
from dialogsql.interpreter.tables.triggers import PostgresTrigger
from dialogsql.interpreter.values.types import BIGINT, BOOLEAN, TEXT


def _all_of(kind: type, viewer: Viewer) -> list[object]:
    objects = viewer.database.objects.all(viewer.transaction)
    return [each for each in objects if isinstance(each, kind)]


define_view(
    "pg_catalog.pg_trigger",
    lambda viewer: _all_of(PostgresTrigger, viewer),
    oid=(BIGINT, lambda trigger: trigger.object_id),
    tgname=(TEXT, lambda trigger: trigger.name),
    tgenabled=(TEXT, lambda trigger: "O" if trigger.is_enabled else "D"),
    tgisinternal=(BOOLEAN, False),
)

define_view(
    "pg_catalog.pg_proc",
    lambda viewer: _all_of(PostgresFunction, viewer),
    oid=(BIGINT, lambda function: function.object_id),
    proname=(TEXT, lambda function: folded(function.definition.name)),
    prosrc=(TEXT, lambda function: function.definition.body.text),
)
