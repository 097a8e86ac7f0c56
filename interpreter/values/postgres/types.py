"""The table of PostgreSQL's types.

Most are types that T-SQL has too, under another name. Each of T-SQL's own, as in a queue's
columns, counts as the PostgreSQL type that holds the same Python values.
"""

from dataclasses import replace
from typing import NamedTuple, Self

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.interpreter.values import types
from dialogsql.interpreter.values.types import MAX, Collation, Family, FromZero, SqlType, Value

# The oids of a user's array type and of a table's row type are this far from its own.
ARRAY_OFFSET = 2**29
ROW_OFFSET = 2**28


def _string(name: str, collation: Collation = Collation.EXACT) -> SqlType:
    return SqlType(name, Family.STRING, MAX, collation=collation)


def _identifier(name: str) -> SqlType:
    return SqlType(name, Family.INTEGER, precision=10, scale=0)


UNKNOWN = _string("unknown")  # a quoted literal, until it meets a type
VARCHAR = _string("varchar")
BPCHAR = _string("char", Collation.BINARY)
NAME = _string("name")
OID = _identifier("oid")
REGCLASS = _identifier("regclass")
REGTYPE = _identifier("regtype")
FLOAT4 = replace(types.REAL, is_postgres=True)
TIME = replace(types.TIME, scale=6, is_postgres=True)
JSON = replace(types.JSON, is_postgres=True)
RECORD = types.record(())


class BuiltIn(NamedTuple):
    typname: str
    oid: int
    array_oid: int
    category: str  # pg_type's typcategory
    shown: str  # as format_type gives it
    type: SqlType
    size: int = -1


BUILT_INS = {
    each.typname: each
    for each in (
        BuiltIn("bool", 16, 1000, "B", "boolean", types.BOOLEAN, 1),
        BuiltIn("bytea", 17, 1001, "U", "bytea", types.BYTEA),
        BuiltIn("char", 18, 1002, "Z", '"char"', _string('"char"'), 1),
        BuiltIn("name", 19, 1003, "S", "name", NAME, 64),
        BuiltIn("int8", 20, 1016, "N", "bigint", types.BIGINT, 8),
        BuiltIn("int2", 21, 1005, "N", "smallint", types.SMALLINT, 2),
        BuiltIn("int4", 23, 1007, "N", "integer", types.INT, 4),
        BuiltIn("regproc", 24, 1008, "N", "regproc", _identifier("regproc"), 4),
        BuiltIn("text", 25, 1009, "S", "text", types.TEXT),
        BuiltIn("oid", 26, 1028, "N", "oid", OID, 4),
        BuiltIn("json", 114, 199, "U", "json", JSON),
        BuiltIn("xml", 142, 143, "U", "xml", types.XML),
        BuiltIn("float4", 700, 1021, "N", "real", FLOAT4, 4),
        BuiltIn("float8", 701, 1022, "N", "double precision", types.FLOAT, 8),
        BuiltIn("unknown", 705, 0, "X", "unknown", UNKNOWN, -2),
        BuiltIn("bpchar", 1042, 1014, "S", "character", BPCHAR),
        BuiltIn("varchar", 1043, 1015, "S", "character varying", VARCHAR),
        BuiltIn("date", 1082, 1182, "D", "date", types.DATE, 4),
        BuiltIn("time", 1083, 1183, "D", "time without time zone", TIME, 8),
        BuiltIn("timestamp", 1114, 1115, "D", "timestamp without time zone", types.TIMESTAMP, 8),
        BuiltIn("timestamptz", 1184, 1185, "D", "timestamp with time zone", types.TIMESTAMPTZ, 8),
        BuiltIn("interval", 1186, 1187, "T", "interval", types.INTERVAL, 16),
        BuiltIn("bit", 1560, 1561, "V", "bit", _string("bits")),  # kept as its 0s and 1s
        BuiltIn("numeric", 1700, 1231, "N", "numeric", types.NUMERIC),
        BuiltIn("regclass", 2205, 2210, "N", "regclass", REGCLASS, 4),
        BuiltIn("regtype", 2206, 2211, "N", "regtype", REGTYPE, 4),
        BuiltIn("record", 2249, 2287, "P", "record", RECORD),
        BuiltIn("void", 2278, 0, "P", "void", types.VOID, 4),
        BuiltIn("uuid", 2950, 2951, "U", "uuid", types.UUID, 16),
        BuiltIn("jsonb", 3802, 3807, "U", "jsonb", types.JSONB),
        BuiltIn("regnamespace", 4089, 4090, "N", "regnamespace", _identifier("regnamespace"), 4),
    )
}
PREFERRED = frozenset({"bool", "text", "float8", "oid", "timestamptz", "interval"})
OBJECT_IDENTIFIERS = frozenset({"regclass", "regtype", "regproc", "regnamespace"})

# What a parameter takes if it takes more than one type.
PSEUDO_TYPES = {
    name: SqlType(name, Family.VARIANT)
    for name in (
        "any",
        "anyelement",
        "anyarray",
        "anynonarray",
        "anyenum",
        "anycompatible",
        "anycompatiblearray",
    )
}
_REFUSED = frozenset(
    {"varbit", "money", "timetz", "inet", "cidr", "macaddr", "macaddr8", "point", "line"}
    | {"box", "circle", "path", "polygon", "lseg", "tsvector", "tsquery", "jsonpath", "pg_lsn"}
    | {"int4range", "int8range", "numrange", "tsrange", "tstzrange", "daterange", "refcursor"}
    | {"citext", "hstore", "ltree", "vector", "geometry", "geography", "regprocedure", "regrole"}
    | {"regconfig", "tid", "xid", "txid_snapshot", "pg_snapshot"}
)

