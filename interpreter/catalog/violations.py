"""The errors for a row that breaks a constraint. Each shows the key or the row."""

from collections.abc import Iterable

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.rows import DuplicateKeyError, Values
from dialogsql.interpreter.catalog.shapes import Key, Shape, TableColumn
from dialogsql.interpreter.runtime.output import Violation
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.display import displayer
from dialogsql.interpreter.values.types import SqlType, Value

_LONGEST_SHOWN = 64


def _shown(types: Iterable[SqlType], values: Iterable[Value]) -> str:
    texts = []
    for kind, value in zip(types, values, strict=True):
        text = "null" if value is None else displayer(kind)(value)
        texts.append(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...")
    return ", ".join(texts)


def _key_text(shape: Shape, key: Key, row: Values) -> str:
    names = [shape.columns[position].name for position in key.columns]
    types = [shape.columns[position].type for position in key.columns]
    values = [row[position] for position in key.columns]
    if key.expressions is not None:
        names += [each.span.text for each in key.expressions.written]
        types += key.expressions.types
        values += key.expressions.evaluate(row)
    return f"Key ({', '.join(names)})=({_shown(types, values)})"


def _failing_row(shape: Shape, row: Values) -> str:
    return f"Failing row contains ({_shown((each.type for each in shape.columns), row)})."


def _about(error: SqlError, shape: Shape, subject: Violation, in_postgres: str) -> SqlError:
    """Programs match PostgreSQL's words, so a table of that dialect has them."""
    error.subject = subject
    if shape.dialect is POSTGRES:
        error.message, error.hint = in_postgres, None
        error.detail = error.detail and error.detail.partition("\nThe condition")[0]
    return error


def null_in_column(shape: Shape, column: TableColumn, row: Values) -> SqlError:
    message = f'column "{column.name}" of table "{shape.name}" does not allow NULL'
    return _about(
        SqlError(515, message, sqlstate="23502", detail=_failing_row(shape, row), state=2),
        shape,
        Violation(None, shape.name, column.name),
        f'null value in column "{column.name}" of relation "{shape.name}" '
        "violates not-null constraint",
    )


def failed_check(shape: Shape, name: str, condition: str, row: Values) -> SqlError:
    message = f'a row of table "{shape.name}" violates check constraint "{name}"'
    detail = f"{_failing_row(shape, row)}\nThe condition is {condition}."
    return _about(
        SqlError(547, message, sqlstate="23514", detail=detail, state=0),
        shape,
        Violation(name, shape.name),
        f'new row for relation "{shape.name}" violates check constraint "{name}"',
    )


def duplicate_key(shape: Shape, cause: DuplicateKeyError) -> SqlError:
    key = shape.keys[cause.index_number]
    what = "unique index" if key.kind == "INDEX" else f"{key.kind} constraint"
    hint = None
    if any(cause.values[position] is None for position in key.columns):
        hint = "NULL counts as a value. To allow many, use a unique index WHERE ... IS NOT NULL."
    error = SqlError(
        2601 if key.kind == "INDEX" else 2627,
        f'duplicate key in table "{shape.name}" violates {what} "{key.name}"',
        sqlstate="23505",
        detail=f"{_key_text(shape, key, cause.values)} already exists.",
        hint=hint,
        severity=14,
    )
    in_postgres = f'duplicate key value violates unique constraint "{key.name}"'
    return _about(error, shape, Violation(key.name, shape.name), in_postgres)


def not_unique(shape: Shape, cause: DuplicateKeyError) -> SqlError:
    key = shape.keys[cause.index_number]
    message = f'cannot create "{key.name}": table "{shape.name}" has duplicate keys'
    detail = f"{_key_text(shape, key, cause.values)} is duplicated."
    return _about(
        SqlError(1505, message, sqlstate="23505", detail=detail),
        shape,
        Violation(key.name, shape.name),
        f'could not create unique index "{key.name}"',
    )


def missing_parent(child: Shape, key: Key, row: Values, parent: str) -> SqlError:
    message = f'a row of table "{child.name}" violates foreign key constraint "{key.name}"'
    detail = f'{_key_text(child, key, row)} is not present in table "{parent}".'
    return _about(
        SqlError(547, message, sqlstate="23503", detail=detail, state=0),
        child,
        Violation(key.name, child.name),
        f'insert or update on table "{child.name}" violates foreign key constraint "{key.name}"',
    )


def still_referenced(parent: Shape, key: Key, row: Values, name: str, child: str) -> SqlError:
    message = f'a change to table "{parent.name}" violates foreign key constraint "{name}"'
    detail = f'{_key_text(parent, key, row)} is still referenced from table "{child}".'
    return _about(
        SqlError(547, message, sqlstate="23503", detail=detail, state=0),
        parent,
        Violation(name, child),
        f'update or delete on table "{parent.name}" violates foreign key constraint "{name}" '
        f'on table "{child}"',
    )


def changed_twice() -> SqlError:
    message = "ON CONFLICT DO UPDATE command cannot affect row a second time"
    hint = "Make sure that no two of the new rows have the same key."
    return SqlError(UNNUMBERED, message, sqlstate="21000", hint=hint)


def changed_by_trigger(shape: Shape) -> SqlError:
    message = f'a BEFORE trigger changed a row of "{shape.name}" that this statement is to change'
    hint = "Change the row through NEW, and other rows in an AFTER trigger."
    return SqlError(UNNUMBERED, message, sqlstate="27000", hint=hint)
