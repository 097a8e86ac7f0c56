"""From a type as it is written, such as `decimal(9, 2)`, to its `SqlType`."""

from collections.abc import Sequence
from dataclasses import replace

from dialogsql.engine.errors import Aborts, SqlError, unsupported
from dialogsql.interpreter.values.types import (
    FLOAT,
    LONGEST,
    MAX,
    MAX_PRECISION,
    NAMED,
    NUMERIC,
    REAL,
    SYSNAME,
    XML,
    Family,
    SqlType,
)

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

TYPE_NAMES = tuple(sorted(NAMED.keys() | _SYNONYMS.keys()))


def resolve_type(
    name: str, arguments: Sequence[int | str] = (), default_length: int = 1
) -> SqlType:
    """The type written as `name(arguments)`, where an argument is a number or "max".

    `default_length` is 1 in a declaration and 30 in CAST. MAX gives PostgreSQL's reading,
    in which a bare varchar is unlimited and a bare numeric keeps all its digits.
    """
    spelling = name.lower().removeprefix("sys.").removeprefix("pg_catalog.")
    base = NAMED.get(_SYNONYMS.get(spelling, spelling))
    if base is None:
        if spelling in _UNSUPPORTED or spelling.endswith("[]"):
            raise unsupported(f"the type {spelling}")
        message = f'type "{name}" does not exist'
        raise SqlError(2715, message, sqlstate="42704", aborts=Aborts.SCOPE)
    if base.name in LONGEST and base is not SYSNAME:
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
    length = _in_range(base, "length", arguments[0], 1, LONGEST[base.name], 131)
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
