"""The numbers by which SQL Server's catalog describes a type."""

from typing import NamedTuple

from dialogsql.interpreter.values.types import MAX, Family, SqlType


class SystemType(NamedTuple):
    type_id: int
    size: int  # in bytes, at its largest
    precision: int = 0


SYSTEM_TYPES = {
    "image": SystemType(34, 16),
    "text": SystemType(35, 16),
    "uniqueidentifier": SystemType(36, 16),
    "date": SystemType(40, 3, 10),
    "time": SystemType(41, 5, 16),
    "datetime2": SystemType(42, 8, 27),
    "datetimeoffset": SystemType(43, 10, 34),
    "tinyint": SystemType(48, 1, 3),
    "smallint": SystemType(52, 2, 5),
    "int": SystemType(56, 4, 10),
    "smalldatetime": SystemType(58, 4, 16),
    "real": SystemType(59, 4, 24),
    "money": SystemType(60, 8, 19),
    "datetime": SystemType(61, 8, 23),
    "float": SystemType(62, 8, 53),
    "sql_variant": SystemType(98, 8016),
    "ntext": SystemType(99, 16),
    "bit": SystemType(104, 1, 1),
    "decimal": SystemType(106, 17, 38),
    "numeric": SystemType(108, 17, 38),
    "smallmoney": SystemType(122, 4, 10),
    "bigint": SystemType(127, 8, 19),
    "varbinary": SystemType(165, 8000),
    "varchar": SystemType(167, 8000),
    "binary": SystemType(173, 8000),
    "char": SystemType(175, 8000),
    "rowversion": SystemType(189, 8),
    "nvarchar": SystemType(231, 8000),
    "nchar": SystemType(239, 8000),
    "xml": SystemType(241, MAX),
}
# PostgreSQL's types are described as the nearest of SQL Server's, and else as nvarchar(max).
_NEAREST = {
    "boolean": "bit",
    "uuid": "uniqueidentifier",
    "bytea": "varbinary",
    "timestamp": "datetime2",
    "timestamptz": "datetimeoffset",
}
_DECIMAL_SIZES = ((9, 5), (19, 9), (28, 13), (38, 17))


def system_type(described: SqlType) -> SystemType:
    name = _NEAREST.get(described.name, described.name)
    return SYSTEM_TYPES.get(name) or SYSTEM_TYPES["nvarchar"]._replace(size=MAX)


def bytes_in(described: SqlType) -> int:
    if described.family is Family.DECIMAL:
        return next(size for digits, size in _DECIMAL_SIZES if precision_of(described) <= digits)
    if described.name in ("time", "datetime2", "datetimeoffset"):
        scale = described.scale or 0
        return system_type(described).size - (scale <= 4) - (scale <= 2)
    if described.length is None or described.name in ("text", "ntext", "image"):
        return system_type(described).size
    return described.length * (2 if described.is_unicode and described.length != MAX else 1)


def precision_of(described: SqlType) -> int:
    return described.precision or system_type(described).precision
