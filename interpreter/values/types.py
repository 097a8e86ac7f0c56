"""SQL types.

Types are known when a statement is compiled, so a value is a bare Python object with no tag.
`Family` says which. NULL is None in every type.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum, IntEnum, auto
from typing import Any, TypeAlias

from dialogsql.engine.errors import Aborts, SqlError, unsupported

Value: TypeAlias = Any

MAX = -1  # the length in varchar(max)
MAX_PRECISION = 38


class Family(Enum):
    """Types that share a Python form and a set of conversions."""

    NULL = auto()  # a bare NULL, which takes any type
    BIT = auto()  # int, 0 or 1
    BOOLEAN = auto()  # bool
    INTEGER = auto()  # int
    DECIMAL = auto()  # Decimal, with exactly the type's scale
    MONEY = auto()  # Decimal, with four places
    FLOAT = auto()  # float, always finite
    STRING = auto()  # str
    BINARY = auto()  # bytes
    GUID = auto()  # str: 36 characters, upper case
    DATE = auto()  # date
    TIME = auto()  # time
    DATETIME = auto()  # naive datetime
    ZONED = auto()  # aware datetime
    INTERVAL = auto()  # timedelta
    XML = auto()  # dialogsql.interpreter.xml.document.Xml
    JSON = auto()  # str
    VARIANT = auto()  # any of the above; `type_of` tells which
    RECORD = auto()  # a sequence, one value a field
    VOID = auto()  # ""


class Collation(IntEnum):
    """How strings compare. Where two meet, the higher one decides."""

    DEFAULT = auto()  # ignores case and trailing spaces
    EXACT = auto()  # PostgreSQL's text: everything counts
    BINARY = auto()  # the broker's names: case counts, trailing spaces do not
    CHOSEN_DEFAULT = auto()  # as DEFAULT, asked for with COLLATE
    CHOSEN_BINARY = auto()  # as BINARY, asked for with COLLATE


@dataclass(frozen=True, slots=True)
class SqlType:
    name: str
    family: Family
    length: int | None = None  # strings and binaries only: characters, bytes or MAX
    precision: int | None = None  # None in PostgreSQL's numeric, which keeps any digits
    scale: int | None = None  # digits after the point, of a number or of the seconds
    collation: Collation = Collation.DEFAULT
    is_json: bool = False  # a string that FOR JSON nests without quotes
    fields: tuple[tuple[str, "SqlType"], ...] = ()

    def __str__(self) -> str:
        if self.name in _LONGEST:
            return f"{self.name}({'max' if self.length == MAX else self.length})"
        if self.family is Family.DECIMAL and self.precision is not None:
            return f"{self.name}({self.precision},{self.scale})"
        if self.name in ("datetime2", "datetimeoffset", "time") and self.scale != 7:
            return f"{self.name}({self.scale})"
        return self.name

    @property
    def is_unicode(self) -> bool:
        """Whether the text is UTF-16 as bytes."""
        return self.name in ("nchar", "nvarchar", "ntext")

    @property
    def is_padded(self) -> bool:
        return self.name in ("char", "nchar", "binary", "rowversion")

    @property
    def is_number(self) -> bool:
        return self.family in (Family.INTEGER, Family.DECIMAL, Family.MONEY, Family.FLOAT)

    @property
    def is_temporal(self) -> bool:
        return self.family in (Family.DATE, Family.TIME, Family.DATETIME, Family.ZONED)


@dataclass(frozen=True, slots=True, eq=False)
class Undecided(SqlType):
    """The type of a parameter that a client left open: a NULL that notes what it is turned into."""

    wanted: list[SqlType] = field(default_factory=list, kw_only=True)


_LONGEST = {
    "char": 8000,
    "varchar": 8000,
    "nchar": 4000,
    "nvarchar": 4000,
    "binary": 8000,
    "varbinary": 8000,
}


def char(length: int) -> SqlType:
    return SqlType("char", Family.STRING, length)


def varchar(length: int) -> SqlType:
    return SqlType("varchar", Family.STRING, length)


def nchar(length: int) -> SqlType:
    return SqlType("nchar", Family.STRING, length)


def nvarchar(length: int) -> SqlType:
    return SqlType("nvarchar", Family.STRING, length)


def binary(length: int) -> SqlType:
    return SqlType("binary", Family.BINARY, length)


def varbinary(length: int) -> SqlType:
    return SqlType("varbinary", Family.BINARY, length)


def decimal(precision: int = 18, scale: int = 0) -> SqlType:
    return SqlType("decimal", Family.DECIMAL, precision=precision, scale=scale)


def record(fields: Iterable[tuple[str, SqlType]]) -> SqlType:
    """The type of a whole row, such as a trigger's NEW."""
    return SqlType("record", Family.RECORD, fields=tuple(fields))


