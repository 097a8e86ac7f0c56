"""Values as they are shown: T-SQL's types as sqlcmd shows them, PostgreSQL's as psql does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dialogsql.interpreter.values import binary, date_writing, numbers
from dialogsql.interpreter.values.failures import bounded_join
from dialogsql.interpreter.values.inference import type_of
from dialogsql.interpreter.values.types import Family, FromZero, SqlType, Value


def displayer(value_type: SqlType) -> Callable[[Value], str]:
    """How to show the values of a type, other than NULL."""
    if value_type.is_postgres:
        return postgres_displayer(replace(value_type, is_postgres=False))
    if value_type.element is not None:
        return _array_displayer(value_type.element)
    match value_type.name:
        case "boolean":
            return lambda truth: "t" if truth else "f"
        case "uuid":
            return str.lower
        case "bytea":
            return lambda data: "\\x" + data.hex()
        case "timestamp" | "timestamptz":
            return date_writing.writer(value_type, None)
        case "smalldatetime":
            return date_writing.writer(value_type, 120)
    match value_type.family:
        case Family.DECIMAL | Family.MONEY:
            return numbers.decimal_text
        case Family.FLOAT:
            return numbers.shortest_float_text
        case Family.BINARY:
            return binary.hex_text
        case Family.DATE | Family.TIME | Family.DATETIME | Family.ZONED:
            return date_writing.writer(value_type, 121)
        case Family.INTERVAL:
            return date_writing.interval_text
        case Family.VARIANT:
            return lambda value: displayer(type_of(value))(value)
        case Family.RECORD:
            return _record_displayer(value_type)
    return str


def postgres_displayer(value_type: SqlType) -> Callable[[Value], str]:
    """The same, but a type that both dialects have is written as PostgreSQL writes it."""
    match value_type.name:
        case "time":
            return date_writing.postgres_time_text
        case "real" | "float":
            return partial(numbers.postgres_float_text, is_single=value_type.name == "real")
    return displayer(value_type)


def _record_displayer(record_type: SqlType) -> Callable[[Value], str]:
    displayers = [postgres_displayer(field_type) for _, field_type in record_type.fields]

    def show(row: Value) -> str:
        fields = (
            "" if value is None else _record_field(display(value))
            for display, value in zip(displayers, row, strict=True)
        )
        return f"({','.join(fields)})"

    return show


def _array_displayer(element: SqlType) -> Callable[[Value], str]:
    display = postgres_displayer(element)

    def show(items: Value) -> str:
        texts = ("NULL" if each is None else _array_item(display(each)) for each in items)
        bounds = f"[0:{len(items) - 1}]=" if isinstance(items, FromZero) else ""
        return bounds + "{" + bounded_join(",", texts) + "}"

    return show


def _array_item(text: str) -> str:
    if text and text.upper() != "NULL" and not any(mark in text for mark in '"\\{}, \t\r\n\v\f'):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _record_field(text: str) -> str:
    if text and not any(mark in text for mark in '"\\(), \t\r\n'):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '""') + '"'
