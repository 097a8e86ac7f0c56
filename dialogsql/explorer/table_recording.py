"""The footprints of reading and writing tables, and of locks."""

from collections.abc import Callable, Collection, Hashable

from dialogsql.engine import events as core
from dialogsql.engine.clients import Client
from dialogsql.engine.footprints import KEY_RANGES
from dialogsql.engine.indexes import UNLISTED, KeySought
from dialogsql.engine.instance import Engine
from dialogsql.engine.rows import (
    AppendingStore,
    RowsRead,
    RowStore,
    RowWrite,
    RowWritten,
    StoredRow,
    Values,
)
from dialogsql.explorer.footprint import Footprint, RowChanged, RowsSeen, Stage, sees
from dialogsql.explorer.steps import Step

COMMITS = "commits"  # a snapshot looks at them all
_KEY_MOVED, _KEY_WRITTEN = 1, 2


class TableRecording:
    """Two inserts can be swapped, unless something later depends on the order of the rows.

    The search first takes it that nothing does. A run that finds otherwise names the table in
    `found_ordered`, and the search starts again with that table among `ordered`.
    """

    def __init__(self, engine: Engine, step: Callable[[], Step], ordered: Collection[str]) -> None:
        self._step = step
        self._ordered = ordered
        self.found_ordered: set[str] = set()
        self._writes: dict[Client, list[RowWrite]] = {}  # since each one's transaction began
        # By table and phase: the rows that were given a place, and who gave it.
        self._placed: dict[RowStore, dict[int, dict[StoredRow, object]]] = {}
        engine.events.subscribe(RowsRead, self._read)
        engine.events.subscribe(KeySought, self._sought)
        engine.events.subscribe(RowWritten, self._written)
        engine.events.subscribe(core.Committed, self._committed)
        engine.events.subscribe(core.RolledBack, self._rolled_back)

    def note_lock(self, row: StoredRow, footprint: Footprint) -> None:
        """READPAST passes over locked rows without asking for each."""
        _note_versions(footprint, row.store, (row.committed, row.pending), Stage.LOCKED)

    def _read(self, event: RowsRead) -> None:
        store, predicate, sees_new_keys, sees_uncommitted, sees_locks, needs_order = event
        stage = Stage.UNCOMMITTED if sees_uncommitted else Stage(sees_new_keys)
        stage = Stage.LOCKED if sees_locks else stage
        seen = RowsSeen(store.description, predicate, stage)
        self._step().footprint.rows_seen.append(seen)
        if needs_order and store in self._placed and self._meets_rivals(store, seen):
            self.found_ordered.add(store.description)

    def _meets_rivals(self, store: RowStore, seen: RowsSeen) -> bool:
        """Whether the read takes in rows that different actors placed side by side."""
        for placers in self._placed[store].values():
            if len(set(placers.values())) > 1:
                met = {
                    placer
                    for row, placer in placers.items()
                    for each in _changes(store, (row.committed, row.pending), Stage.COMMITTED)
                    if sees(seen, each)
                }
                if len(met) > 1:
                    return True
        return False

    def _sought(self, event: KeySought) -> None:
        index, key, minds_any_write = event
        aspects = _KEY_MOVED | (_KEY_WRITTEN if minds_any_write else 0)
        self._step().footprint.look((index.description, key), aspects)

    def _written(self, event: RowWritten) -> None:
        transaction, write = event
        store = write.row.store
        if store.comparable is None:
            return
        footprint = self._step().footprint
        self._writes.setdefault(transaction.client, []).append(write)
        footprint.look(store.description, KEY_RANGES)
        for index, _, key in write.moves:
            if index.is_unique and key is not UNLISTED:
                footprint.look((index.description, key), _KEY_MOVED | _KEY_WRITTEN)
        self._note(write, Stage.UNCOMMITTED)
        if write.before is None:
            self._place(write.row)

    def _committed(self, event: core.Committed) -> None:
        for write in self._writes.pop(event.client, ()):
            self._note(write, Stage.COMMITTED)
            self._step().footprint.change(COMMITS)
            if isinstance(write.row.store, AppendingStore) and write.after is not None:
                self._place(write.row)

    def _rolled_back(self, event: core.RolledBack) -> None:
        for write in self._writes.get(event.client, ()):
            self._note(write, Stage.UNCOMMITTED)
        if not event.is_partial:
            self._writes.pop(event.client, None)

    def _note(self, write: RowWrite, stage: Stage) -> None:
        footprint, store = self._step().footprint, write.row.store
        if write.moves or write.before is None:
            stage = min(stage, Stage.MOVED)
        versions = (write.before, write.after)
        _note_versions(footprint, store, versions, stage, is_new=write.before is None)
        for index, *keys in write.moves:
            for key in keys:
                _note_key(footprint, index.description, key, _KEY_MOVED)
        for index in store.indexes:
            if index.is_unique:
                key = index.key_or_unlisted(write.before)
                _note_key(footprint, index.description, key, _KEY_WRITTEN)

    def _place(self, row: StoredRow) -> None:
        step, store = self._step(), row.store
        if store.description in self._ordered:
            step.footprint.replace(("order of", store.description))
        else:
            self._placed.setdefault(store, {}).setdefault(step.phase, {})[row] = step.actor


def _note_key(footprint: Footprint, index: str, key: Hashable, aspect: int) -> None:
    if key is not UNLISTED:
        footprint.change((index, key), aspect)


def _note_versions(
    footprint: Footprint,
    store: RowStore,
    versions: tuple[Values | None, Values | None],
    stage: Stage,
    *,
    is_new: bool = False,
) -> None:
    footprint.rows_changed += _changes(store, versions, stage, is_new)


def _changes(
    store: RowStore,
    versions: tuple[Values | None, Values | None],
    stage: Stage,
    is_new: bool = False,
) -> list[RowChanged]:
    comparable = store.comparable
    return [
        RowChanged(store.description, comparable(each), stage, is_new)
        for each in (versions if versions[0] is not versions[1] else versions[:1])
        if each is not None and comparable is not None
    ]
