"""Stored rows as a query sees them: a table, a table variable, or a trigger's inserted and deleted.

A plain read takes the committed rows and never waits; `isolated_reads` has the other kinds. A row
"with a handle" has one more, hidden, element: the engine's row, by which it is locked and changed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter

from dialogsql.engine.key_spans import KeySpan
from dialogsql.engine.predicates import Predicate
from dialogsql.engine.rows import Found, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.catalog.tables import Storage, Table, definition_scope
from dialogsql.interpreter.catalog.triggers import Trigger
from dialogsql.interpreter.compiler.relations import AccessPath, Reading, ReadRequest
from dialogsql.interpreter.compiler.stored.definitions import shape_of
from dialogsql.interpreter.compiler.stored.index_choice import best_seek
from dialogsql.interpreter.compiler.stored.isolated_reads import IsolatedReader, ReadSpan
from dialogsql.interpreter.compiler.stored.live_columns import Refresh, compile_refresh
from dialogsql.interpreter.compiler.stored.narrowing import needs_table_order, predicate_of
from dialogsql.interpreter.compiler.stored.seeking import Seeker
from dialogsql.interpreter.compiler.stored.table_hints import check_target, read_hints
from dialogsql.interpreter.compiler.stored.table_variables import storage_of
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Value


class Stored:
    """Each mention of a table in a statement has one of its own."""

    def __init__(
        self,
        shape: Shape,
        storage: Callable[[Frame], Storage],
        table: Table | None = None,
        refresh: Refresh | None = None,
        isolated: IsolatedReader | None = None,
    ) -> None:
        self.name = shape.name
        self.shape = shape
        self.columns = shape.result_columns
        self.storage = storage
        self.table = table
        self.isolated = isolated  # None if no other session can reach the rows
        self.takes_locks = False  # on the rows that a query selects
        self._refresh = refresh
        self._has_handles = False
        self._skips_locked = False

    def read_as(self, reading: Reading) -> None:
        if reading.hints and self.isolated is not None:
            hints = self.isolated.hints = read_hints(reading.hints)
            self.takes_locks = hints.row_mode is not None
            self._skips_locked = hints.skips_locked
        self._has_handles = reading.traced or self.takes_locks

    def make_target(self) -> None:
        """The statement will change the rows that it reads here."""
        if self.isolated is not None:
            check_target(self.isolated.hints)
            self.isolated.is_target = True

    def count(self, frame: Frame) -> int:
        storage = self.storage(frame)
        if self.isolated is None or self.isolated.is_plain():
            return storage.store.count(storage.private or frame.session.transaction)
        read = self.isolated.way_to_read(lambda by_seek: ())
        transaction = frame.session.transaction
        if read is None and not self._skips_locked:
            return storage.store.count(transaction)
        found = storage.store.scan(transaction) if read is None else read(KeySpan())
        return sum(1 for _ in self._as_read(found))

    def read(self, request: ReadRequest) -> AccessPath:
        """Every read of a table's rows by a query comes through here."""
        request = self._usable(request)
        seek = best_seek(self.shape, request)
        seeker = seek and Seeker(seek, self.shape)
        used = [*seek.equalities, *seek.bounds] if seek else []
        is_bare = not (self._has_handles or self._refresh or self._skips_locked)
        isolated = self.isolated

        stopping_order = seek.order if seek and seek.is_ordered and request.stops_early else ()

        def narrowing(frame: Frame, by_seek: bool) -> Predicate:
            return predicate_of(used if by_seek else request.restrictions, self.shape, frame)

        def special_read(frame: Frame, isolated: IsolatedReader) -> ReadSpan | None:
            needs_order = needs_table_order(request, self.shape)
            return isolated.way_to_read(
                partial(narrowing, frame),
                is_seek=bool(used),
                is_sorted=bool(seek and seek.order),
                needs_order=needs_order,
                may_stop=bool(stopping_order),
            )

        def rows(frame: Frame) -> Iterable[Values]:
            storage = self.storage(frame)
            transaction = storage.private or frame.session.transaction
            read = None
            skips_held = False
            if isolated is not None and not isolated.is_plain():
                read, skips_held = special_read(frame, isolated), isolated.skips_all_held
            found: Iterable[Found]
            if read is not None:
                found = seeker.find_by(read, frame, storage) if seeker else read(KeySpan())
            elif seeker is not None:
                found = seeker.find(frame, storage, transaction, skips_held)
            elif is_bare and not request.stops_early:
                return storage.store.values(transaction)
            else:
                found = storage.store.scan(transaction, skip_locked=skips_held)
            if stopping_order and isolated is not None:
                found = isolated.passing(found, partial(narrowing, frame), stopping_order[0])
            return map(itemgetter(1), found) if is_bare else self._as_read(found)

        def estimate(frame: Frame) -> int:
            size = len(self.storage(frame).store.rows)
            return size if seeker is None else seeker.estimate(size)

        return AccessPath(rows, estimate, used, seek is not None and seek.is_ordered)

    def _usable(self, request: ReadRequest) -> ReadRequest:
        """No index knows the value of a computed column that is worked out at every read."""
        live = {
            place
            for place, each in enumerate(self.shape.columns)
            if each.computed and self._refresh
        }
        return request._replace(
            restrictions=[each for each in request.restrictions if each.position not in live],
            order=() if any(each.position in live for each in request.order) else request.order,
            conditions=() if live else request.conditions,
        )

    def _as_read(self, found: Iterable[Found]) -> Iterator[Values]:
        for row, values in found:
            if self._skips_locked and self.isolated is not None and self.isolated.skips(row):
                continue
            current = self._refresh(values) if self._refresh else values
            yield (*current, row) if self._has_handles else current

    def lock(self, transaction: Transaction, rows: Iterable[Sequence[Value]]) -> bool:
        """Lock rows that have handles. True means that what was read may be out of date."""
        chosen = [read for read in rows if read[-1] is not None]  # an outer join may find none
        if self.isolated is not None:
            return self.isolated.lock(chosen, self._has_changed)
        return any(
            transaction.lock(read[-1]) or self._has_changed(transaction, read) for read in chosen
        )

    def lock_selected(self, frame: Frame, row: Sequence[Value]) -> bool:
        """As UPDLOCK or FOR UPDATE asks. False means that the query must choose again."""
        assert self.isolated is not None
        self.isolated.claim()
        return not self.lock(frame.session.transaction, [row])

    def _has_changed(self, transaction: Transaction, read: Sequence[Value]) -> bool:
        values: Values | None = read[-1].read(transaction)
        if values is None or not self._refresh:
            return values != tuple(read[:-1])
        compared = zip(self.shape.columns, values, read, strict=False)
        return any(now != then for column, now, then in compared if not column.computed)


