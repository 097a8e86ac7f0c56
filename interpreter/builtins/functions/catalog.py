"""Functions that look things up in the catalog."""

from dialogsql.engine.databases import Database, Label
from dialogsql.engine.guids import Guid
from dialogsql.engine.schema_objects import DEFAULT_SCHEMA, SchemaObject, qualified
from dialogsql.interpreter.catalog.names import find_object_by_text, name_from_text, object_by_id
from dialogsql.interpreter.catalog.routines import definition_of
from dialogsql.interpreter.catalog.triggers import Trigger
from dialogsql.interpreter.compiler.functions import scalar
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.sizes import SYSTEM_TYPES
from dialogsql.interpreter.values.types import (
    GUID,
    INT,
    NVARCHAR_MAX,
    SERVER_COLLATION,
    SQL_VARIANT,
    SYSNAME,
    TEXT,
    Value,
    nvarchar,
)

_TYPE_TESTS = {
    "ischeckcnst": ("C",),
    "isconstraint": ("C", "D", "F", "PK", "UQ"),
    "isdefaultcnst": ("D",),
    "isforeignkey": ("F",),
    "isprimarykey": ("PK",),
    "isuniquecnst": ("UQ",),
    "isinlinefunction": ("IF",),
    "isprocedure": ("P",),
    "isqueue": ("SQ",),
    "isscalarfunction": ("FN",),
    "istable": ("U",),
    "istablefunction": ("IF", "TF"),
    "istrigger": ("TR",),
    "isusertable": ("U",),
    "isview": ("V",),
}


def _database_by_id(frame: Frame, database_id: int | None) -> Database | None:
    session = frame.session
    if database_id is None:
        return session.database
    databases = session.engine.databases.all(session.transaction)
    return next((each for each in databases if each.database_id == database_id), None)


def _object_by_id(frame: Frame, wanted: int, database_id: int | None = None) -> SchemaObject | None:
    database = _database_by_id(frame, database_id)
    if database is None:
        return None
    return object_by_id(database.objects, wanted, frame.session.transaction)


@scalar("DB_ID", SYSNAME, returns=INT, help="A database's id, or this one's.")
def db_id(frame: Frame, name: str | None = None) -> int | None:
    session = frame.session
    database = session.engine.databases.get(session.transaction, name or session.database.name)
    return None if database is None else database.database_id


@scalar("DB_NAME", INT, returns=SYSNAME, help="A database's name, or this one's.")
def db_name(frame: Frame, database_id: int | None = None) -> str | None:
    database = _database_by_id(frame, database_id)
    return None if database is None else database.name


@scalar("current_database", returns=TEXT, help="This database's name.")
def current_database(frame: Frame) -> str:
    return frame.session.database.name


@scalar(
    "DATABASEPROPERTYEX",
    SYSNAME,
    returns=SQL_VARIANT,
    help="A fact about a database, such as its Status.",
)
def database_property(frame: Frame, database: str, name: str) -> Value:

    facts = {
        "collation": SERVER_COLLATION,
        "recovery": "SIMPLE",
        "status": "ONLINE",
        "updateability": "READ_WRITE",
        "useraccess": "MULTI_USER",
        "version": 957,
    }
    return None if db_id(frame, database) is None else facts.get(name.lower())


@scalar(
    "OBJECT_ID",
    NVARCHAR_MAX,
    returns=INT,
    help="The id of a table, queue or routine, if it exists and has that type.",
)
def object_id(frame: Frame, name: str, type_code: str = "") -> int | None:
    found = find_object_by_text(name, frame)
    if found is None or type_code.strip().upper() not in ("", found.type_code):
        return None
    return found.object_id


@scalar("OBJECT_NAME", INT, returns=SYSNAME, help="An object's name.")
def object_name(frame: Frame, object_id: int, database_id: int | None = None) -> str | None:
    found = _object_by_id(frame, object_id, database_id)
    return None if found is None else found.name


@scalar("OBJECT_SCHEMA_NAME", INT, returns=SYSNAME, help="An object's schema.")
def object_schema_name(frame: Frame, object_id: int, database_id: int | None = None) -> str | None:
    found = _object_by_id(frame, object_id, database_id)
    return None if found is None else found.schema


