"""Functions on tables, triggers, sequences and cursors."""

from decimal import Decimal

from dialogsql.engine.counters import Counter
from dialogsql.engine.errors import SqlError
from dialogsql.interpreter.catalog.names import find_object_by_text, object_by_id
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.shapes import TableColumn
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import Trigger, running_triggers
from dialogsql.interpreter.compiler.functions import scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.sizes import bytes_in, precision_of
from dialogsql.interpreter.values.types import (
    BIGINT,
    INT,
    NVARCHAR_MAX,
    SMALLINT,
    SYSNAME,
    Value,
    binary,
    decimal,
    varbinary,
)

_IDENTITY = decimal(38, 0)


@scalar(
    "SCOPE_IDENTITY",
    returns=_IDENTITY,
    help="The last identity value inserted by this batch or routine.",
)
def scope_identity(frame: Frame) -> Value:
    return frame.last_identity


@scalar(
    "@@IDENTITY",
    returns=_IDENTITY,
    help="The last identity value inserted by this session, in triggers too.",
)
def last_identity(frame: Frame) -> Value:
    return frame.session.last.identity


@scalar(
    "IDENT_CURRENT",
    NVARCHAR_MAX,
    returns=_IDENTITY,
    help="The last identity value that any session took from the table.",
)
def ident_current(frame: Frame, table: str) -> Decimal | None:
    counter = _counter_of(frame, table)
    return Decimal(counter.start if counter.last is None else counter.last) if counter else None


@scalar(
    "IDENT_SEED",
    NVARCHAR_MAX,
    returns=_IDENTITY,
    help="The first value of the table's identity column.",
)
def ident_seed(frame: Frame, table: str) -> Decimal | None:
    counter = _counter_of(frame, table)
    return Decimal(counter.start) if counter else None


@scalar(
    "IDENT_INCR", NVARCHAR_MAX, returns=_IDENTITY, help="The step of the table's identity column."
)
def ident_incr(frame: Frame, table: str) -> Decimal | None:
    counter = _counter_of(frame, table)
    return Decimal(counter.increment) if counter else None


def _counter_of(frame: Frame, name: str) -> Counter | None:
    table = find_object_by_text(name, frame)
    has_identity = isinstance(table, Table) and table.shape.identity_position is not None
    return table.storage.identity if isinstance(table, Table) and has_identity else None


@scalar("@@DBTS", returns=binary(8), help="The database's last rowversion.")
def last_row_version(frame: Frame) -> bytes:
    return frame.session.database.last_row_version.to_bytes(8, "big")


@scalar("nextval", NVARCHAR_MAX, returns=BIGINT, help="Takes the next number from a sequence.")
def nextval(frame: Frame, sequence: str) -> int:
    found = find_object_by_text(sequence, frame)
    if not isinstance(found, SequenceObject):
        raise SqlError(208, f'sequence "{sequence}" does not exist', sqlstate="42P01")
    return found.take()


@scalar(
    "COL_LENGTH",
    NVARCHAR_MAX,
    SYSNAME,
    returns=SMALLINT,
    help="The size of a column in bytes: -1 for (max), NULL if there is no such column.",
)
def col_length(frame: Frame, table: str, column: str) -> int | None:
    found = find_object_by_text(table, frame)
    if not isinstance(found, Table) or (position := found.shape.find(column)) is None:
        return None
    return bytes_in(found.shape.columns[position].type)


@scalar("COL_NAME", INT, INT, returns=SYSNAME, help="The name of a table's column, counted from 1.")
def col_name(frame: Frame, table_id: int, column_id: int) -> str | None:
    columns = _columns_of(frame, table_id)
    return columns[column_id - 1].name if 0 < column_id <= len(columns) else None


@scalar(
    "COLUMNPROPERTY",
    INT,
    SYSNAME,
    SYSNAME,
    returns=INT,
    help="AllowsNull, ColumnId, IsComputed, IsIdentity, Precision or Scale of a column.",
)
def column_property(frame: Frame, table_id: int, column: str, property: str) -> int | None:
    for number, found in enumerate(_columns_of(frame, table_id), 1):
        if found.name.lower() == column.lower():
            return {
                "allowsnull": int(found.nullable),
                "columnid": number,
                "iscomputed": int(found.computed is not None),
                "isidentity": int(found.identity is not None),
                "precision": found.type.length or precision_of(found.type),
                "scale": found.type.scale,
            }.get(property.lower())
    return None


def _columns_of(frame: Frame, table_id: int) -> list[TableColumn]:
    session = frame.session
    for objects in (session.database.objects, session.owned.temporary_objects):
        if isinstance(table := object_by_id(objects, table_id, session.transaction), Table):
            return table.shape.columns
    return []


@scalar(
    "TRIGGER_NESTLEVEL",
    INT,
    SYSNAME,
    returns=INT,
    help="How many triggers are running, or how many times the one with this id is.",
)
def trigger_nest_level(
    frame: Frame, trigger_id: int = 0, timing: str = "", category: str = "DML"
) -> int:
    wanted = {"IOT": "INSTEAD OF"}.get(timing.upper(), timing.upper())
    running = running_triggers(frame.session) if category.upper() == "DML" else []
    return sum(
        trigger_id in (0, each.object_id) and wanted in ("", each.timing) for each in running
    )


@scalar(
    "COLUMNS_UPDATED",
    returns=varbinary(128),
    help="In a trigger, a bit for each column that was set: the first is the first byte's lowest.",
)
def columns_updated(frame: Frame) -> bytes | None:
    if not isinstance(frame.routine, Trigger):
        return None
    positions = frame.updated_columns
    width = len(frame.routine.table(frame.session.transaction).shape.columns)
    mask: int = sum(1 << position for position in positions)
    return mask.to_bytes((width + 7) // 8 if positions else 0, "little")


@scalar("@@FETCH_STATUS", returns=INT, help="0 if the session's last FETCH found a row, else -1.")
def fetch_status(frame: Frame) -> int:
    return frame.session.last.fetch_status


@scalar("@@CURSOR_ROWS", returns=INT, help="How many rows the last cursor opened has.")
def cursor_rows(frame: Frame) -> int:
    return frame.session.last.cursor_rows


@scalar(
    "CURSOR_STATUS",
    SYSNAME,
    SYSNAME,
    returns=SMALLINT,
    help="1 if the cursor is open, 0 if also empty, -1 if closed, and lower if there is none.",
)
def cursor_status(frame: Frame, kind: str, name: str) -> int:
    kind, key = kind.lower(), name.lower()
    if kind not in ("local", "global", "variable"):
        message = "the kind of cursor must be 'local', 'global' or 'variable'"
        raise SqlError(16902, message, sqlstate="22023")
    cursor = (frame.session.owned.cursors if kind == "global" else frame.cursors).get(key)
    if cursor is None:
        return -2 if kind == "variable" else -3
    return -1 if cursor.rows is None else int(bool(cursor.rows))
