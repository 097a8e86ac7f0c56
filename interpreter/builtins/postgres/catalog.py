"""Functions that look objects up, as drivers and install scripts do."""

from dialogsql.engine.errors import SqlError, UnsupportedError, unsupported
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import Quoted, postgres_name
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.catalog.names import find_object, object_by_id, require_object
from dialogsql.interpreter.catalog.postgres_names import postgres_schema, quote_ident, user_of
from dialogsql.interpreter.catalog.postgres_types import (
    DefinedType,
    conversions_of,
    find_defined_type,
    is_missing,
    name_in,
    type_numbered,
)
from dialogsql.interpreter.catalog.routines import PostgresFunction, functions_named
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.tables import Table, owned_by
from dialogsql.interpreter.compiler.functions import call_with_nulls
from dialogsql.interpreter.compiler.postgres.overloads import Resolved, define, function
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.postgres.types import (
    OBJECT_IDENTIFIERS,
    ROW_OFFSET,
    Named,
    oid_of,
    shown,
)


def _scope(frame: Frame) -> Scope:
    return Scope(frame.session, None, POSTGRES)


def _finder(kind: str) -> None:
    @function(f"to_{kind}(text) {kind}")
    def find(frame: Frame, name: str) -> Named | None:
        try:
            return conversions_of(_scope(frame)).object_named(kind, name)
        except SqlError as error:
            # A driver asks for hstore in this way, to learn that it is not there.
            is_refused_type = kind == "regtype" and isinstance(error, UnsupportedError)
            if is_missing(error) or is_refused_type or error.sqlstate == "42725":
                return None
            raise


for _kind in sorted(OBJECT_IDENTIFIERS):
    _finder(_kind)


def _typeof(call: Resolved) -> Compiled:
    value = call.given[0]
    named = Named(oid_of(value.type), shown(value.type))
    return call_with_nulls(lambda _: named, call.returns, value)


define("pg_typeof(any) regtype", "scalar", _typeof, is_pure=True)


@function("format_type(oid, int4) text", takes_nulls=True)
def format_type(frame: Frame, oid: int | None, modifier: int | None) -> str | None:
    if oid is None:
        return None
    kind = type_numbered(oid, frame.session.database, frame.session.transaction)
    if kind is None or modifier is None or modifier < 0:
        return "???" if kind is None else shown(kind)
    item, brackets = kind.element or kind, "[]" * bool(kind.element)
    if item.is_temporal:
        return shown(item).replace(" ", f"({modifier}) ", 1) + brackets
    size = modifier - 4
    sizes = f"{size >> 16},{size & 0x7FF}" if item.is_number else size
    return f"{shown(item)}({sizes}){brackets}"


def _object(frame: Frame, oid: int) -> SchemaObject | None:
    database, transaction = frame.session.database, frame.session.transaction
    found = object_by_id(database.objects, int(oid) % ROW_OFFSET, transaction)
    return found or object_by_id(database.types, int(oid) % ROW_OFFSET, transaction)


@function("pg_table_is_visible pg_type_is_visible pg_function_is_visible(oid) bool")
def is_visible(frame: Frame, oid: int) -> bool | None:
    """Whether its name alone would find it."""
    session = frame.session
    if (found := _object(frame, oid)) is None:
        return type_numbered(oid, session.database, session.transaction) is not None or None
    name = nodes.Name(Span(Source(""), 0, 0), (found.name,))
    if isinstance(found, PostgresFunction):
        return found in functions_named(name, _scope(frame))
    finder = find_defined_type if isinstance(found, DefinedType) else find_object
    return finder(name, _scope(frame)) is found


@function("col_description(oid, int4) text")
def col_description(frame: Frame, oid: int, number: int) -> str | None:
    session = frame.session
    label = session.database.labels.get(session.transaction, f"COMMENT {int(oid)} {number}")
    return None if label is None else label.name


@function("obj_description(oid, name?) text")
def obj_description(frame: Frame, oid: int, catalog: str = "pg_class") -> str | None:
    if catalog != "pg_class":
        raise unsupported(f"reading a comment in {catalog}", "Only those of relations are kept.")
    return col_description(frame, oid, 0)


@function("pg_get_serial_sequence(text, text) text")
def pg_get_serial_sequence(frame: Frame, table_name: str, column: str) -> str | None:
    name = name_in(table_name)
    table = require_object(name, _scope(frame), Table)
    table.shape.position(postgres_name(Quoted(column)), name)
    for each in owned_by(table, frame.session.transaction):
        if isinstance(each, SequenceObject) and each.column == column:
            return f"{quote_ident(postgres_schema(each))}.{quote_ident(each.name)}"
    return None


function("pg_get_userbyid(oid) name")(lambda frame, oid: user_of(frame.session))


def _labels(call: Resolved) -> Compiled:
    enum = call.given[0].type.defined
    assert enum is not None
    return Compiled(
        call.returns, lambda frame: tuple(sorted(enum.labels(), key=enum.labels().__getitem__))
    )


define("enum_range(anyenum) anyarray", "scalar", _labels)
