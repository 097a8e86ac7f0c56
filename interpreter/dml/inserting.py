"""Turns the values that a statement gives into whole rows, and inserts them."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Final, Protocol

from dialogsql.engine.counters import Counter
from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning
from dialogsql.engine.rows import Index
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object, hint_for
from dialogsql.interpreter.catalog.tables import Storage, Table
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.expressions.rows import spread
from dialogsql.interpreter.dml.targets import Target, named_target
from dialogsql.interpreter.dml.triggers import RowChange
from dialogsql.interpreter.dml.writing import Report
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, compile_error, located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Evaluate
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.types import Family, Row, SqlType, Value

DEFAULT: Final = object()  # stands in a row for the word DEFAULT


class OnConflict(Protocol):
    """ON CONFLICT, as `upserting` compiles it."""

    updated_columns: Collection[int] | None

    def resolve(self, frame: Frame, insert: RowChange) -> RowChange | None: ...


class Inserter:
    """Takes rows that have a value, of the column's type, for each of `positions`."""

    def __init__(self, target: Target, names: Sequence[str] | None, node: nodes.Node) -> None:
        """`names` is the column list: empty if there is none, and None for DEFAULT VALUES."""
        self._target = target
        self._node = node
        self._has_list = names is None or bool(names)
        self._rules = target.writer.rules
        self._columns = target.stored.shape.columns
        self._identity = target.stored.shape.identity_position
        self.positions = target.distinct_positions([(name, node) for name in names or ()])
        if not self._has_list:
            self.positions = [
                each for each in target.positions if each is not None and self._is_expected(each)
            ]
        self._defaulted = [
            position
            for position, default in enumerate(self._rules.defaults)
            if default is not None and position not in self.positions
        ]
        self._forgiving_keys = [
            number for number, key in enumerate(target.stored.shape.keys) if key.ignores_duplicates
        ]
        self.upsert: OnConflict | None = None
        self.overrides = False  # OVERRIDING SYSTEM VALUE
        self._is_postgres = target.stored.shape.dialect is POSTGRES

    def values_row(self, row: Sequence[nodes.Expression], scope: Scope) -> list[Evaluate]:
        """Compile one row of VALUES."""
        row = spread(row, scope)
        if self._target.stored.shape.dialect.pads_values_with_defaults and not self._has_list:
            row += [nodes.Default(self._node.span)] * (len(self.positions) - len(row))
        self._check_count(len(row), 109, 110)
        evaluators: list[Evaluate] = []
        for node, position in zip(row, self.positions, strict=True):
            if isinstance(node, nodes.Default):
                evaluators.append(lambda frame: DEFAULT)
                continue
            value = compile_expression(node, scope)
            self._refuse_generated(value.type, position)
            with located(node):
                evaluators.append(self._rules.assigned(value, position))
        return evaluators

    def converter(self, types: Sequence[SqlType]) -> Callable[[Row], Row]:
        """Converts the rows of a query, whose columns have these types."""
        missing = (
            len(self.positions) - len(types) if self._is_postgres and not self._has_list else 0
        )
        padding = [DEFAULT] * missing
        self._check_count(len(types) + len(padding), 120, 121)
        pairs = list(zip(types, self.positions, strict=False))
        for pair in pairs:
            self._refuse_generated(*pair)
        converters = [self._rules.converter(*pair) for pair in pairs]
        return lambda row: (
            [
                value if convert is None else convert(value)
                for convert, value in zip(converters, row, strict=False)
            ]
            + padding
        )

    def insert(self, frame: Frame, rows: Iterable[Row], report: Report | None = None) -> int:
        """`rows` may be lazy: it is read once the table is safe from DDL."""
        writer = self._target.writer
        storage = self._target.stored.storage(frame)
        self._target.open(storage)
        counter = self.counter_in(storage)
        report = self.noting_identity(counter, report)
        rows = frame.session.engine.scheduler.paced(rows)
        changes: Iterable[RowChange] = (self.change(frame, row, counter) for row in rows)
        if self._forgiving_keys and counter is not None:
            changes = self._without_duplicates(frame, storage, changes)
        events: dict[str, Collection[int]] = {"INSERT": range(len(self._columns))}
        goes_row_by_row = counter is not None and (writer.postgres is not None or self._is_postgres)
        if self.upsert is None and not goes_row_by_row:
            return writer.apply(frame, storage, list(changes), events, report)
        # A row that fails leaves the serial numbers of the rows after it unused.
        if self.upsert is not None and self.upsert.updated_columns is not None:
            events["UPDATE"] = self.upsert.updated_columns
        resolve = self.upsert.resolve if self.upsert else None
        return writer.apply_each(frame, storage, changes, events, report, None, resolve)

    def counter_in(self, storage: Storage) -> Counter | None:
        return None if self._target.writer.is_replaced("INSERT") else storage.identity

    def noting_identity(self, counter: Counter | None, report: Report | None) -> Report | None:
        if counter is None or self._identity is None:
            return report
        return _noting_identity(self._identity, report)

    def _without_duplicates(
        self, frame: Frame, storage: Storage, changes: Iterable[RowChange]
    ) -> list[RowChange]:
        """IGNORE_DUP_KEY: of the rows that share a key, only the first is inserted."""
        transaction = storage.private or frame.session.transaction
        indexes = [storage.store.indexes[number] for number in self._forgiving_keys]
        proposed = [
            (change, [(index, index.key_of(change.new or ())) for index in indexes])
            for change in changes
        ]
        while any(
            index.wait_for_key(transaction, key) for _, own in proposed for index, key in own
        ):
            pass
        kept: list[RowChange] = []
        taken: set[tuple[Index, Hashable]] = set()
        for change, keys in proposed:
            if taken.isdisjoint(keys) and not any(ix.find(transaction, key) for ix, key in keys):
                kept.append(change)
                taken.update(keys)
        if len(kept) < len(proposed):
            frame.session.warn(SqlWarning("a duplicate key was ignored", level="NOTICE"))
        return kept

    def change(self, frame: Frame, given: Row, counter: Counter | None) -> RowChange:
        values: list[Value] = [None] * len(self._columns)
        if self._identity is not None:
            values[self._identity] = DEFAULT
        for position, value in zip(self.positions, given, strict=True):
            is_defaulted = value is DEFAULT and position != self._identity
            values[position] = self._rules.default(position) if is_defaulted else value
        for position in self._defaulted:
            values[position] = self._rules.default(position)
        if self._identity is not None:
            values[self._identity] = self._identity_value(frame, values[self._identity], counter)
        return RowChange(None, None, self._rules.completed(values))

    def _identity_value(self, frame: Frame, given: Value, counter: Counter | None) -> Value:
        """There is no counter under an INSTEAD OF trigger, which sees 0."""
        assert self._identity is not None
        column = self._columns[self._identity]
        table = self._target.stored.table
        is_manual = (
            table is not None and frame.session.options.identity_insert == table.server_wide_id
        )
        if given is DEFAULT:
            if is_manual:
                message = (
                    f'identity column "{column.name}" needs a value while IDENTITY_INSERT is ON'
                )
                raise SqlError(545, message, sqlstate="23502")
            return self._rules.next_identity(counter or Counter(0, 1), self._identity)
        if not is_manual and not column.is_serial:
            message = f'identity column "{column.name}" cannot be given a value'
            hint = f"Leave it out, or SET IDENTITY_INSERT {table.name} ON." if table else None
            raise SqlError(544, message, sqlstate="428C9", hint=hint)
        if is_manual and counter is not None and given is not None:
            counter.pass_over(int(given))
        return given

    def _is_expected(self, position: int) -> bool:
        """Whether a row gives this column a value when there is no column list."""
        column = self._columns[position]
        if self._target.stored.shape.dialect is POSTGRES:
            return True
        return column.computed is None and (column.identity is None or column.is_serial)

    def _check_count(self, given: int, too_few: int, too_many: int) -> None:
        expected = len(self.positions)
        if given == expected:
            return
        names = ", ".join(self._columns[position].name for position in self.positions)
        number = too_few if given < expected else too_many
        hint = f"The columns are ({names})."
        if not self._has_list:
            number = 213
            if self._identity not in (None, *self.positions) and given == expected + 1:
                number = 8101
                hint += " An identity column takes a value only by name, under IDENTITY_INSERT."
        message = f"INSERT has {'fewer' if given < expected else 'more'} values than columns"
        message += f": {given} for {expected}"
        level = 15 if self._has_list else 16
        raise compile_error(self._node, number, message, "42601", hint, level)

    def _refuse_generated(self, given: SqlType, position: int) -> None:
        column = self._columns[position]
        if column.computed is not None or (column.is_always_generated and not self.overrides):
            message = f'cannot insert a non-DEFAULT value into column "{column.name}"'
            hint = None if column.computed else "Use OVERRIDING SYSTEM VALUE to override."
            raise compile_error(self._node, UNNUMBERED, message, "428C9", hint)
        if column.is_row_version and given.family is not Family.NULL:
            message = f'rowversion column "{column.name}" cannot be given a value'
            raise compile_error(self._node, 273, message, "428C9", "Leave it out, or give DEFAULT.")