def compared_exactly(value_type: SqlType) -> SqlType:
    """The type as PL/pgSQL sees it, where case counts in every string."""
    if value_type.family is not Family.STRING or value_type.collation is not Collation.DEFAULT:
        return value_type
    collation = Collation.BINARY if value_type.is_padded else Collation.EXACT
    return replace(value_type, collation=collation)


def binary_collated(string_type: SqlType) -> SqlType:
    """The type of a column that names a message type, a contract or a service."""
    return replace(string_type, collation=Collation.BINARY)


NULL_TYPE = SqlType("null", Family.NULL)
VOID = SqlType("void", Family.VOID)
BIT = SqlType("bit", Family.BIT, precision=1, scale=0)
BOOLEAN = SqlType("boolean", Family.BOOLEAN)
TINYINT = SqlType("tinyint", Family.INTEGER, precision=3, scale=0)
SMALLINT = SqlType("smallint", Family.INTEGER, precision=5, scale=0)
INT = SqlType("int", Family.INTEGER, precision=10, scale=0)
BIGINT = SqlType("bigint", Family.INTEGER, precision=19, scale=0)
NUMERIC = SqlType("numeric", Family.DECIMAL)
SMALLMONEY = SqlType("smallmoney", Family.MONEY, precision=10, scale=4)
MONEY = SqlType("money", Family.MONEY, precision=19, scale=4)
REAL = SqlType("real", Family.FLOAT, precision=24)
FLOAT = SqlType("float", Family.FLOAT, precision=53)
SYSNAME = nvarchar(128)
VARCHAR_MAX = varchar(MAX)
NVARCHAR_MAX = nvarchar(MAX)
TEXT = SqlType("text", Family.STRING, MAX, collation=Collation.EXACT)
NTEXT = SqlType("ntext", Family.STRING, MAX)
VARBINARY_MAX = varbinary(MAX)
IMAGE = SqlType("image", Family.BINARY, MAX)
BYTEA = SqlType("bytea", Family.BINARY, MAX)
ROWVERSION = SqlType("rowversion", Family.BINARY, 8)
GUID = SqlType("uniqueidentifier", Family.GUID)
UUID = SqlType("uuid", Family.GUID)
DATE = SqlType("date", Family.DATE)
TIME = SqlType("time", Family.TIME, scale=7)
SMALLDATETIME = SqlType("smalldatetime", Family.DATETIME, scale=0)
DATETIME = SqlType("datetime", Family.DATETIME, scale=3)
DATETIME2 = SqlType("datetime2", Family.DATETIME, scale=7)
TIMESTAMP = SqlType("timestamp", Family.DATETIME, scale=6)
DATETIMEOFFSET = SqlType("datetimeoffset", Family.ZONED, scale=7)
TIMESTAMPTZ = SqlType("timestamptz", Family.ZONED, scale=6)
INTERVAL = SqlType("interval", Family.INTERVAL)
XML = SqlType("xml", Family.XML)
JSON = SqlType("json", Family.JSON)
JSONB = SqlType("jsonb", Family.JSON)
SQL_VARIANT = SqlType("sql_variant", Family.VARIANT)

INTEGER_RANGES = {
    "tinyint": (0, 255),
    "smallint": (-(2**15), 2**15 - 1),
    "int": (-(2**31), 2**31 - 1),
    "bigint": (-(2**63), 2**63 - 1),
}

