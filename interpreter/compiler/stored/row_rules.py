"""What a table adds to each row, and demands of it: defaults, computed columns, NOT NULL, CHECK."""

from collections.abc import Callable
from decimal import Decimal

from dialogsql.engine.counters import Counter
from dialogsql.engine.errors import SqlError
from dialogsql.engine.rows import Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Shape, TableColumn, default_name
from dialogsql.interpreter.catalog.violations import failed_check, null_in_column
from dialogsql.interpreter.compiler.functions import SCALARS
from dialogsql.interpreter.compiler.stored.row_expressions import RowExpressions
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, Evaluate, literal
from dialogsql.interpreter.values.conversions import column_converter, converter, postgres_converter
from dialogsql.interpreter.values.types import NUMERIC, TIMESTAMP, SqlType, Value

Convert = Callable[[Value], Value]


class RowRules:
    """Compiled for one session. `scope` has no variables, and neither has the frame."""

    def __init__(self, shape: Shape, scope: Scope) -> None:
        self.shape = shape
        self._scope = scope = Scope(scope.session, scope.routine, shape.dialect)
        self._frame = Frame(scope.session, scope.routine)
        self._expressions = RowExpressions(shape.name, shape.result_columns, scope)
        columns = list(enumerate(shape.columns))
        self.defaults = [self._default(position, column) for position, column in columns]
        self._computed = [
            (position, self.assigned(self._expressions.value(column.computed), position))
            for position, column in columns
            if column.computed is not None
        ]
        self._row_version = next((place for place, each in columns if each.is_row_version), None)
        self._required = [position for position, column in columns if not column.nullable]
        self._checks = [
            (each, self._expressions.condition(each.condition).evaluate)
            for each in shape.definition.constraints
            if isinstance(each, nodes.CheckConstraint)
        ]
        # Whatever can fail in a key must do so before the row is half written.
        self._keys = [
            key.of_row for key in shape.keys if scope.is_postgres and (key.where or key.expressions)
        ]
        self._enforced = [check for check in self._checks if shape.is_enforced(check[0])]

    def converter(self, source: SqlType, position: int) -> Convert | None:
        column = self.shape.columns[position]
        if (types := self._scope.rules.types) is not None:
            try:
                return types.converter(source, column.type)
            except SqlError as error:
                if error.sqlstate == "42804":
                    wanted, given = types.name_of(column.type), types.name_of(source)
                    clash = f"is of type {wanted} but expression is of type {given}"
                    error.message = f'column "{column.name}" {clash}'
                raise
        if self.shape.dialect.casts_round and source.is_number and column.type.is_number:
            return postgres_converter(source, column.type)
        label = f"{self.shape.name}.{column.name}"
        return column_converter(source, column.type, label, self._scope.rules.warn)

    def assigned(self, value: Compiled, position: int) -> Evaluate:
        """The value as the column stores it."""
        convert, evaluate = self.converter(value.type, position), value.evaluate
        if value.constant and value.type.name == "unknown" and (types := self._scope.rules.types):
            return types.convert(value, self.shape.columns[position].type).evaluate
        return evaluate if convert is None else lambda frame: convert(evaluate(frame))

    def default(self, position: int) -> Value:
        evaluate = self.defaults[position]
        return None if evaluate is None else evaluate(self._frame)

    def next_identity(self, counter: Counter, position: int) -> Value:
        column = self.shape.columns[position]
        number = counter.peek()
        if column.type.name == "int" and -(2**31) <= number < 2**31:
            counter.last = number
            return number
        convert = converter(NUMERIC, column.type, explicit=False)
        try:
            value = convert(Decimal(number)) if convert else Decimal(number)
        except SqlError:
            message = f'identity column "{column.name}" has run out of {column.type} values'
            raise SqlError(8115, message, sqlstate="2200H") from None
        counter.last = number
        return value

    def completed(self, values: list[Value]) -> Values:
        """The row with its version and its computed columns filled in."""
        if self._row_version is not None:
            database = self._scope.database
            database.last_row_version += 1
            values[self._row_version] = database.last_row_version.to_bytes(8, "big")
        return self.recomputed(values) if self._computed else tuple(values)

    def recomputed(self, values: list[Value]) -> Values:
        self._frame.rows[self._expressions.slot] = values
        for position, evaluate in self._computed:
            values[position] = evaluate(self._frame)
        return tuple(values)

    def check(self, row: Values) -> None:
        self.check_nulls(row)
        for constraint, test in self._enforced:
            self._test(constraint, test, row)
        for key_of in self._keys:
            key_of(row)

    def check_nulls(self, row: Values) -> None:
        for position in self._required:
            if row[position] is None:
                raise null_in_column(self.shape, self.shape.columns[position], row)

    def check_named(self, row: Values, names: set[str]) -> None:
        for constraint, test in self._checks:
            if (constraint.name or "").lower() in names:
                self._test(constraint, test, row)

    def _test(self, constraint: nodes.CheckConstraint, test: Evaluate, row: Values) -> None:
        self._frame.rows[self._expressions.slot] = row
        outcome = test(self._frame)
        if outcome is not None and not outcome:  # unknown passes
            name = constraint.name or default_name(self.shape.name, constraint)
            raise failed_check(self.shape, name, constraint.condition.span.text, row)

    def _default(self, position: int, column: TableColumn) -> Evaluate | None:
        if column.default is not None:
            value = RowExpressions(self.shape.name, [], self._scope).value(column.default)
            return self.assigned(value, position)
        if column.type.domain is not None:  # which may refuse NULL
            return self.assigned(literal(None), position)
        if (
            column.type == TIMESTAMP
            and not column.nullable
            and self.shape.dialect.timestamp_fills_itself
        ):
            # To T-SQL this is a row version, which an INSERT leaves out.
            now = SCALARS.find("SYSDATETIME")
            assert now is not None
            return self.assigned(now.compile([], self._scope.rules), position)
        return None
