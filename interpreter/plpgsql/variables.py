"""PL/pgSQL's variables: their types, and reading and setting them or their fields.

They live in `Scope.variables` and `Frame.values` as T-SQL's do. A row is a tuple. A variable of
type `record` takes the shape of whatever it is given, and the frame keeps that shape beside it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import zip_longest

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.names import find_object, require_object
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.tables.catalog import Table
from dialogsql.interpreter.user_types import sql_type
from dialogsql.interpreter.values.compiled import Compiled, apply
from dialogsql.interpreter.values.conversions import column_converter, postgres_converter
from dialogsql.interpreter.values.types import (
    MAX,
    TEXT,
    Family,
    SqlType,
    Value,
    compared_exactly,
    record,
)

Store = Callable[[Frame, Value], None]
Convert = Callable[[Value], Value]

UNSHAPED = record(())
TEXT_ARRAY = SqlType("text[]", Family.VOID)  # only TG_ARGV has it


def body_scope(session: Session, owner: SchemaObject | None = None) -> Scope:
    """A scope with no variables yet, in which expressions follow PostgreSQL's rules."""
    scope = Scope(session, owner)
    scope.rules = scope.rules._replace(is_postgres=True)
    return scope


def key_of(name: str) -> str:
    """No T-SQL variable has such a key."""
    return ":" + name.lower()


def shape_key(key: str) -> str:
    return "shape of " + key


def takes_any_shape(variable_type: SqlType) -> bool:
    return variable_type.name == UNSHAPED.name


def row_type(table: Table) -> SqlType:
    fields = [(column.name, compared_exactly(column.type)) for column in table.shape.columns]
    return replace(record(fields), name="row")


def declared_type(written: nodes.TypeName | nodes.CopiedType, scope: Scope) -> SqlType:
    if isinstance(written, nodes.CopiedType):
        return _copied_type(written, scope)
    if written.name == "record":
        return UNSHAPED
    try:
        return compared_exactly(sql_type(written, scope, MAX))
    except SqlError:
        parts = (written.schema, written.name) if written.schema else (written.name,)
        if isinstance(table := find_object(nodes.Name(written.span, parts), scope), Table):
            return row_type(table)
        raise


def _copied_type(written: nodes.CopiedType, scope: Scope) -> SqlType:
    name = written.name
    if written.is_row:
        return row_type(require_object(name, scope, Table))
    if variable := read(name, name.parts, scope):
        return variable.type
    table = require_object(replace(name, parts=name.parts[:-1] or name.parts), scope, Table)
    return row_type(table).fields[table.shape.position(name.name, name)][1]


def read(node: nodes.Node, parts: tuple[str, ...], scope: Scope) -> Compiled | None:
    """`variable` or `variable.field`. None if there is no such variable."""
    key = key_of(parts[0])
    found = scope.variables.get(key)
    if found is None or len(parts) > (2 if found.family is Family.RECORD else 1):
        return None
    if found is TEXT_ARRAY:
        raise unsupported("TG_ARGV as a whole array", "Read TG_ARGV[0] and so on, up to TG_NARGS.")
    whole = Compiled(found, lambda frame: frame.values[key])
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
    key = key_of(target.parts[0])
    declared = scope.variables[key]
    if len(target.parts) > 1:
        return _field_store(target, given, declared)
    if takes_any_shape(declared) and given.family is Family.RECORD:
        shape = record((name, compared_exactly(each)) for name, each in given.fields)
        return lambda frame, row: frame.values.update({key: row, shape_key(key): shape})
    convert = assigner(given, declared, target.name)
    is_required = required_key(key) in scope.variables

    def store(frame: Frame, value: Value) -> None:
        if value is None and is_required:
            message = f'null value cannot be assigned to variable "{target}" declared NOT NULL'
            raise SqlError(515, message, sqlstate="22004")
        frame.values[key] = convert(value)

    return store


def required_key(key: str) -> str:
    """A scope has this key too if the variable is NOT NULL."""
    return "required " + key


def _field_store(target: nodes.Name, given: SqlType, row: SqlType) -> Store:
    key = key_of(target.parts[0])
    position = _field(target, target.parts, row)
    convert = assigner(given, row.fields[position][1], str(target))

    def store(frame: Frame, value: Value) -> None:
        fields = list(frame.values[key] or [None] * len(row.fields))
        fields[position] = convert(value)
        frame.values[key] = tuple(fields)

    return store


def assigner(source: SqlType, target: SqlType, name: str) -> Convert:
    """Assignment allows any cast, but cuts no string short. Rows go field by field."""
    if source == target or source.family is Family.NULL:
        return lambda value: value
    if target.family is Family.RECORD:
        return _row_assigner(source, target, name)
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


def _row_assigner(source: SqlType, target: SqlType, name: str) -> Convert:
    if source.family is not Family.RECORD:
        message = f'"{name}" takes a row, not a value of type {source.name}'
        raise SqlError(206, message, sqlstate="42804")
    converters = [
        assigner(given, wanted, f"{name}.{field}")
        for (_, given), (field, wanted) in zip(source.fields, target.fields, strict=False)
    ]

    def convert(row: Value) -> Value:
        if row is None:
            return None
        values = [each(value) for each, value in zip(converters, row, strict=False)]
        return tuple(value for value, _ in zip_longest(values, target.fields))

    return convert