# Lowest precedence first: where two types meet, the earlier is converted to the later.
_BY_PRECEDENCE = (
    binary(1),
    varbinary(1),
    BYTEA,
    char(1),
    varchar(1),
    nchar(1),
    nvarchar(1),
    TEXT,
    NTEXT,
    IMAGE,
    ROWVERSION,
    GUID,
    UUID,
    BIT,
    BOOLEAN,
    TINYINT,
    SMALLINT,
    INT,
    BIGINT,
    SMALLMONEY,
    MONEY,
    decimal(),
    NUMERIC,
    REAL,
    FLOAT,
    INTERVAL,
    TIME,
    DATE,
    SMALLDATETIME,
    DATETIME,
    DATETIME2,
    TIMESTAMP,
    DATETIMEOFFSET,
    TIMESTAMPTZ,
    JSON,
    JSONB,
    XML,
    SQL_VARIANT,
    VOID,
)
_PRECEDENCE = {each.name: rank for rank, each in enumerate(_BY_PRECEDENCE)}
_NAMED = {each.name: each for each in _BY_PRECEDENCE} | {"sysname": SYSNAME}
_SYNONYMS = {
    "integer": "int",
    "int2": "smallint",
    "int4": "int",
    "int8": "bigint",
    "float4": "real",
    "float8": "float",
    "double precision": "float",
    "dec": "decimal",
    "bool": "boolean",
    "character": "char",
    "char varying": "varchar",
    "character varying": "varchar",
    "national char": "nchar",
    "national character": "nchar",
    "national char varying": "nvarchar",
    "national character varying": "nvarchar",
    "national text": "ntext",
    "binary varying": "varbinary",
    "name": "text",
    "regclass": "text",
    "oid": "bigint",
    "time without time zone": "time",
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "timestamptz",
}
_UNSUPPORTED = frozenset(
    {"geography", "geometry", "hierarchyid", "vector"}
    | {"anyelement", "citext", "hstore", "inet", "timetz", "tsvector"}
)

TYPE_NAMES = tuple(sorted(_NAMED.keys() | _SYNONYMS.keys()))


def resolve_type(
    name: str, arguments: Sequence[int | str] = (), default_length: int = 1
) -> SqlType:
    """The type written as `name(arguments)`, where an argument is a number or "max".

    `default_length` is 1 in a declaration and 30 in CAST. MAX gives PostgreSQL's reading,
    in which a bare varchar is unlimited and a bare numeric keeps all its digits.
    """
    spelling = name.lower().removeprefix("sys.").removeprefix("pg_catalog.")
    base = _NAMED.get(_SYNONYMS.get(spelling, spelling))
    if base is None:
        if spelling in _UNSUPPORTED or spelling.endswith("[]"):
            raise unsupported(f"the type {spelling}")
        message = f'type "{name}" does not exist'
        raise SqlError(2715, message, sqlstate="42704", aborts=Aborts.SCOPE)
    if base.name in _LONGEST and base is not SYSNAME:
        return _with_length(base, arguments, default_length)
    if base.family is Family.DECIMAL:
        if not arguments and base is NUMERIC and default_length == MAX:
            return NUMERIC
        return _with_precision(base, arguments)
    if not arguments or base is XML:
        return base
    if base is FLOAT and len(arguments) == 1:
        return REAL if _in_range(base, "precision", arguments[0], 1, 53, 2750) <= 24 else FLOAT
    if base.is_temporal and base.scale in (6, 7) and len(arguments) == 1:
        return replace(base, scale=_in_range(base, "scale", arguments[0], 0, 7, 1002))
    raise _wrong_arguments(spelling)


def parse_type(text: str) -> SqlType:
    """A type written inside a string, as in .value('.', 'decimal(9, 2)')."""
    name, _, rest = text.partition("(")
    words = [word.strip() for word in rest.rstrip().removesuffix(")").split(",")] if rest else []
    arguments = [int(word) if word.isdecimal() and len(word) < 10 else word for word in words]
    return resolve_type(" ".join(name.split()).strip("[]"), arguments)


def _with_length(base: SqlType, arguments: Sequence[int | str], default_length: int) -> SqlType:
    if not arguments:
        return replace(
            base, length=1 if base.is_padded and default_length == MAX else default_length
        )
    if len(arguments) > 1:
        raise _wrong_arguments(base.name)
    if str(arguments[0]).lower() in ("max", str(MAX)) and not base.is_padded:
        return replace(base, length=MAX)
    length = _in_range(base, "length", arguments[0], 1, _LONGEST[base.name], 131)
    return replace(base, length=length)


def _with_precision(base: SqlType, arguments: Sequence[int | str]) -> SqlType:
    if len(arguments) > 2:
        raise _wrong_arguments(base.name)
    precision, scale = 18, 0
    if arguments:
        precision = _in_range(base, "precision", arguments[0], 1, MAX_PRECISION, 2750)
    if len(arguments) == 2:
        scale = _in_range(base, "scale", arguments[1], 0, precision, 192)
    return replace(base, precision=precision, scale=scale)


