"""What a session can see by name. Listings and completion read this, and it takes no lock."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TypeVar

from dialogsql.engine.broker.objects import Contract, MessageType, Service
from dialogsql.engine.catalog import FIRST_USER_ID
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.interpreter.session import Session
from dialogsql.repl.script.words import unquoted_name

Kind = TypeVar("Kind", bound=SchemaObject)
BrokerObject = TypeVar("BrokerObject", Contract, MessageType, Service)


def all_objects(session: Session) -> list[SchemaObject]:
    """By schema and name, with the built-in ones and the session's temporary ones."""
    database = session.database
    namespaces = (
        database.objects,
        database.types,
        database.broker.schema_collections,
        session.temporary_objects,
    )
    found = [each for namespace in namespaces for each in namespace.all(session.transaction)]
    return sorted(found, key=lambda each: each.key.lower())


def user_objects(session: Session, kind: type[Kind], pattern: str = "*") -> list[Kind]:
    return [
        each
        for each in all_objects(session)
        if isinstance(each, kind) and not each.is_built_in and matches(pattern, each.name, each.key)
    ]


def users_own(objects: Iterable[BrokerObject], pattern: str = "*") -> list[BrokerObject]:
    own = (each for each in objects if each.id >= FIRST_USER_ID and matches(pattern, each.name))
    return sorted(own, key=lambda each: each.name.lower())


def matches(pattern: str, *names: str) -> bool:
    """As in psql, `*` stands for any text and `?` for one character. Case is ignored."""
    if pattern == "*":
        return True
    wanted = unquoted_name(pattern).lower().replace("[", "[[]")  # a bracket stands for itself
    return any(fnmatchcase(name.lower(), wanted) for name in names)
