"""What the hints on a table ask for. PostgreSQL's FOR UPDATE and its like arrive as hints too."""

from collections.abc import Sequence
from typing import NamedTuple

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.lock_modes import Mode
from dialogsql.interpreter.runtime.isolation import Level

_LEVELS = {
    "NOLOCK": Level.READ_UNCOMMITTED,
    "READUNCOMMITTED": Level.READ_UNCOMMITTED,
    "READCOMMITTED": Level.READ_COMMITTED,
    "READCOMMITTEDLOCK": Level.READ_COMMITTED,
    "REPEATABLEREAD": Level.REPEATABLE_READ,
    "SERIALIZABLE": Level.SERIALIZABLE,
    "HOLDLOCK": Level.SERIALIZABLE,
}
_TSQL_MODES = {"UPDLOCK": Mode.UPDATE, "XLOCK": Mode.EXCLUSIVE}
_POSTGRES_MODES = {
    "FOR KEY SHARE": Mode.KEY_SHARE,
    "FOR SHARE": Mode.SHARED,
    "FOR NO KEY UPDATE": Mode.EXCLUSIVE,
    "FOR UPDATE": Mode.KEY_UPDATE,
}
_GRANULARITIES = {"ROWLOCK", "PAGLOCK", "TABLOCK", "TABLOCKX"}


class TableHints(NamedTuple):
    level: Level | None = None
    waits_for_writers: bool = False  # even where READ COMMITTED reads the committed version
    row_mode: Mode | None = None  # for the rows that the query selects
    is_postgres: bool = False  # so no other row is waited for
    table_mode: Mode | None = None
    skips_locked: bool = False
    never_waits: bool = False


NO_HINTS = TableHints()


def read_hints(words: Sequence[str]) -> TableHints:
    """A view's hints follow those of the query that uses it, and give way to them."""
    if "SNAPSHOT" in words:
        raise _bad_hints(367, "the hint SNAPSHOT is only for memory-optimized tables")
    levels = [_LEVELS[each] for each in words if each in _LEVELS]
    tsql = [_TSQL_MODES[each] for each in words if each in _TSQL_MODES]
    postgres = [_POSTGRES_MODES[each] for each in words if each in _POSTGRES_MODES]
    table_mode = None
    if "TABLOCKX" in words or "TABLOCK" in words:
        table_mode = Mode.EXCLUSIVE if "TABLOCKX" in words or tsql else Mode.SHARED
    return TableHints(
        level=levels[0] if levels else None,
        waits_for_writers="READCOMMITTEDLOCK" in words,
        row_mode=max(tsql + postgres, default=None),
        is_postgres=bool(postgres),
        table_mode=table_mode,
        skips_locked="READPAST" in words or "SKIP LOCKED" in words,
        never_waits="NOWAIT" in words,
    )


def check_hints(words: Sequence[str]) -> None:
    """Refuse hints on one table that contradict each other."""
    levels = {_LEVELS[each] for each in words if each in _LEVELS}
    granularities = _GRANULARITIES.intersection(words)
    takes_locks = granularities or not _TSQL_MODES.keys().isdisjoint(words)
    if (
        len(levels) > 1
        or len({each.removesuffix("X") for each in granularities}) > 1
        or (Level.READ_UNCOMMITTED in levels and takes_locks)
        or _TSQL_MODES.keys() <= set(words)
    ):
        raise _bad_hints(1047, f"the locking hints {', '.join(words)} contradict each other")


def check_target(hints: TableHints) -> None:
    if hints.level is Level.READ_UNCOMMITTED:
        message = "NOLOCK and READUNCOMMITTED are not allowed on the table that is changed"
        raise _bad_hints(1065, message)


def _bad_hints(number: int, message: str) -> SqlError:
    return SqlError(number, message, sqlstate="42601", severity=15, aborts=Aborts.SCOPE)
