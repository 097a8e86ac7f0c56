"""Every module that registers statements, expressions, functions or system views.

To keep start-up quick, a module is loaded only when something is sought that the modules before it
do not define. So in each list, the commonest come first.
"""

from functools import cache

from dialogsql.interpreter.catalog.system_procedures import PROCEDURES
from dialogsql.interpreter.catalog.system_views import POSTGRES_VIEWS, SYSTEM_VIEWS
from dialogsql.interpreter.compiler.expressions.dispatch import EXPRESSIONS, POSTGRES_EXPRESSIONS
from dialogsql.interpreter.compiler.functions import OVERLOADS, TABLES, WITH_COLUMNS
from dialogsql.interpreter.compiler.queries.sources import POSTGRES_SOURCES, SOURCES
from dialogsql.interpreter.runtime.handlers import DROPPERS, HANDLERS
from dialogsql.interpreter.runtime.scopes import TYPE_SYSTEMS

STATEMENTS = [
    "postgres.notify",
    "common.select",
    "tsql.control",
    "common.transactions",
    "tsql.messages",
    "broker.dialogs",
    "broker.receive",
    "broker.objects",
    "broker.queues",
    "common.data",
    "broker.routes",
    "broker.schema_collections",
    "broker.subscriptions",
    "common.alter_table",
    "common.databases",
    "common.database_options",
    "common.merge",
    "common.locking",
    "common.no_effect",
    "common.sequences",
    "common.settings",
    "common.table_definitions",
    "common.triggers",
    "common.views",
    "common.ddl_triggers",
    "broker.event_notifications",
    "tsql.cursors",
    "tsql.functions",
    "tsql.procedures",
    "tsql.types",
    "tsql.waiting",
    "postgres.plpgsql",
    "postgres.raising",
    "postgres.routines",
]
# Those of the `postgres` dialect come last, so that no other dialect loads them.
STATEMENTS += [
    f"postgres.{name}"
    for name in ("inner_sql", "session", "tables", "functions", "with_statement", "loops")
]
STATEMENTS += ["postgres.alter_table", "postgres.objects", "postgres.types", "postgres.copying"]
POSTGRES_FUNCTIONS = [
    "aggregates",
    "arrays",
    "binaries",
    "bits",
    "catalog",
    "date_parts",
    "dates",
    "json",
    "json_records",
    "mathematics",
    "patterns",
    "session",
    "strings",
]
FUNCTIONS = [
    "aggregates",
    "binaries",
    "catalog",
    "dates",
    "formatting",
    "json_parts",
    "json_postgres",
    "json_tsql",
    "locks",
    "mathematics",
    "modules",
    "notify",
    "nulls",
    "postgres",
    "postgres_meanings",
    "postgres_session",
    "series",
    "session",
    "sounds",
    "strings",
    "table_state",
    "time_zones",
    "variants",
    "windows",
    "result_shapes",
    "open_xml",
]
VIEWS = [
    "absent",
    "activity",
    "broker_objects",
    "columns",
    "configuration",
    "constraints",
    "conversations",
    "databases",
    "events",
    "history",
    "modules",
    "locks",
    "objects",
    "partitions",
    "postgres_routines",
    "security",
]


@cache
def register() -> None:
    HANDLERS.fill_from("statements", STATEMENTS)
    DROPPERS.fill_from("statements", STATEMENTS)
    EXPRESSIONS.fill_from(
        "compiler.expressions",
        ["leaves", "operations", "predicates", "calls", "rows", "subqueries", "xml_calls"],
    )
    SOURCES.fill_from("compiler.queries", ["named_sources", "table_functions", "pivots"])
    for table in TABLES:
        table.registry.fill_from("builtins.functions", FUNCTIONS)
    WITH_COLUMNS.fill_from("builtins.functions", FUNCTIONS)
    PROCEDURES.fill_from("builtins", ["system_procedures", "lock_procedures", "driver_procedures"])
    PROCEDURES.fill_from("builtins", ["diagnostic_procedures", "functions.result_shapes"])
    PROCEDURES.fill_from("builtins.functions", ["open_xml"])
    PROCEDURES.fill_from("statements", ["tsql.renaming"])
    SYSTEM_VIEWS.fill_from("builtins.system_views", VIEWS)
    TYPE_SYSTEMS.fill_from("catalog", ["postgres_types"])
    POSTGRES_EXPRESSIONS.fill_from("compiler.postgres", ["expressions", "choices", "calls"])
    POSTGRES_SOURCES.fill_from("compiler.postgres", ["calls"])
    OVERLOADS.fill_from("builtins.postgres", POSTGRES_FUNCTIONS)
    POSTGRES_VIEWS.fill_from("builtins.postgres.views", ["objects", "activity", "standard"])
