"""The columns of PostgreSQL's catalog with which a script asks whether its trigger is there."""

from typing import NamedTuple

from dialogsql.grammar.quoting import as_postgres_has_it
from dialogsql.interpreter.catalog.names import folded
from dialogsql.interpreter.catalog.postgres_names import postgres_name, postgres_schema
from dialogsql.interpreter.catalog.routines import PostgresFunction
from dialogsql.interpreter.catalog.system_views import Viewer, define_view
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger
from dialogsql.interpreter.values.types import BIGINT, BOOLEAN, TEXT


class _Watch(NamedTuple):
    trigger: PostgresTrigger
    table: Table
    event: str = ""


def _triggers(viewer: Viewer) -> list[_Watch]:
    return [
        _Watch(each, each.table(viewer.transaction))
        for each in viewer.objects(viewer.database.objects)
        if isinstance(each, PostgresTrigger)
    ]


def _trigger_events(viewer: Viewer) -> list[_Watch]:
    return [
        watch._replace(event=event)
        for watch in _triggers(viewer)
        for event in ("INSERT", "DELETE", "UPDATE")
        if event in watch.trigger.events
    ]


def _functions(viewer: Viewer) -> list[PostgresFunction]:
    objects = viewer.objects(viewer.database.objects)
    return [each for each in objects if isinstance(each, PostgresFunction)]


define_view(
    "pg_catalog.pg_trigger",
    _triggers,
    oid=(BIGINT, lambda watch: watch.trigger.object_id),
    tgrelid=(TEXT, lambda watch: postgres_name(watch.table)),
    tgname=(TEXT, lambda watch: watch.trigger.name),
    tgenabled=(TEXT, lambda watch: "O" if watch.trigger.is_enabled else "D"),
    tgisinternal=(BOOLEAN, False),
)

define_view(
    "INFORMATION_SCHEMA.TRIGGERS",
    _trigger_events,
    trigger_schema=(TEXT, lambda watch: postgres_schema(watch.table)),
    trigger_name=(TEXT, lambda watch: watch.trigger.name),
    event_manipulation=(TEXT, lambda watch: watch.event),
    event_object_schema=(TEXT, lambda watch: postgres_schema(watch.table)),
    event_object_table=(TEXT, lambda watch: as_postgres_has_it(watch.table.name)),
    action_orientation=(TEXT, lambda watch: watch.trigger.level),
    action_timing=(TEXT, lambda watch: watch.trigger.timing),
)

define_view(
    "pg_catalog.pg_proc",
    _functions,
    oid=(BIGINT, lambda function: function.object_id),
    proname=(TEXT, lambda function: folded(function.definition.name)),
    prosrc=(TEXT, lambda function: function.definition.body.text),
)
