"""The names of objects, as PostgreSQL writes them."""

import re

from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject
from dialogsql.grammar.quoting import as_postgres_has_it
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.failures import bounded

# The words that PostgreSQL 18's pg_get_keywords() does not list as unreserved.
_KEYWORDS = """
all analyse analyze and any array as asc asymmetric authorization between bigint binary bit
boolean both case cast char character check coalesce collate collation column concurrently
constraint create cross current_catalog current_date current_role current_schema current_time
current_timestamp current_user dec decimal default deferrable desc distinct do else end except
exists extract false fetch float for foreign freeze from full grant greatest group grouping
having ilike in initially inner inout int integer intersect interval into is isnull join lateral
leading least left like limit localtime localtimestamp national natural nchar none normalize not
notnull null nullif numeric offset on only or order out outer overlaps overlay placing position
precision primary real references returning right row select session_user setof similar smallint
some substring symmetric table tablesample then time timestamp to trailing treat trim true union
unique user using values varchar variadic verbose when where window with xmlattributes xmlconcat
xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable
json json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar
json_serialize json_table json_value merge_action system_user
"""


def quote_ident(name: str) -> str:
    if re.fullmatch("[a-z_][a-z0-9_]*", name) and name not in _KEYWORDS.split():
        return name
    return bounded('"' + name.replace('"', '""') + '"')


def postgres_schema(table: SchemaObject) -> str:
    return "public" if table.schema == DEFAULT_SCHEMA else as_postgres_has_it(table.schema)


def postgres_name(table: SchemaObject) -> str:
    parts = [table.name] if table.schema == DEFAULT_SCHEMA else [table.schema, table.name]
    return ".".join(quote_ident(as_postgres_has_it(part)) for part in parts)


def user_of(session: Session) -> str:
    """Permissions are not checked, so this is only a name."""
    return session.owned.login.user or "postgres"
