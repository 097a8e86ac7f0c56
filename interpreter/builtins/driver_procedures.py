"""What ODBC drivers ask the server: which types it has, and which a statement's parameters need."""

from typing import NamedTuple

from dialogsql.grammar.source import Source
from dialogsql.interpreter.catalog.system_procedures import procedure
from dialogsql.interpreter.compiler.describing import undeclared_parameters
from dialogsql.interpreter.compiler.dynamic_sql import compile_text
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.runtime.parsing import parse_repeated
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.sizes import SYSTEM_TYPES, bytes_in, precision_of, system_type
from dialogsql.interpreter.values.types import (
    BIT,
    INT,
    LONGEST,
    MAX,
    NAMED,
    NVARCHAR_MAX,
    SMALLINT,
    SYSNAME,
    TINYINT,
    Column,
    Family,
    Row,
    SqlType,
    Value,
    nvarchar,
    varchar,
)


class _OdbcType(NamedTuple):
    name: str
    code: int  # in ODBC 3
    size: int


# By code, and for each code the closest match first.
_ODBC_TYPES = [
    _OdbcType("datetimeoffset", -155, 34),
    _OdbcType("time", -154, 16),
    _OdbcType("xml", -152, 0),
    _OdbcType("sql_variant", -150, 8000),
    _OdbcType("uniqueidentifier", -11, 36),
    _OdbcType("ntext", -10, 2**30 - 1),
    _OdbcType("nvarchar", -9, 4000),
    _OdbcType("nchar", -8, 4000),
    _OdbcType("bit", -7, 1),
    _OdbcType("tinyint", -6, 3),
    _OdbcType("bigint", -5, 19),
    _OdbcType("image", -4, 2**31 - 1),
    _OdbcType("varbinary", -3, 8000),
    _OdbcType("binary", -2, 8000),
    _OdbcType("text", -1, 2**31 - 1),
    _OdbcType("char", 1, 8000),
    _OdbcType("numeric", 2, 38),
    _OdbcType("decimal", 3, 38),
    _OdbcType("money", 3, 19),
    _OdbcType("smallmoney", 3, 10),
    _OdbcType("int", 4, 10),
    _OdbcType("smallint", 5, 5),
    _OdbcType("float", 6, 53),
    _OdbcType("real", 7, 24),
    _OdbcType("varchar", 12, 8000),
    _OdbcType("date", 91, 10),
    _OdbcType("datetime2", 93, 27),
    _OdbcType("datetime", 93, 23),
    _OdbcType("smalldatetime", 93, 16),
]
_IN_ODBC_2 = {91: 9, 93: 11}
_SQL_DATETIME = 9


def _show(session: Session, columns: dict[str, SqlType], rows: list[dict[str, Value]]) -> None:
    """A column that a row does not name is NULL."""
    listed: list[Row] = [[row.get(name) for name in columns] for row in rows]
    session.emit(ResultSet([Column(*each) for each in columns.items()], listed))


_TYPE_COLUMNS = {
    "TYPE_NAME": SYSNAME,
    "DATA_TYPE": SMALLINT,
    "PRECISION": INT,
    **dict.fromkeys(("LITERAL_PREFIX", "LITERAL_SUFFIX", "CREATE_PARAMS"), varchar(32)),
    **dict.fromkeys(("NULLABLE", "CASE_SENSITIVE", "SEARCHABLE", "UNSIGNED_ATTRIBUTE"), SMALLINT),
    **dict.fromkeys(("MONEY", "AUTO_INCREMENT"), SMALLINT),
    "LOCAL_TYPE_NAME": SYSNAME,
    **dict.fromkeys(("MINIMUM_SCALE", "MAXIMUM_SCALE"), SMALLINT),
    **dict.fromkeys(("SQL_DATA_TYPE", "SQL_DATETIME_SUB"), SMALLINT),
    "NUM_PREC_RADIX": INT,
    **dict.fromkeys(("INTERVAL_PRECISION", "USERTYPE"), SMALLINT),
}


@procedure(0, data_type=INT, odbcver=INT)
def sp_datatype_info_100(session: Session, data_type: int = 0, odbcver: int = 2) -> None:
    rows = [_type_row(each, is_odbc_3=odbcver == 3) for each in _ODBC_TYPES]
    _show(session, _TYPE_COLUMNS, [row for row in rows if data_type in (0, row["DATA_TYPE"])])


@procedure(0, data_type=INT, odbcver=INT)
def sp_datatype_info(session: Session, data_type: int = 0, odbcver: int = 2) -> None:
    sp_datatype_info_100(session, data_type, odbcver)