def find_stored(name: nodes.Name | nodes.Variable, scope: Scope) -> Stored | None:
    if isinstance(name, nodes.Variable):
        return _table_variable(name, scope)
    key = str(name).lower()
    if isinstance(scope.routine, Trigger) and key in ("inserted", "deleted"):
        shape = scope.routine.table(scope.transaction).shape.without_keys()
        return Stored(shape, lambda frame: storage_of(key, shape, frame))
    if key in scope.transition_tables:
        return _in_frame(key, key, scope.transition_tables[key], scope)
    table = find_object(name, scope)
    if not isinstance(table, Table):
        return None
    storage = table.storage
    refresh = compile_refresh(table.shape, definition_scope(table, scope.session))
    isolated = IsolatedReader(table, scope) if table.is_shared else None
    return Stored(table.shape, lambda frame: storage, table, refresh, isolated)


def _table_variable(variable: nodes.Variable, scope: Scope) -> Stored:
    definition = scope.table_variables.get(variable.key)
    if definition is None:
        message = f"{variable.name} is not a table variable"
        hint = f"DECLARE {variable.name} TABLE (...) first."
        raise compile_error(variable, 1087, message, "42P01", hint, severity=15)
    return _in_frame(variable.key, variable.name, definition, scope)


def _in_frame(key: str, name: str, definition: nodes.TableDefinition, scope: Scope) -> Stored:
    shape = shape_of(name, definition, scope)
    refresh = compile_refresh(shape, scope)
    return Stored(shape, lambda frame: storage_of(key, shape, frame), refresh=refresh)