@scalar("OBJECT_DEFINITION", INT, returns=NVARCHAR_MAX, help="A routine's text.")
def object_definition(frame: Frame, object_id: int) -> str | None:

    found = _object_by_id(frame, object_id)
    return None if found is None else definition_of(found)


@scalar(
    "OBJECTPROPERTY",
    INT,
    SYSNAME,
    returns=INT,
    help="Whether an object is of a kind, such as IsProcedure.",
)
def object_property(frame: Frame, object_id: int, name: str) -> int | None:
    found = _object_by_id(frame, object_id)
    if found is None:
        return None
    if name.lower() == "ismsshipped":
        return int(found.is_built_in)
    if name.lower() == "execistriggerdisabled":
        return int(not found.is_enabled) if isinstance(found, Trigger) else None
    type_codes = _TYPE_TESTS.get(name.lower())
    return None if type_codes is None else int(found.type_code in type_codes)


@scalar(
    "OBJECTPROPERTYEX",
    INT,
    SYSNAME,
    returns=SQL_VARIANT,
    help="As OBJECTPROPERTY, and also an object's BaseType.",
)
def object_property_ex(frame: Frame, object_id: int, name: str) -> Value:
    if name.lower() == "basetype" and (found := _object_by_id(frame, object_id)):
        return found.type_code.ljust(2)
    return object_property(frame, object_id, name)


@scalar("HAS_DBACCESS", SYSNAME, returns=INT, help="1 if the database exists.")
def has_database_access(frame: Frame, name: str) -> int | None:
    return None if db_id(frame, name) is None else 1


@scalar("SCHEMA_ID", SYSNAME, returns=INT, help="A schema's id, or dbo's.")
def schema_id(frame: Frame, name: str = DEFAULT_SCHEMA) -> int | None:
    schema = frame.session.database.schemas.get(frame.session.transaction, name)
    return None if schema is None else schema.schema_id


@scalar("SCHEMA_NAME", INT, returns=SYSNAME, help="A schema's name, or dbo.")
def schema_name(frame: Frame, schema_id: int = 1) -> str | None:
    schemas = frame.session.database.schemas.all(frame.session.transaction)
    return next((each.name for each in schemas if each.schema_id == schema_id), None)


@scalar("TYPE_ID", SYSNAME, returns=INT, help="A type's id.")
def type_id(frame: Frame, name: str) -> int | None:
    parsed = name_from_text(name)
    if parsed is None:
        return None
    key = qualified(parsed.schema or DEFAULT_SCHEMA, parsed.name)
    found = frame.session.database.types.get(frame.session.transaction, key)
    if found is None:
        return SYSTEM_TYPES[key].type_id if (key := parsed.name.lower()) in SYSTEM_TYPES else None
    return found.object_id


@scalar("TYPE_NAME", INT, returns=SYSNAME, help="A type's name.")
def type_name(frame: Frame, type_id: int) -> str | None:
    defined = frame.session.database.types.all(frame.session.transaction)
    names = {each.type_id: name for name, each in SYSTEM_TYPES.items()}
    return (names | {each.object_id: each.name for each in defined}).get(type_id)


def _label_id(function: str, built_in: str | None, *kinds: str) -> None:
    @scalar(function, SYSNAME, returns=INT, help=f"A {kinds[0].lower()}'s id.")
    def label_id(frame: Frame, name: str | None = built_in) -> int | None:
        session = frame.session
        found: Label | None = None
        for kind in kinds:
            for labels in (session.database.labels, session.engine.labels):
                found = found or labels.get(session.transaction, f"{kind} {name}")
        if found is None:
            return 1 if built_in is not None and name == built_in else None
        return found.label_id


_label_id("USER_ID", "dbo", "USER", "ROLE")
_label_id("DATABASE_PRINCIPAL_ID", "dbo", "USER", "ROLE")
_label_id("SUSER_ID", "sa", "LOGIN")
_label_id("CERT_ID", None, "CERTIFICATE")


@scalar(
    "GET_TRANSMISSION_STATUS",
    GUID,
    returns=nvarchar(4000),
    help="Why a dialog's messages are held, or '' if they are not.",
)
def get_transmission_status(frame: Frame, handle: Guid) -> str | None:
    session = frame.session
    endpoint = session.database.broker.endpoints.get(handle)
    if endpoint is None:
        return None
    outbox = session.engine.broker.transmission.outboxes.get(endpoint)
    return "" if outbox is None else outbox.obstacle.reason
