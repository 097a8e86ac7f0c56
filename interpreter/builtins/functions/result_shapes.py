"""The columns that a text would give, as SQL Server describes them. Nothing is run."""

from collections.abc import Iterator

from dialogsql.engine.errors import SqlError, UnsupportedError, unsupported
from dialogsql.interpreter.catalog.system_procedures import procedure
from dialogsql.interpreter.compiler.describing import result_columns
from dialogsql.interpreter.compiler.dynamic_sql import compile_text
from dialogsql.interpreter.compiler.functions import TABLE_FUNCTIONS
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.compiled import Compiled, RowSource, Rules
from dialogsql.interpreter.values.conversions import convert
from dialogsql.interpreter.values.sizes import bytes_in, precision_of, system_type
from dialogsql.interpreter.values.types import (
    BIT,
    INT,
    NVARCHAR_MAX,
    SERVER_COLLATION,
    SMALLINT,
    SYSNAME,
    TINYINT,
    Column,
    Family,
    Value,
    nvarchar,
)

_COLUMNS = {
    "is_hidden": BIT,
    "column_ordinal": INT,
    "name": SYSNAME,
    "is_nullable": BIT,
    "system_type_id": INT,
    "system_type_name": nvarchar(256),
    "max_length": SMALLINT,
    "precision": TINYINT,
    "scale": TINYINT,
    "collation_name": SYSNAME,
}
_ERROR_COLUMNS = {
    **dict.fromkeys(["error_number", "error_severity", "error_state"], INT),
    "error_message": nvarchar(4000),
}


def _described(
    session: Session, text: str | None, declarations: str | None, browses: int | None
) -> Iterator[dict[str, Value]]:
    if browses:
        raise unsupported("describing where a result's columns come from")
    statement = session.running.statement
    assert statement is not None
    compiled = compile_text(text or "", declarations or "", statement.span, Scope(session))
    columns = result_columns(compiled.statements, (), compiled.body.scope, Frame(session))
    for ordinal, (name, kind, nullable, is_named) in enumerate(columns or (), 1):
        has_scale = kind.name in ("time", "datetime2", "datetimeoffset")
        yield {
            "is_hidden": 0,
            "column_ordinal": ordinal,
            "name": name if is_named and name else None,
            "is_nullable": int(nullable),
            "system_type_id": system_type(kind).type_id,
            "system_type_name": f"{kind.name}({kind.scale})" if has_scale else str(kind),
            "max_length": bytes_in(kind),
            "precision": precision_of(kind),
            "scale": kind.scale or 0,
            "collation_name": SERVER_COLLATION if kind.family is Family.STRING else None,
        }


@procedure(1, tsql=NVARCHAR_MAX, params=NVARCHAR_MAX, browse_information_mode=INT)
def sp_describe_first_result_set(
    session: Session, tsql: str | None, params: str | None = None, browse_information_mode: int = 0
) -> None:
    rows = [
        list(each.values()) for each in _described(session, tsql, params, browse_information_mode)
    ]
    session.emit(ResultSet([Column(*each) for each in _COLUMNS.items()], rows))


@TABLE_FUNCTIONS.define(
    "sys.dm_exec_describe_first_result_set",
    help="The name and type of each column that a text would give, or a row with its error.",
)
def describe(rules: Rules, text: Compiled, parameters: Compiled, browse: Compiled) -> RowSource:
    given = [convert(each, NVARCHAR_MAX, rules) for each in (text, parameters)]
    given.append(convert(browse, INT, rules))
    columns = _COLUMNS | _ERROR_COLUMNS

    def rows(frame: Frame) -> list[tuple[Value, ...]]:
        values = [each.evaluate(frame) for each in given]
        try:
            found = list(_described(frame.session, *values))
        except UnsupportedError:
            raise
        except SqlError as error:
            fields = (error.number, error.severity, error.state, error.message)
            found = [{"column_ordinal": 0, **dict(zip(_ERROR_COLUMNS, fields, strict=True))}]
        return [tuple(each.get(name) for name in columns) for each in found]

    return RowSource(list(columns.items()), rows)