def _in_range(base: SqlType, what: str, given: int | str, low: int, high: int, number: int) -> int:
    if isinstance(given, int) and low <= given <= high:
        return given
    message = f"the {what} of {base.name} must be from {low} to {high}, not {given}"
    hint = f"For more, write {base.name}(max)." if "var" in base.name else None
    raise SqlError(number, message, sqlstate="22023", hint=hint, severity=15, aborts=Aborts.SCOPE)


def _wrong_arguments(name: str) -> SqlError:
    message = f"type {name} does not take that size in parentheses"
    return SqlError(2716, message, sqlstate="42601", aborts=Aborts.SCOPE)


def varying(like: SqlType, length: int) -> SqlType:
    """The varchar, nvarchar or varbinary that goes with `like`; (max) if it has to be."""
    if like.name in ("text", "bytea"):
        return like
    name = "varchar"
    if like.family is Family.BINARY:
        name = "varbinary"
    elif like.is_unicode:
        name = "nvarchar"
    length = MAX if length == MAX or length > _LONGEST[name] else max(length, 1)
    return replace(_NAMED[name], length=length, collation=like.collation)


def higher_type(first: SqlType, second: SqlType) -> SqlType:
    """Whichever has the higher precedence."""
    return max(first, second, key=lambda each: _PRECEDENCE.get(each.name, -1))


def common_type(types: Iterable[SqlType]) -> SqlType:
    """The type that CASE, COALESCE and UNION give. Converting to it may still be refused."""
    result = NULL_TYPE
    for each in types:
        if result.family is Family.NULL:
            result = each
        elif each.family is not Family.NULL and each != result:
            result = _covering(result, each)
    return result


def _covering(first: SqlType, second: SqlType) -> SqlType:
    winner = higher_type(first, second)
    if winner.name in _LONGEST and first.length is not None and second.length is not None:
        length = MAX if MAX in (first.length, second.length) else max(first.length, second.length)
        result = replace(winner, collation=max(first.collation, second.collation))
        if winner.is_padded and first.is_padded and second.is_padded and length <= 4000:
            return replace(result, length=length)
        return varying(result, length)
    if winner.family is Family.DECIMAL and first.is_number and second.is_number:
        if first.precision is None or second.precision is None:
            return NUMERIC
        whole = max(first.precision - (first.scale or 0), second.precision - (second.scale or 0))
        scale = min(max(first.scale or 0, second.scale or 0), MAX_PRECISION - whole)
        return replace(winner, precision=whole + scale, scale=scale)
    if first.name == second.name and winner.is_temporal:
        return replace(winner, scale=max(first.scale or 0, second.scale or 0))
    return winner


def string_literal_type(text: str, *, unicode: bool = False) -> SqlType:
    return varying(NVARCHAR_MAX if unicode else VARCHAR_MAX, len(text))


def type_of(value: Value) -> SqlType:
    """The type of a literal, a parameter or an sql_variant that holds this Python value."""
    match value:
        case None:
            return NULL_TYPE
        case bool():
            return BOOLEAN
        case int():
            if -(2**31) <= value < 2**31:
                return INT
            return BIGINT if -(2**63) <= value < 2**63 else _type_of_decimal(Decimal(value))
        case Decimal():
            return _type_of_decimal(value)
        case float():
            return FLOAT
        case str():
            return string_literal_type(value, unicode=True)
        case bytes():
            return varying(VARBINARY_MAX, len(value))
        case datetime():
            return DATETIME2 if value.tzinfo is None else DATETIMEOFFSET
        case date():
            return DATE
        case time():
            return TIME
    raise unsupported(f"a value of Python type {type(value).__name__}")


def _type_of_decimal(value: Decimal) -> SqlType:
    _, digits, exponent = value.as_tuple()
    if isinstance(exponent, int):
        scale = max(-exponent, 0)
        precision = max(len(digits) + max(exponent, 0), scale)
        if precision <= MAX_PRECISION:
            return replace(NUMERIC, precision=precision, scale=scale)
    message = f"a number can have at most {MAX_PRECISION} digits"
    raise SqlError(1007, message, sqlstate="22003", severity=15, aborts=Aborts.SCOPE)
