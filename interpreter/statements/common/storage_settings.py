"""The settings of tables and indexes. Most only say how pages are kept, and we keep no pages."""

from collections.abc import Sequence

from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.departures import ignore
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.session import Session

_OF_STORAGE = frozenset(
    {"DATA_COMPRESSION", "XML_COMPRESSION", "FILLFACTOR", "PAD_INDEX", "LOCK_ESCALATION"}
    | {"STATISTICS_NORECOMPUTE", "STATISTICS_INCREMENTAL", "SORT_IN_TEMPDB", "MAXDOP", "ONLINE"}
    | {"RESUMABLE", "MAX_DURATION", "BUCKET_COUNT", "OPTIMIZE_FOR_SEQUENTIAL_KEY", "DURABILITY"}
    | {"ALLOW_ROW_LOCKS", "ALLOW_PAGE_LOCKS", "DEDUPLICATE_ITEMS", "FASTUPDATE"}
)
_HONOURED = frozenset({"IGNORE_DUP_KEY", "DROP_EXISTING"})


def check_index_settings(settings: Sequence[nodes.Setting]) -> None:
    for setting in settings:
        if setting.name not in _OF_STORAGE | _HONOURED:
            hint = did_you_mean(setting.name, sorted(_OF_STORAGE | _HONOURED))
            message = f"{setting.name} is not an option of an index"
            raise compile_error(setting, 155, message, "22023", hint, severity=15)


def note_table_settings(settings: Sequence[nodes.Setting], session: Session) -> None:
    for setting in settings:
        is_inert = setting.name in _OF_STORAGE or setting.name.startswith("AUTOVACUUM")
        if not is_inert and setting.value != "OFF":
            ignore(f"a table's {setting.name}", "It is an ordinary table.", session)
