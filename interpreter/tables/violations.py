"""The errors for a row that breaks a constraint. Each shows the key or the row."""

from collections.abc import Iterable

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.tables import DuplicateKeyError, Values
from dialogsql.interpreter.tables.shapes import Key, Shape, TableColumn
from dialogsql.interpreter.values.display import displayer

_LONGEST_SHOWN = 64


def _shown(shape: Shape, positions: Iterable[int], row: Values) -> str:
    texts = []
    for position in positions:
        value = row[position]
        text = "null" if value is None else displayer(shape.columns[position].type)(value)
        texts.append(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...")
    return ", ".join(texts)


def _key_text(shape: Shape, key: Key, row: Values) -> str:
    names = ", ".join(shape.columns[position].name for position in key.columns)
    return f"Key ({names})=({_shown(shape, key.columns, row)})"


def _failing_row(shape: Shape, row: Values) -> str:
    return f"Failing row contains ({_shown(shape, range(len(row)), row)})."


def null_in_column(shape: Shape, column: TableColumn, row: Values) -> SqlError:
    message = f'column "{column.name}" of table "{shape.name}" does not allow NULL'
    return SqlError(515, message, sqlstate="23502", detail=_failing_row(shape, row), state=2)


def failed_check(shape: Shape, name: str, condition: str, row: Values) -> SqlError:
    message = f'a row of table "{shape.name}" violates check constraint "{name}"'
    detail = f"{_failing_row(shape, row)}\nThe condition is {condition}."
    return SqlError(547, message, sqlstate="23514", detail=detail, state=0)


def duplicate_key(shape: Shape, cause: DuplicateKeyError) -> SqlError:
    key = shape.keys[cause.index_number]
    what = "unique index" if key.kind == "INDEX" else f"{key.kind} constraint"
    hint = None
    if any(cause.values[position] is None for position in key.columns):
        hint = "NULL counts as a value. To allow many, use a unique index WHERE ... IS NOT NULL."
    return SqlError(
        2601 if key.kind == "INDEX" else 2627,
        f'duplicate key in table "{shape.name}" violates {what} "{key.name}"',
        sqlstate="23505",
        detail=f"{_key_text(shape, key, cause.values)} already exists.",
        hint=hint,
        severity=14,
    )


def not_unique(shape: Shape, cause: DuplicateKeyError) -> SqlError:
    key = shape.keys[cause.index_number]
    message = f'cannot create "{key.name}": table "{shape.name}" has duplicate keys'
    detail = f"{_key_text(shape, key, cause.values)} is duplicated."
    return SqlError(1505, message, sqlstate="23505", detail=detail)


def missing_parent(child: Shape, key: Key, row: Values, parent: str) -> SqlError:
    message = f'a row of table "{child.name}" violates foreign key constraint "{key.name}"'
    detail = f'{_key_text(child, key, row)} is not present in table "{parent}".'
    return SqlError(547, message, sqlstate="23503", detail=detail, state=0)


def still_referenced(parent: Shape, key: Key, row: Values, name: str, child: str) -> SqlError:
    message = f'a change to table "{parent.name}" violates foreign key constraint "{name}"'
    detail = f'{_key_text(parent, key, row)} is still referenced from table "{child}".'
    return SqlError(547, message, sqlstate="23503", detail=detail, state=0)


def changed_twice() -> SqlError:
    message = "ON CONFLICT DO UPDATE command cannot affect row a second time"
    hint = "Make sure that no two of the new rows have the same key."
    return SqlError(UNNUMBERED, message, sqlstate="21000", hint=hint)


def changed_by_trigger(shape: Shape) -> SqlError:
    message = f'a BEFORE trigger changed a row of "{shape.name}" that this statement is to change'
    hint = "Change the row through NEW, and other rows in an AFTER trigger."
    return SqlError(UNNUMBERED, message, sqlstate="27000", hint=hint)