def _type_row(odbc: _OdbcType, *, is_odbc_3: bool) -> dict[str, Value]:
    kind = NAMED[odbc.name]
    has_scale = kind.family is Family.DECIMAL or kind.scale == 7
    row: dict[str, Value] = {
        "TYPE_NAME": odbc.name,
        "DATA_TYPE": odbc.code if is_odbc_3 else _IN_ODBC_2.get(odbc.code, odbc.code),
        "PRECISION": odbc.size,
        "NULLABLE": 1,
        "CASE_SENSITIVE": int(kind.family is Family.XML),
        "SEARCHABLE": _searchable(kind),
        "MONEY": int(kind.family is Family.MONEY),
        "LOCAL_TYPE_NAME": odbc.name,
        "MINIMUM_SCALE": 0 if has_scale else kind.scale,
        "MAXIMUM_SCALE": odbc.size if kind.family is Family.DECIMAL else kind.scale,
        "SQL_DATA_TYPE": odbc.code,
        "USERTYPE": 0,
    }
    if odbc.code in _IN_ODBC_2:
        row |= {"SQL_DATA_TYPE": _SQL_DATETIME, "SQL_DATETIME_SUB": odbc.code - 90}
    if kind.is_number:
        row |= {"UNSIGNED_ATTRIBUTE": int(kind is TINYINT), "AUTO_INCREMENT": 0}
        row["NUM_PREC_RADIX"] = 2 if kind.family is Family.FLOAT else 10
    elif kind.family is Family.BINARY:
        row["LITERAL_PREFIX"] = "0x"
    elif kind.family not in (Family.BIT, Family.VARIANT):
        row |= {"LITERAL_PREFIX": "N'" if kind.is_unicode else "'", "LITERAL_SUFFIX": "'"}
    if odbc.name in LONGEST:
        row["CREATE_PARAMS"] = "length" if kind.is_padded else "max length"
    elif has_scale:
        row["CREATE_PARAMS"] = "precision,scale" if kind.is_number else "scale"
    return row


def _searchable(kind: SqlType) -> int:
    """0: by no predicate. 1: only by LIKE. 2: by all but LIKE. 3: by all."""
    if kind.name in ("xml", "image", "text", "ntext"):
        return int(kind.family is Family.STRING)
    return 3 if kind.family is Family.STRING or kind.is_temporal else 2


_PARAMETER_COLUMNS = {
    "parameter_ordinal": INT,
    "name": SYSNAME,
    "suggested_system_type_id": INT,
    "suggested_system_type_name": nvarchar(256),
    "suggested_max_length": SMALLINT,
    "suggested_precision": TINYINT,
    "suggested_scale": TINYINT,
    "suggested_user_type_id": INT,
    **{f"suggested_user_type_{part}": SYSNAME for part in ("database", "schema", "name")},
    "suggested_assembly_qualified_type_name": nvarchar(4000),
    "suggested_xml_collection_id": INT,
    **{f"suggested_xml_collection_{part}": SYSNAME for part in ("database", "schema", "name")},
    "suggested_is_xml_document": BIT,
    "suggested_is_case_sensitive": BIT,
    "suggested_is_fixed_length_clr_type": BIT,
    "suggested_is_input": BIT,
    "suggested_is_output": BIT,
    "formal_parameter_name": SYSNAME,
    "suggested_tds_type_id": INT,
    "suggested_tds_length": INT,
}
# The last two columns give the form of a type that can hold NULL, where that has another id.
_NULLABLE_IDS = {Family.INTEGER: 38, Family.FLOAT: 109, Family.MONEY: 110}
_NULLABLE_DATETIME_ID = 111
_TYPE_NAMES = {each.type_id: name for name, each in SYSTEM_TYPES.items()}


@procedure(1, tsql=NVARCHAR_MAX, params=NVARCHAR_MAX)
def sp_describe_undeclared_parameters(
    session: Session, tsql: str | None, params: str | None = None
) -> None:
    statement = session.running.statement
    assert statement is not None
    declared = compile_text("", params or "", statement.span, Scope(session)).body.scope
    statements = parse_repeated(Source(tsql or ""), None, session.dialect).statements
    found = undeclared_parameters(statements, declared).items()
    rows = [
        {"parameter_ordinal": number, "name": name, **_suggestion(kind or nvarchar(4000))}
        for number, (name, kind) in enumerate(found, 1)
    ]
    _show(session, _PARAMETER_COLUMNS, rows)


def _suggestion(kind: SqlType) -> dict[str, Value]:
    type_id, size = system_type(kind).type_id, bytes_in(kind)
    name = _TYPE_NAMES[type_id]
    is_old_datetime = name in ("datetime", "smalldatetime")
    nullable_id = _NULLABLE_DATETIME_ID if is_old_datetime else _NULLABLE_IDS.get(kind.family)
    return {
        "suggested_system_type_id": type_id,
        "suggested_system_type_name": str(kind)
        if kind.name == name
        else name + "(max)" * (size == MAX),
        "suggested_max_length": size,
        "suggested_precision": precision_of(kind),
        "suggested_scale": kind.scale or 0,
        "suggested_is_xml_document": 0,
        "suggested_is_case_sensitive": 0,
        "suggested_is_fixed_length_clr_type": 0,
        "suggested_is_input": 1,
        "suggested_is_output": 0,
        "suggested_tds_type_id": nullable_id or type_id,
        "suggested_tds_length": 0xFFFF if size == MAX else size,
    }
