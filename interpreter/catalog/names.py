"""From names as written to objects. Names resolve late: when a statement first runs."""

from typing import NamedTuple, TypeVar

from dialogsql.engine.catalog import Namespace
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject, qualified
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.grammar.builders.common import MAX_NAME_LENGTH
from dialogsql.grammar.quoting import Exact, Quoted, as_postgres_has_it, name_parts
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.catalog.access import check_access
from dialogsql.interpreter.catalog.gaps import as_gap, is_system_name
from dialogsql.interpreter.runtime.events import Defined
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session

Kind = TypeVar("Kind", bound=SchemaObject)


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
    return name.name if name.quoted else as_postgres_has_it(name.name)


def is_temporary(name: nodes.Name) -> bool:
    return name.name.startswith("#")


def database_of(name: nodes.Name, scope: Scope) -> Database | None:
    if len(name.parts) > 3 and name.parts[0]:
        raise at(name.span, unsupported(f'a linked server ("{name.parts[0]}")'))
    if is_temporary(name):
        return scope.session.engine.databases.get(None, "tempdb")
    if name.database is None:
        return scope.database
    database = scope.session.engine.databases.get(scope.transaction, name.database)
    if database is not None:
        check_access(database, name, scope)
    return database


def namespace_of(name: str, database: Database, scope: Scope) -> Namespace[SchemaObject]:
    """A #name belongs to the session; a ##name is in tempdb like any other."""
    is_private = name.startswith("#") and not name.startswith("##")
    return scope.session.owned.temporary_objects if is_private else database.objects


def temporary_schema(session: Session) -> str:
    """Holds the session's temporary tables, in the `postgres` dialect."""
    return f"pg_temp_{session.client.pid}"


def schemas_to_search(name: nodes.Name, database: Database, scope: Scope) -> list[str]:
    if scope.is_postgres and name.schema is None and not is_temporary(name):
        return [temporary_schema(scope.session), *scope.schemas_in_path()]
    if name.schema == "pg_temp":
        return [temporary_schema(scope.session)]
    if name.schema is None or is_temporary(name):
        return [scope.schema, DEFAULT_SCHEMA]
    # PostgreSQL's default schema is another name for ours.
    if name.schema.lower() == "public" and not database.schemas.get(scope.transaction, "public"):
        return [name.schema if scope.dialect.name == "tsql" else DEFAULT_SCHEMA]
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
        if found is None and isinstance(name.name, Quoted):
            found = _spelled_alike(objects, schema, name.name, scope)
        if isinstance(found, Synonym) and follow_synonym:
            return find_object(found.target, Scope(scope.session, found), follow_synonym=False)
        if found is not None:
            return found
    return None


def _spelled_alike(
    objects: Namespace[SchemaObject], schema: str, name: str, scope: Scope
) -> SchemaObject | None:
    """A quoted name reaches an object of another dialect, if it has the very same letters."""
    other = Quoted(name) if isinstance(name, Exact) else Exact(name)
    found = objects.get(scope.transaction, qualified(schema, other))
    return found if found is not None and found.name == name else None


def name_from_text(text: str) -> nodes.Name | None:
    """Read a name that arrives as a string, as OBJECT_ID's does. None if it is not a name."""
    parts = name_parts(text)
    if not parts or not parts[-1] or len(parts) > 3:
        return None
    return nodes.Name(Span(Source(text), 0, len(text)), tuple(parts))


def find_object_by_text(text: str, frame: Frame) -> SchemaObject | None:
    name = name_from_text(text)
    if name is None:
        return None
    return find_object(name, Scope(frame.session, frame.routine), follow_synonym=False)


def not_found(name: nodes.Name, scope: Scope, noun: str) -> SqlError:
    """Error 208, with the likeliest explanation."""
    noun = "relation" if scope.is_postgres else noun
    message = f'{noun} "{name}" does not exist'
    error = compile_error(name, 208, message, "42P01", hint_for(name, scope))
    if is_system_name(name):
        return as_gap(error, "Only some of SQL Server's system views are here.")
    return error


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
    if scope.is_postgres and name.schema is None:
        path = scope.schemas_in_path()
        written = next((each for each in path if database.schemas.get(scope.transaction, each)), "")
        if not written:
            message = "no schema has been selected to create in"
            raise at(name.span, SqlError(2760, message, sqlstate="3F000"))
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


def object_by_id(
    objects: Namespace[SchemaObject], object_id: int, transaction: Transaction
) -> SchemaObject | None:
    return next(iter(objects.having(transaction, _object_ids, object_id)), None)


def _object_ids(found: SchemaObject) -> list[int]:
    return [found.object_id]
