"""A database: a set of named objects, with its own broker and its own notification channels."""

from __future__ import annotations

from typing import NamedTuple

from dialogsql.engine.application_locks import ApplicationLock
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
        self, name: str, database_id: int, broker_id: Guid, version: CatalogVersion, clock: Clock
    ) -> None:
        self.name = name
        self.database_id = database_id
        self.clock = clock
        self.created = clock.now()
        self.options = Settings(f'database "{name}"', DatabaseOptions(broker_id))
        self.schemas = Namespace[Schema]("schema", version, first_id=5)
        for schema_id, schema in enumerate((DEFAULT_SCHEMA, "guest", "INFORMATION_SCHEMA", "sys")):
            self.schemas.add_built_in(schema, Schema(schema, schema_id + 1))
        self.objects = Namespace[SchemaObject]("object", version, first_id=1_000_001)
        self.types = Namespace[SchemaObject]("type", version)
        self.labels = Namespace[Label]("name", version, first_id=256)
        self.application_locks: dict[str, ApplicationLock] = {}
        self.last_row_version = 2000
        self.broker = Directory(version)
