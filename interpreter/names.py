"""From names as written to objects. Names resolve late: when a statement first runs."""

import re
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple, TypeVar

from dialogsql.engine.catalog import Namespace
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject, qualified
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.grammar.builders.common import MAX_NAME_LENGTH
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.events import Defined
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.places import at, compile_error
from dialogsql.interpreter.scopes import Scope

Kind = TypeVar("Kind", bound=SchemaObject)

_TO_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)
_NAME_PART = re.compile(r"""\s*(?:\[((?:[^]]|]])*)]|"([^"]*)"|([^.]*))\s*(\.)?""")


class Synonym(SchemaObject):
    type_code = "SN"
    type_description = "SYNONYM"
    noun = "synonym"

    target: nodes.Name


class Home(NamedTuple):
    """Where a new object goes: the arguments of `SchemaObject`."""

    database: Database
    schema: str
    name: str


def folded(name: nodes.Name) -> str:
    """The name as PostgreSQL reads it: unless it is quoted, ASCII letters become lower case."""
    return name.name if name.quoted else name.name.translate(_TO_LOWER_CASE)


def is_temporary(name: nodes.Name) -> bool:
    return name.name.startswith("#")


def database_of(name: nodes.Name, scope: Scope) -> Database | None:
    if len(name.parts) > 3 and name.parts[0]:
        raise at(name.span, unsupported(f'a linked server ("{name.parts[0]}")'))
    if is_temporary(name):
        return scope.session.engine.databases.get(None, "tempdb")
    if name.database is None:
        return scope.database
    return scope.session.engine.databases.get(scope.transaction, name.database)


def namespace_of(name: str, database: Database, scope: Scope) -> Namespace[SchemaObject]:
    """A #name belongs to the session; a ##name is in tempdb like any other."""
    is_private = name.startswith("#") and not name.startswith("##")
    return scope.session.temporary_objects if is_private else database.objects


def schemas_to_search(name: nodes.Name, database: Database, scope: Scope) -> list[str]:
    if name.schema is None or is_temporary(name):
        return [scope.schema, DEFAULT_SCHEMA]
    # PostgreSQL's default schema is another name for ours.
    if name.schema.lower() == "public" and not database.schemas.get(scope.transaction, "public"):
        return [DEFAULT_SCHEMA]
    return [name.schema]


def find_object(
    name: nodes.Name, scope: Scope, *, follow_synonym: bool = True
) -> SchemaObject | None:
    database = database_of(name, scope)
    if database is None:
        return None
    objects = namespace_of(name.name, database, scope)
    for schema in schemas_to_search(name, database, scope):
        found = objects.get(scope.transaction, qualified(schema, name.name))
        if isinstance(found, Synonym) and follow_synonym:
            return find_object(found.target, Scope(scope.session, found), follow_synonym=False)
        if found is not None:
            return found
    return None


def name_from_text(text: str) -> nodes.Name | None:
    """Read a name that arrives as a string, as OBJECT_ID's does. None if it is not a name."""
    parts: list[str] = []
    position = 0
    while (found := _NAME_PART.match(text, position)) is not None:
        bracketed, quoted, plain, dot = found.groups()
        parts.append((bracketed or "").replace("]]", "]") or quoted or (plain or "").strip())
        position = found.end()
        if not dot:
            break
    if position < len(text) or not parts or not parts[-1] or len(parts) > 3:
        return None
    return nodes.Name(Span(Source(text), 0, len(text)), tuple(parts))


def find_object_by_text(text: str, frame: Frame) -> SchemaObject | None:
    name = name_from_text(text)
    if name is None:
        return None
    return find_object(name, Scope(frame.session, frame.routine), follow_synonym=False)


def not_found(name: nodes.Name, scope: Scope, noun: str) -> SqlError:
    """Error 208, with the likeliest explanation."""
    return compile_error(
        name, 208, f'{noun} "{name}" does not exist', "42P01", hint_for(name, scope)
    )


