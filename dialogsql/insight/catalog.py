"""What a session can see by name. Listings and completion read this, and it takes no lock."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TypeVar

from dialogsql.engine.broker.contracts import Contract, MessageType
from dialogsql.engine.broker.endpoints import Endpoint
from dialogsql.engine.broker.objects import Service
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.catalog import FIRST_USER_ID
from dialogsql.engine.instance import Engine
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar.quoting import name_parts
from dialogsql.interpreter.connection import Connection

Kind = TypeVar("Kind", bound=SchemaObject)
BrokerObject = TypeVar("BrokerObject", Contract, MessageType, Service)


def user_objects(session: Connection, kind: type[Kind], pattern: str = "*") -> list[Kind]:
    return [
        each
        for each in session.objects()
        if isinstance(each, kind) and not each.is_built_in and matches(pattern, each.name, each.key)
    ]


def users_own(objects: Iterable[BrokerObject], pattern: str = "*") -> list[BrokerObject]:
    own = (each for each in objects if each.id >= FIRST_USER_ID and matches(pattern, each.name))
    return sorted(own, key=lambda each: each.name.lower())


def service_names(queue: Queue, transaction: Transaction | None) -> list[str]:
    services = queue.database.broker.services.all(transaction)
    return [each.name for each in services if each.settings.get(transaction).queue is queue]


def all_endpoints(engine: Engine) -> list[Endpoint]:
    databases = engine.databases.all(None)
    return [each for database in databases for each in database.broker.endpoints.values()]


def matches(pattern: str, *names: str) -> bool:
    """As in psql, `*` stands for any text and `?` for one character. Case is ignored."""
    if pattern == "*":
        return True
    wanted = unquoted_name(pattern).lower().replace("[", "[[]")  # a bracket stands for itself
    return any(fnmatchcase(name.lower(), wanted) for name in names)


def unquoted_name(word: str) -> str:
    """A name given as `name`, `[name]` or `"name"`, perhaps with a `;` typed out of habit."""
    written = word.rstrip(";")
    return ".".join(name_parts(written) or [written])
