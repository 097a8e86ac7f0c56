"""A database: a set of named objects, with its own broker and its own notification channels."""

from typing import NamedTuple

from dialogsql.engine.application_locks import ApplicationLocks
from dialogsql.engine.broker.directory import Directory
from dialogsql.engine.catalog import CatalogVersion, Namespace, Settings
from dialogsql.engine.clock import Clock
from dialogsql.engine.guids import Guid
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject

SYSTEM_DATABASES = ("master", "tempdb", "model", "msdb")


class DatabaseOptions(NamedTuple):
    broker_id: Guid
    is_broker_enabled: bool = True
    is_trustworthy: bool = False
    honors_priority: bool = False
    has_master_key: bool = False
    reads_committed_snapshot: bool = True  # or else a READ COMMITTED reader waits for writers
    allows_snapshot: bool = False
    has_recursive_triggers: bool = False
    is_single_user: bool = False


class Schema(NamedTuple):
    name: str
    schema_id: int


class Label(NamedTuple):
    """A user, certificate or the like: only its name is kept, so that guards and DROP work."""

    kind: str
    name: str
    label_id: int


class Database:
    def __init__(
        self,
        name: str,
        database_id: int,
        options: DatabaseOptions,
        version: CatalogVersion,
        clock: Clock,
        created: int,
    ) -> None:
        self.name = name
        self.database_id = database_id
        self.clock = clock
        self.created = created
        self.options = Settings(f'database "{name}"', options, version.advance)
        self.schemas: Namespace[Schema] = Namespace("schema", version, first_id=5)
        for schema_id, schema in enumerate((DEFAULT_SCHEMA, "guest", "INFORMATION_SCHEMA", "sys")):
            self.schemas.add_built_in(schema, Schema(schema, schema_id + 1))
        self.objects: Namespace[SchemaObject] = Namespace("object", version, first_id=1_000_001)
        self.types: Namespace[SchemaObject] = Namespace("type", version)
        self.ddl_triggers: Namespace[SchemaObject] = Namespace("trigger", version)
        self.labels: Namespace[Label] = Namespace("name", version, first_id=256)
        self.application_locks = ApplicationLocks()
        self.last_row_version = 2000
        self.broker = Directory(version)
