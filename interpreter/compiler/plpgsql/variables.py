"""PL/pgSQL's variables: their types, and reading and setting them or their fields.

A row is a tuple. A variable of type `record` takes the shape of whatever it is given, and the frame
keeps that shape beside it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from itertools import zip_longest

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import Exact
from dialogsql.interpreter.catalog import tables
from dialogsql.interpreter.catalog.names import find_object, require_object
from dialogsql.interpreter.catalog.user_types import sql_type
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Local, Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.compiled import Compiled, apply
from dialogsql.interpreter.values.conversions import column_converter, postgres_converter
from dialogsql.interpreter.values.dialect import POSTGRES, POSTGRES_IN_AUTO, Dialect
from dialogsql.interpreter.values.types import (
    MAX,
    TEXT,
    Family,
    SqlType,
    Value,
    compared_exactly,
    record,
    settled,
)

Store = Callable[[Frame, Value], None]
Convert = Callable[[Value], Value]

UNSHAPED = record(())
TEXT_ARRAY = SqlType("text[]", Family.VOID)  # only TG_ARGV has it


def body_scope(
    session: Session, owner: SchemaObject | None, dialect: Dialect, given: Mapping[str, SqlType]
) -> Scope:
    """The scope of a body that was made in this dialect, and has these variables from the start."""
    scope = Scope(session, owner, POSTGRES if dialect is POSTGRES else POSTGRES_IN_AUTO)
    scope.locals = {
        name.lower(): Local(next(scope.row_slots), each) for name, each in given.items()
    }
    return scope


def with_locals(scope: Scope, changed: Mapping[str, Local]) -> Scope:
    inner = copy(scope)
    inner.locals = {**scope.locals, **changed}
    return inner


def set_locals(frame: Frame, scope: Scope, values: Mapping[str, Value]) -> None:
    for name, value in values.items():
        frame.locals[scope.locals[name].slot] = value


def takes_any_shape(variable_type: SqlType) -> bool:
    return variable_type.name == UNSHAPED.name


def with_label_joined(parts: tuple[str, ...], scope: Scope) -> tuple[str, ...]:
    """In `label.variable`, and in `function.parameter`, the two parts are one name."""
    joined = Exact(".".join(part.lower() for part in parts[:2]))
    return (joined, *parts[2:]) if len(parts) > 1 and joined in scope.locals else parts


def row_type(table: tables.Table, scope: Scope) -> SqlType:
    if (types := scope.rules.types) is not None and not table.is_temporary:
        return types.named(
            nodes.TypeName(table.shape.definition.span, table.name, (), table.schema)
        )
    fields = [(column.name, compared_exactly(column.type)) for column in table.shape.columns]
    return replace(record(fields), name="row")


def declared_type(written: nodes.TypeName | nodes.CopiedType, scope: Scope) -> SqlType:
    if isinstance(written, nodes.CopiedType):
        return _copied_type(written, scope)
    if written.name == "record":
        return UNSHAPED
    if (types := scope.rules.types) is not None:
        return types.named(written)
    try:
        return compared_exactly(sql_type(written, scope, MAX))
    except SqlError:
        parts = (written.schema, written.name) if written.schema else (written.name,)
        if isinstance(table := find_object(nodes.Name(written.span, parts), scope), tables.Table):
            return row_type(table, scope)
        raise


def _copied_type(written: nodes.CopiedType, scope: Scope) -> SqlType:
    name = written.name
    if written.is_row:
        return row_type(require_object(name, scope, tables.Table), scope)
    if variable := read(name, name.parts, scope):
        return variable.type
    table = require_object(replace(name, parts=name.parts[:-1] or name.parts), scope, tables.Table)
    return row_type(table, scope).fields[table.shape.position(name.name, name)][1]


def read(node: nodes.Node, parts: tuple[str, ...], scope: Scope) -> Compiled | None:
    """`variable` or `variable.field`. None if there is no such variable."""
    parts = with_label_joined(parts, scope)
    if parts[0].lower() not in scope.locals:
        return None
    slot, found, _ = scope.locals[parts[0].lower()]
    if len(parts) > (2 if found.family is Family.RECORD else 1):
        return None
    if found is TEXT_ARRAY:
        raise unsupported("TG_ARGV as a whole array", "Read TG_ARGV[0] and so on, up to TG_NARGS.")
    whole = Compiled(found, lambda frame: frame.locals[slot])
    if len(parts) == 1:
        return whole
    position = _field(node, parts, found)
    return apply(lambda row: row[position], found.fields[position][1], whole)


def _field(node: nodes.Node, parts: tuple[str, ...], row: SqlType) -> int:
    variable, field = parts[0].lower(), parts[-1].lower()
    if not row.fields:
        raise compile_error(node, UNNUMBERED, f'record "{variable}" is not assigned yet', "55000")
    names = [name.lower() for name, _ in row.fields]
    if field not in names:
        message = f'record "{variable}" has no field "{field}"'
        raise compile_error(node, 207, message, "42703", did_you_mean(field, names))
    return names.index(field)


def compile_store(target: nodes.Name, given: SqlType, scope: Scope) -> Store:
    """Puts a value of the given type in a variable, or in one field of it."""
    target = replace(target, parts=with_label_joined(target.parts, scope))
    slot, declared, is_required = scope.locals[target.parts[0].lower()]
    if len(target.parts) > 1:
        return _field_store(target, slot, given, declared, scope)
    if takes_any_shape(declared) and given.family is Family.RECORD:
        shape = record(
            (name, compared_exactly(settled(each) if scope.is_postgres else each))
            for name, each in given.fields
        )

        def store_shaped(frame: Frame, row: Value) -> None:
            frame.locals[slot], frame.record_shapes[slot] = row, shape

        return store_shaped
    convert = assigner(given, declared, target.name, scope)

    def store(frame: Frame, value: Value) -> None:
        if value is None and is_required:
            message = f'null value cannot be assigned to variable "{target}" declared NOT NULL'
            raise SqlError(515, message, sqlstate="22004")
        frame.locals[slot] = convert(value)

    return store


def _field_store(
    target: nodes.Name, slot: int, given: SqlType, row: SqlType, scope: Scope
) -> Store:
    position = _field(target, target.parts, row)
    convert = assigner(given, row.fields[position][1], str(target), scope)

    def store(frame: Frame, value: Value) -> None:
        fields = list(frame.locals[slot] or [None] * len(row.fields))
        fields[position] = convert(value)
        frame.locals[slot] = tuple(fields)

    return store


def assigner(source: SqlType, target: SqlType, name: str, scope: Scope) -> Convert:
    """Assignment allows any cast, but cuts no string short. Rows go field by field."""
    are_rows = source.family is target.family is Family.RECORD
    if (types := scope.rules.types) is not None and not (are_rows and target.fields):
        return types.assigner(source, target) or (lambda value: value)
    if source == target or source.family is Family.NULL:
        return lambda value: value
    if target.family is Family.RECORD:
        return _row_assigner(source, target, name, scope)
    steps = [postgres_converter(source, target)]
    if target.family is Family.STRING:
        steps = [postgres_converter(source, TEXT), column_converter(TEXT, target, name)]
    return _in_turn(step for step in steps if step)


def _in_turn(steps: Iterable[Convert]) -> Convert:
    kept = list(steps)

    def convert(value: Value) -> Value:
        for step in kept:
            value = step(value)
        return value

    return convert


def _row_assigner(source: SqlType, target: SqlType, name: str, scope: Scope) -> Convert:
    if source.family is not Family.RECORD:
        message = f'"{name}" takes a row, not a value of type {source.name}'
        raise SqlError(206, message, sqlstate="42804")
    converters = [
        assigner(given, wanted, f"{name}.{field}", scope)
        for (_, given), (field, wanted) in zip(source.fields, target.fields, strict=False)
    ]

    def convert(row: Value) -> Value:
        if row is None:
            return None
        values = [each(value) for each, value in zip(converters, row, strict=False)]
        return tuple(value for value, _ in zip_longest(values, target.fields))

    return convert