def hint_for(name: nodes.Name, scope: Scope) -> str | None:
    database = database_of(name, scope)
    if database is None:
        return f'There is no database "{name.database}".'
    for other in scope.session.engine.databases.all(scope.transaction):
        for candidate in other.objects.all(scope.transaction):
            if candidate.name.lower() == name.name.lower():
                where = f'database "{other.name}", schema "{candidate.schema}"'
                return f"There is a {candidate.noun} of that name in {where}."
    return did_you_mean(name.name, (each.name for each in database.objects.all(scope.transaction)))


def require_object(name: nodes.Name, scope: Scope, kind: type[Kind]) -> Kind:
    found = find_object(name, scope)
    if not isinstance(found, kind):
        raise not_found(name, scope, kind.noun)
    return found


def checked_length(name: nodes.Name) -> str:
    if not 0 < len(name.name) <= MAX_NAME_LENGTH:
        message = f"a name must have from 1 to {MAX_NAME_LENGTH} characters"
        raise compile_error(name, 103, message, "42622", severity=15)
    return name.name


def home_of(name: nodes.Name, scope: Scope) -> Home:
    """Where CREATE puts an object of this name."""
    database = database_of(name, scope)
    if database is None:
        message = f'database "{name.database}" does not exist'
        raise at(name.span, SqlError(2702, message, sqlstate="3D000"))
    written = schemas_to_search(name, database, scope)[-1]
    schema = database.schemas.get(scope.transaction, written)
    if schema is None:
        hint = "Make it first, with CREATE SCHEMA."
        error = SqlError(2760, f'schema "{written}" does not exist', sqlstate="3F000", hint=hint)
        raise at(name.span, error)
    return Home(database, schema.name, checked_length(name))


def add_object(created: SchemaObject, scope: Scope) -> None:
    objects = namespace_of(created.name, created.database, scope)
    if (existing := objects.lock(scope.transaction, created.key)) is not None:
        message = f'{existing.noun} "{existing.name}" already exists'
        raise SqlError(2714, message, sqlstate="42P07")
    objects.put(scope.transaction, created.key, created)


def define_object(defined: SchemaObject, mode: str, scope: Scope) -> None:
    """CREATE, ALTER, or CREATE OR ALTER. An altered object keeps its id."""
    scope.session.engine.events.emit(Defined(defined))
    objects = namespace_of(defined.name, defined.database, scope)
    existing = objects.lock(scope.transaction, defined.key)
    if existing is None and mode == "ALTER":
        raise SqlError(208, f'{defined.noun} "{defined.name}" does not exist', sqlstate="42P01")
    if existing is None or mode == "CREATE":
        add_object(defined, scope)
        return
    if existing.type_code != defined.type_code:
        message = f'"{existing.name}" is a {existing.noun}, and cannot become a {defined.noun}'
        raise SqlError(2010, message, sqlstate="42809")
    defined.object_id = existing.object_id
    defined.created = existing.created
    objects.put(scope.transaction, defined.key, defined)


def object_to_drop(
    name: nodes.Name, scope: Scope, kind: type[Kind], *, if_exists: bool
) -> Kind | None:
    """Find and lock what DROP names. None means that IF EXISTS found nothing."""
    found = find_object(name, scope, follow_synonym=False)
    if found is not None:
        found = namespace_of(found.name, found.database, scope).lock(scope.transaction, found.key)
    if isinstance(found, kind) or (found is None and if_exists):
        return found
    if found is None:
        message = f'{kind.noun} "{name}" does not exist'
        error = SqlError(3701, message, sqlstate="42P01", severity=11, hint=hint_for(name, scope))
    else:
        message = f'"{name}" is a {found.noun}, not a {kind.noun}'
        error = SqlError(3705, message, sqlstate="42809", hint=f"Use DROP {found.noun.upper()}.")
    raise at(name.span, error)


def remove_object(dropped: SchemaObject, scope: Scope) -> None:
    namespace_of(dropped.name, dropped.database, scope).put(scope.transaction, dropped.key, None)
