"""Tables, queues, procedures and the like share one set of names in each schema."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialogsql.engine.databases import Database

DEFAULT_SCHEMA = "dbo"


def bracketed(name: str) -> str:
    """The name as SQL, whatever characters it has."""
    return "[" + name.replace("]", "]]") + "]"


def qualified(schema: str, name: str) -> str:
    """The key of an object in `Database.objects`."""
    key = f"{bracketed(schema) if '.' in schema else schema}.{name}"
    if schema.lower() is schema or name.lower() is name:
        # A name whose case counts is its own `lower()`. The key must keep it apart in any case.
        kept = f"{schema.lower()}.{name.lower()}"
        capitals = [str(at) for at, letter in enumerate(kept) if letter != letter.lower()]
        return f"{key} {' '.join(capitals)}" if capitals else key
    return key


class SchemaObject:
    # Each subclass sets these three: sys.objects' type and type_desc, and the word for messages.
    type_code: str
    type_description: str
    noun: str

    def __init__(self, database: Database, schema: str, name: str) -> None:
        self.database = database
        self.schema = schema
        self.name = name
        self.key = qualified(schema, name)
        self.object_id = next(database.objects.ids)
        self.created = database.clock.now()
        self.parent_id = 0  # the table of a trigger or constraint
        self.is_built_in = False

    @property
    def quoted(self) -> str:
        return f"{bracketed(self.schema)}.{bracketed(self.name)}"
