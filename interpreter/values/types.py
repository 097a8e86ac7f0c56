"""SQL types.

Types are known when a statement is compiled, so a value is a bare Python object with no tag.
`Family` says which. NULL is None in every type.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple, TypeAlias

Value: TypeAlias = Any
Row = Sequence[Value]
MAX = -1  # the length in varchar(max)
MAX_PRECISION = 38
OLD_LARGE_TYPES = ("text", "ntext", "image")  # which SQL Server allows in few places
SERVER_COLLATION = "SQL_Latin1_General_CP1_CI_AS"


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
    XML = auto()  # xml.document.Xml
    JSON = auto()  # str
    VARIANT = auto()  # any of the above; `type_of` tells which
    RECORD = auto()  # a sequence, one value a field
    ARRAY = auto()  # tuple
    VOID = auto()  # ""


class Collation(IntEnum):
    """How strings compare. Where two meet, the higher one decides."""

    DEFAULT = auto()  # ignores case and trailing spaces
    EXACT = auto()  # PostgreSQL's text: everything counts
    BINARY = auto()  # the broker's names: case counts, trailing spaces do not
    CHOSEN_DEFAULT = auto()  # as DEFAULT, asked for with COLLATE
    CHOSEN_BINARY = auto()  # as BINARY, asked for with COLLATE


@dataclass(frozen=True, slots=True)
class Definition:
    """What a type knows of the enum, domain, table or composite type that it comes from."""

    oid: int
    name: str = field(compare=False)
    labels: Callable[[], Mapping[str, Any]] = field(default=dict, compare=False)  # with their order
    check: Callable[[Value], Value] = field(default=lambda value: value, compare=False)


class FromZero(tuple[Value, ...]):
    """An array that does not start at 1: a trigger's TG_ARGV, or pg_index's indkey."""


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
    # Only the `postgres` dialect makes types that have these.
    element: "SqlType | None" = None  # of an array
    is_postgres: bool = False  # a real, a time or a json, which T-SQL has with other rules
    defined: Definition | None = None  # an enum, which is a string, or a row type
    domain: Definition | None = None

    def __str__(self) -> str:
        if own := self.domain or self.defined:
            return own.name
        if self.name in LONGEST:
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


@dataclass(frozen=True, slots=True)
class TypedXml(SqlType):
    """xml(collection). Every value that becomes one goes through `validate`."""

    validate: Callable[[Value], Value] = field(kw_only=True)


class Column(NamedTuple):
    name: str
    type: SqlType
    nullable: bool = True
    is_named: bool = True  # False if its name is only a heading that we made up


LONGEST = {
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


def record(fields: Iterable[tuple[str, SqlType] | Column]) -> SqlType:
    """The type of a whole row, such as a trigger's NEW."""
    return SqlType("record", Family.RECORD, fields=tuple(each[:2] for each in fields))


def compared_exactly(value_type: SqlType) -> SqlType:
    """The type as PL/pgSQL sees it, where case counts in every string."""
    if value_type.family is not Family.STRING or value_type.collation is not Collation.DEFAULT:
        return value_type
    collation = Collation.BINARY if value_type.is_padded else Collation.EXACT
    return replace(value_type, collation=collation)


def settled(value_type: SqlType) -> SqlType:
    """In PostgreSQL, a literal that has met no other type is text."""
    is_open = value_type.name == "unknown" or value_type.family is Family.NULL
    return TEXT if is_open else value_type


def settled_columns(columns: Iterable[Column]) -> list[Column]:
    return [each._replace(type=settled(each.type)) for each in columns]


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
BY_PRECEDENCE = (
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
NAMED = {each.name: each for each in BY_PRECEDENCE} | {"sysname": SYSNAME}