_BY_NAME = {each.type.name: each.typname for each in BUILT_INS.values()}
_BY_NAME |= {"tinyint": "int2", "nchar": "bpchar", "ntext": "text"}
_BY_FAMILY = {
    Family.NULL: "unknown",
    Family.BIT: "int4",
    Family.DECIMAL: "numeric",
    Family.MONEY: "numeric",
    Family.STRING: "varchar",
    Family.BINARY: "bytea",
    Family.GUID: "uuid",
    Family.DATETIME: "timestamp",
    Family.ZONED: "timestamptz",
    Family.RECORD: "record",
}


class Named(int):
    """An oid that is shown as the name of its object, as a regclass is."""

    name: str

    def __new__(cls, oid: int, name: str = "") -> Self:
        named = super().__new__(cls, oid)
        named.name = name or str(int(oid))
        return named

    def __str__(self) -> str:
        return self.name


def first_index(array: Value) -> int:
    return 0 if isinstance(array, FromZero) else 1


def failure(sqlstate: str, message: str, hint: str | None = None) -> SqlError:
    return SqlError(UNNUMBERED, message, sqlstate=sqlstate, hint=hint)


def typname(kind: SqlType) -> str:
    """What tells this type from others, whatever its length. A domain counts as its base."""
    if kind.element is not None:
        return "_" + typname(kind.element)
    if kind.defined is not None:
        return str(kind.defined.oid)
    return _BY_NAME.get(kind.name) or _BY_FAMILY.get(kind.family, kind.name)


def is_unknown(kind: SqlType) -> bool:
    return kind.name == "unknown" or kind.family is Family.NULL


def is_enum(kind: SqlType) -> bool:
    return kind.defined is not None and kind.family is Family.STRING


def category(kind: SqlType) -> str:
    if kind.element is not None:
        return "A"
    if kind.defined is not None:
        return "E" if is_enum(kind) else "C"
    return found.category if (found := BUILT_INS.get(typname(kind))) else "P"


def array_of(element: SqlType) -> SqlType:
    if element.element is not None:
        raise unsupported("an array of more than one dimension")
    element = types.TEXT if is_unknown(element) else element
    return SqlType(f"{element.name}[]", Family.ARRAY, element=element)


def bare(kind: SqlType) -> SqlType:
    """The type with no length, no precision and no domain."""
    if kind.element is not None:
        return array_of(bare(kind.element))
    if kind.defined is not None or kind.family in (Family.RECORD, Family.VARIANT):
        return replace(kind, domain=None) if kind.domain else kind
    return BUILT_INS[typname(kind)].type


def unsized(kind: SqlType) -> SqlType:
    """As `bare`, but a domain stays one, even as an array's element."""
    if kind.domain:
        return kind
    return bare(kind) if kind.element is None else array_of(unsized(kind.element))


def oid_of(kind: SqlType) -> int:
    if own := kind.domain or kind.defined:
        return own.oid
    if (element := kind.element) is None:
        return BUILT_INS.get(typname(kind), BUILT_INS["text"]).oid
    if own := element.domain or element.defined:
        return own.oid + ARRAY_OFFSET
    return BUILT_INS[typname(element)].array_oid


def shown(kind: SqlType) -> str:
    """The name of a type in a message."""
    if own := kind.domain or kind.defined:
        return own.name
    if kind.element is not None:
        return shown(kind.element) + "[]"
    return found.shown if (found := BUILT_INS.get(typname(kind))) else kind.name


def modifier_of(kind: SqlType) -> int:
    """The length or the precision, as pg_attribute's atttypmod has it."""
    kind = kind.element or kind
    match typname(kind):
        case "varchar" | "bpchar" if kind.length not in (None, MAX):
            return (kind.length or 0) + 4
        case "bit" if kind.length not in (None, MAX):
            return kind.length or 0
        case "numeric" if kind.precision is not None:
            return (kind.precision << 16 | (kind.scale or 0) & 0x7FF) + 4
        case "time" | "timestamp" | "timestamptz" if (kind.scale or 0) < 6:
            return kind.scale or 0
    return -1


def built_in_type(name: str, arguments: tuple[int, ...] = ()) -> SqlType | None:
    if name in _REFUSED:
        raise unsupported(f"the type {name}")
    if name == "bit" and not arguments:
        raise unsupported("the type bit with no length", "Write bit(1), or use boolean.")
    if name.startswith("_") and name[1:] in BUILT_INS:
        return array_of(BUILT_INS[name[1:]].type)
    found = BUILT_INS.get("int8" if name == "xid8" else name)
    if found is None:
        return PSEUDO_TYPES.get(name)
    return _modified(found, arguments) if arguments else found.type


def _modified(base: BuiltIn, arguments: tuple[int, ...]) -> SqlType:
    match base.typname, arguments:
        case "varchar" | "bpchar" | "bit", (length,):
            if not 1 <= length <= 10_485_760:
                raise failure("22023", f"length for type {base.typname} must be from 1 to 10485760")
            return replace(base.type, length=length)
        case "numeric", (precision, *scale) if len(scale) < 2:
            if not 1 <= precision <= 1000 or not -1000 <= sum(scale) <= 1000:
                raise failure("22023", f"NUMERIC precision {precision} must be between 1 and 1000")
            return replace(base.type, precision=precision, scale=sum(scale))
        case "time" | "timestamp" | "timestamptz", (digits,) if digits >= 0:
            return replace(base.type, scale=min(digits, 6))
        case "interval", _:
            raise unsupported("an interval with a precision")
    raise failure("42601", f'that type modifier is not allowed for type "{base.shown}"')
