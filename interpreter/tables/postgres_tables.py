"""Tells a table written for PostgreSQL from one written for SQL Server.

The first keeps PostgreSQL's rules where the two disagree, as in comparing strings and NULL keys.
"""

from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.values.types import BIGINT, INT, SMALLINT, SqlType

SERIALS = {
    "serial": INT,
    "serial4": INT,
    "bigserial": BIGINT,
    "serial8": BIGINT,
    "smallserial": SMALLINT,
}
_ONLY_POSTGRES = ("boolean", "uuid", "jsonb", "timestamptz", "bytea", "interval")
_ONLY_SQL_SERVER = frozenset(
    {"nvarchar", "nchar", "ntext", "uniqueidentifier", "bit", "tinyint", "varbinary", "image"}
    | {"datetime", "datetime2", "smalldatetime", "datetimeoffset", "rowversion"}
)


def is_postgres_table(definition: nodes.TableDefinition, types: Sequence[SqlType]) -> bool:
    """Both have `text` and `json`, which count only if nothing speaks for SQL Server."""
    names = {each.name for each in types}
    identities = [each.identity.span.text.upper() for each in definition.columns if each.identity]
    if (
        names.intersection(_ONLY_POSTGRES)
        or any(each.type and each.type.name in SERIALS for each in definition.columns)
        or any(written.startswith("GENERATED") for written in identities)
    ):
        return True
    return bool(names & {"text", "json"}) and not (identities or names & _ONLY_SQL_SERVER)
