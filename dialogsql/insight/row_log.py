"""The latest changes to rows, and what has become of each."""

from collections import deque
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from dialogsql.engine import events as core
from dialogsql.engine.clients import Client
from dialogsql.engine.instance import Engine
from dialogsql.engine.rows import RowStore, RowWrite, RowWritten
from dialogsql.insight import wording
from dialogsql.interpreter.inspection import stored_columns
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.types import SqlType, Value

_KEPT = 8
_LONGEST_VALUE = 36
_START_OF_GUID = 8
_OPEN = "not committed"


@dataclass(eq=False, repr=False)
class RowChange:
    client: Client
    write: RowWrite
    columns: list[tuple[str, SqlType]]
    position: int  # how many changes its transaction had, with this one
    status: str = _OPEN

    @property
    def table(self) -> str:
        return wording.table_name(self.write.row.store)

    @property
    def words(self) -> str:
        before, after = self.write.before, self.write.after
        parts = []
        for index, (name, kind) in enumerate(self.columns):
            values = [row[index] for row in (before, after) if row is not None]
            changed = values[:1] if values[0] == values[-1] else values
            parts.append(f"{name} = {' -> '.join(_shown(each, kind) for each in changed)}")
        verb = "inserted" if before is None else "deleted" if after is None else "updated"
        return f"{verb}: {', '.join(parts)}"


class RowLog:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.latest: deque[RowChange] = deque(maxlen=_KEPT)
        self._columns: WeakKeyDictionary[RowStore, list[tuple[str, SqlType]]] = WeakKeyDictionary()
        engine.events.subscribe(RowWritten, self._written)
        engine.events.subscribe(core.Committed, self._committed)
        engine.events.subscribe(core.RolledBack, self._rolled_back)

    def _written(self, event: RowWritten) -> None:
        transaction, write = event
        store = write.row.store
        if store.comparable is None:
            return  # only its own session can see it
        if store not in self._columns:
            columns = stored_columns(store, self._engine, transaction)
            self._columns[store] = [(each.name, each.type) for each in columns]
        position = len(transaction.changes)
        self.latest.append(RowChange(transaction.client, write, self._columns[store], position))

    def _committed(self, event: core.Committed) -> None:
        self._settle(event.client, 0, "committed")

    def _rolled_back(self, event: core.RolledBack) -> None:
        kept = len(self._engine.transactions[event.client.pid].changes)
        self._settle(event.client, kept, "rolled back")

    def _settle(self, client: Client, after_position: int, status: str) -> None:
        for each in self.latest:
            if each.client is client and each.status == _OPEN and each.position > after_position:
                each.status = status


def _shown(value: Value, kind: SqlType) -> str:
    longest = _START_OF_GUID if kind.name == "uniqueidentifier" else _LONGEST_VALUE
    return "NULL" if value is None else wording.excerpt(displayer(kind)(value), longest)