def _noting_identity(position: int, report: Report | None) -> Report:
    """Set SCOPE_IDENTITY() once the rows are in, and before a trigger can change @@IDENTITY."""

    def note(frame: Frame, changes: Sequence[RowChange]) -> None:
        if report is not None:
            report(frame, changes)
        inserted = (each.new for each in reversed(changes) if each.old is None)
        if last := next(inserted, None):
            frame.last_identity = frame.session.last.identity = Decimal(last[position])

    return note


def compile_inserter(
    name: nodes.Variable | nodes.Name,
    types: Sequence[SqlType],
    scope: Scope,
    columns: Sequence[str] = (),
) -> Callable[[Frame, Sequence[Row]], int]:
    """For the INTO of RECEIVE and of OUTPUT."""
    inserter = Inserter(named_target(nodes.NamedTable(name.span, name), scope), columns, name)
    convert = inserter.converter(types)
    return lambda frame, rows: inserter.insert(frame, map(convert, rows))


def set_identity_insert(name: nodes.Name, on: bool, scope: Scope) -> None:
    session = scope.session
    table = find_object(name, scope)
    if not isinstance(table, Table):
        message = f'table "{name}" does not exist'
        raise at(name.span, SqlError(1088, message, sqlstate="42P01", hint=hint_for(name, scope)))
    if table.shape.identity_position is None:
        raise SqlError(8106, f'table "{name}" has no identity column', sqlstate="42809")
    current = session.options.identity_insert
    if on:
        everything = (
            *table.database.objects.all(scope.transaction),
            *session.owned.temporary_objects.all(scope.transaction),
        )
        for other in everything:
            if isinstance(other, Table) and other.server_wide_id == current and other is not table:
                message = f'IDENTITY_INSERT is already ON for table "{other.name}"'
                raise SqlError(8107, message, sqlstate="55000", hint="Set it OFF there first.")
    if on or current == table.server_wide_id:
        session.set_options(identity_insert=table.server_wide_id if on else None)
