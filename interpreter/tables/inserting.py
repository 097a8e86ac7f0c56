"""Turns the values that a statement gives into whole rows, and inserts them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Final

from dialogsql.engine.errors import SqlError, limit_exceeded
from dialogsql.engine.tables import Counter, Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression, located
from dialogsql.interpreter.expressions.rows import spread
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.names import find_object, hint_for
from dialogsql.interpreter.output import Row
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.queries.limits import most_rows
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables.catalog import Table
from dialogsql.interpreter.tables.targets import Target, named_target
from dialogsql.interpreter.tables.triggers import Firing, RowChange
from dialogsql.interpreter.tables.writing import Report
from dialogsql.interpreter.values.compiled import Evaluate
from dialogsql.interpreter.values.types import Family, SqlType, Value

if TYPE_CHECKING:
    from dialogsql.interpreter.tables.upserting import Upsert

DEFAULT: Final = object()  # stands in a row for the word DEFAULT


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
        self._most_rows = most_rows(len(self._columns))
        self.upsert: Upsert | None = None

    def values_row(self, row: Sequence[nodes.Expression], scope: Scope) -> list[Evaluate]:
        """Compile one row of VALUES."""
        row = spread(row, scope)
        if self._target.stored.shape.is_postgres and not self._has_list:
            row += [nodes.Default(self._node.span)] * (len(self.positions) - len(row))
        self._check_count(len(row), 109, 110)
        evaluators: list[Evaluate] = []
        for node, position in zip(row, self.positions, strict=True):
            if isinstance(node, nodes.Default):
                evaluators.append(lambda frame: DEFAULT)
                continue
            value = compile_expression(node, scope)
            self._refuse_row_version(value.type, position)
            with located(node):
                evaluators.append(self._rules.assigned(value, position))
        return evaluators

    def converter(self, types: Sequence[SqlType]) -> Callable[[Row], Row]:
        """Converts the rows of a query, whose columns have these types."""
        self._check_count(len(types), 120, 121)
        pairs = list(zip(types, self.positions, strict=True))
        for pair in pairs:
            self._refuse_row_version(*pair)
        converters = [self._rules.converter(*pair) for pair in pairs]
        return lambda row: [
            value if convert is None else convert(value)
            for convert, value in zip(converters, row, strict=False)
        ]

    def insert(self, frame: Frame, rows: Iterable[Row], report: Report | None = None) -> int:
        """`rows` may be lazy: it is read once the table is safe from DDL."""
        writer = self._target.writer
        storage = self._target.stored.storage(frame)
        writer.open(storage)
        counter = None if writer.is_replaced("INSERT") else storage.identity
        if counter is not None and self._identity is not None:
            report = _noting_identity(self._identity, report)
        changes = (RowChange(None, None, self._whole_row(frame, row, counter)) for row in rows)
        columns = range(len(self._columns))
        if self.upsert is None and (writer.postgres is None or counter is None):
            firing = Firing("INSERT", list(changes), columns)
            self._check_size(len(storage.store.rows) + len(firing.changes))
            return writer.apply(frame, storage, firing, report)
        # A row that fails leaves the serial numbers of the rows after it unused.
        events: dict[str, Collection[int]] = {"INSERT": columns}
        if self.upsert is not None and self.upsert.update is not None:
            events["UPDATE"] = self.upsert.update.positions
        resolve = self.upsert.resolve if self.upsert else None
        count = writer.apply_each(frame, storage, changes, events, report, None, resolve)
        self._check_size(len(storage.store.rows))
        return count

    def _check_size(self, rows: int) -> None:
        if rows > self._most_rows:
            what = f'the number of rows in table "{self._target.writer.shape.name}"'
            raise limit_exceeded(what, f"{self._most_rows:,}", 1105)

    def _whole_row(self, frame: Frame, given: Row, counter: Counter | None) -> Values:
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
        return self._rules.completed(values)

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
        raise compile_error(self._node, number, f"{message}: {given} for {expected}", "42601", hint)

    def _refuse_row_version(self, given: SqlType, position: int) -> None:
        column = self._columns[position]
        if column.is_row_version and given.family is not Family.NULL:
            message = f'rowversion column "{column.name}" cannot be given a value'
            raise compile_error(self._node, 273, message, "428C9", "Leave it out, or give DEFAULT.")


def _noting_identity(position: int, report: Report | None) -> Report:
    """Set SCOPE_IDENTITY() once the rows are in, and before a trigger can change @@IDENTITY."""

    def note(frame: Frame, changes: Sequence[RowChange]) -> None:
        if report is not None:
            report(frame, changes)
        if changes and (last := changes[-1].new):
            frame.last_identity = frame.session.last_identity = Decimal(last[position])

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
            *session.temporary_objects.all(scope.transaction),
        )
        for other in everything:
            if isinstance(other, Table) and other.server_wide_id == current and other is not table:
                message = f'IDENTITY_INSERT is already ON for table "{other.name}"'
                raise SqlError(8107, message, sqlstate="55000", hint="Set it OFF there first.")
    if on or current == table.server_wide_id:
        session.options = session.options._replace(
            identity_insert=table.server_wide_id if on else None
        )
