"""sys.configurations."""

from dialogsql.interpreter.catalog.configuration import SERVER_OPTIONS, ServerOption
from dialogsql.interpreter.catalog.system_views import Viewer, define_view
from dialogsql.interpreter.runtime.server_state import ServerState
from dialogsql.interpreter.values.types import SQL_VARIANT, nvarchar


def _options(viewer: Viewer) -> list[tuple[ServerOption, ServerState]]:
    return [(option, viewer.session.server.state) for option in SERVER_OPTIONS]


define_view(
    "sys.configurations",
    _options,
    name=(nvarchar(35), lambda row: row[0].name),
    value=(SQL_VARIANT, lambda row: row[1].configured.get(row[0].name, row[0].default)),
    minimum=(SQL_VARIANT, lambda row: row[0].minimum),
    maximum=(SQL_VARIANT, lambda row: row[0].maximum),
    value_in_use=(SQL_VARIANT, lambda row: row[1].in_use.get(row[0].name, row[0].default)),
)
