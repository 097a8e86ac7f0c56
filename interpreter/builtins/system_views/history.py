"""The view of what has happened. It is our own: neither server has one."""

from dialogsql.engine.clock import as_datetime
from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.interpreter.catalog.system_views import Viewer, define_view
from dialogsql.interpreter.runtime.events import PastEvent
from dialogsql.interpreter.values.types import BIGINT, DATETIME, SYSNAME, nvarchar


def _events(viewer: Viewer) -> list[PastEvent]:
    history = viewer.session.server.state.history
    if history is None:
        raise SqlError(
            UNNUMBERED,
            "dialogsql.events was not kept for this instance",
            sqlstate="55000",
            hint="It is kept at a prompt, and from the start of a script that names it.",
        )
    return list(history)


define_view(
    "dialogsql.events",
    _events,
    event_number=(BIGINT, lambda each: each.number),
    event_time=(DATETIME, lambda each: as_datetime(each.time)),
    event=(SYSNAME, lambda each: each.kind),
    session_name=(SYSNAME, lambda each: each.session),
    transaction_id=(SYSNAME, lambda each: each.transaction),
    status=(SYSNAME, lambda each: each.status),
    dialog_name=(SYSNAME, lambda each: each.dialog),
    group_name=(SYSNAME, lambda each: each.group),
    service_name=(nvarchar(256), lambda each: each.service),
    queue_name=(SYSNAME, lambda each: each.queue),
    message_type=(nvarchar(256), lambda each: each.message_type),
    channel=(SYSNAME, lambda each: each.channel),
    body=(nvarchar(4000), lambda each: each.body),
)
