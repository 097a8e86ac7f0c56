"""The events that an event notification or a DDL trigger may name, and the groups of them."""

from collections.abc import Iterable, Sequence

from dialogsql.engine.broker.event_notifications import EVENTS as QUEUE_EVENTS
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.places import compile_error

_ALL_VERBS = ("CREATE", "ALTER", "DROP")


def _of(*nouns: str, verbs: Sequence[str] = _ALL_VERBS) -> list[str]:
    return [f"{verb}_{noun}" for noun in nouns for verb in verbs]


def _groups(*nouns: str) -> list[str]:
    return [f"DDL_{noun}_EVENTS" for noun in nouns]


def _words(text: str) -> list[str]:
    return text.split()


_OF_BROKER = _words("BROKER_PRIORITY MESSAGE_TYPE QUEUE REMOTE_SERVICE_BINDING ROUTE SERVICE")
_OF_SECURITY = _words("""
    APPLICATION_ROLE ASYMMETRIC_KEY CERTIFICATE DATABASE_AUDIT_SPECIFICATION
    DATABASE_ENCRYPTION_KEY MASTER_KEY SCHEMA SYMMETRIC_KEY USER
""")
_OF_DATABASE = _words("""
    ASSEMBLY EXTENDED_PROPERTY FULLTEXT_CATALOG FULLTEXT_STOPLIST FUNCTION PLAN_GUIDE PROCEDURE
    SEARCH_PROPERTY_LIST SEQUENCE TRIGGER XML_SCHEMA_COLLECTION
""")
_OF_SERVER = _words("""
    AVAILABILITY_GROUP DATABASE ENDPOINT EVENT_SESSION LINKED_SERVER MESSAGE REMOTE_SERVER
""")
_OF_SERVER_SECURITY = _words("""
    CREDENTIAL CRYPTOGRAPHIC_PROVIDER LOGIN SERVER_AUDIT SERVER_AUDIT_SPECIFICATION
""")
_UNALTERABLE = _words("DEFAULT EVENT_NOTIFICATION RULE SYNONYM TYPE")
_PLAIN = [*_OF_BROKER, *_OF_SECURITY, *_OF_DATABASE, *_OF_SERVER, *_OF_SERVER_SECURITY]
_PLAIN += ["TABLE", "VIEW", "PARTITION_FUNCTION", "PARTITION_SCHEME"]
_PERMITTING = ("GRANT", "DENY", "REVOKE")

# The members of each group DDL_<name>_EVENTS, some of which are groups too.
_MEMBERS = {
    **{noun: _of(noun) for noun in _PLAIN},
    **{noun: _of(noun, verbs=("CREATE", "DROP")) for noun in (*_UNALTERABLE, "CONTRACT")},
    "INDEX": [*_of("INDEX", "FULLTEXT_INDEX"), "CREATE_SPATIAL_INDEX", "CREATE_XML_INDEX"],
    "STATISTICS": _of("STATISTICS", verbs=("CREATE", "UPDATE", "DROP")),
    "TABLE_VIEW": _groups("TABLE", "VIEW", "INDEX", "STATISTICS"),
    "PARTITION": _groups("PARTITION_FUNCTION", "PARTITION_SCHEME"),
    "SSB": _groups(*_OF_BROKER, "CONTRACT"),
    "ROLE": [*_of("ROLE"), "ADD_ROLE_MEMBER", "DROP_ROLE_MEMBER"],
    "CRYPTO_SIGNATURE": _of("SIGNATURE", "SIGNATURE_SCHEMA_OBJECT", verbs=("ADD", "DROP")),
    "AUTHORIZATION_DATABASE": ["ALTER_AUTHORIZATION_DATABASE"],
    "GDR_DATABASE": _of("DATABASE", verbs=_PERMITTING),
    "DATABASE_SECURITY": _groups(
        *_OF_SECURITY, "ROLE", "CRYPTO_SIGNATURE", "AUTHORIZATION_DATABASE", "GDR_DATABASE"
    ),
    "DATABASE_LEVEL": [
        *_groups(*_OF_DATABASE, *_UNALTERABLE),
        *_groups("TABLE_VIEW", "PARTITION", "SSB", "DATABASE_SECURITY"),
        "RENAME",
    ],
    "AUTHORIZATION_SERVER": ["ALTER_AUTHORIZATION_SERVER"],
    "GDR_SERVER": _of("SERVER", verbs=_PERMITTING),
    "SERVICE_MASTER_KEY": ["ALTER_SERVICE_MASTER_KEY"],
    "SERVER_SECURITY": [
        *_groups(*_OF_SERVER_SECURITY, "AUTHORIZATION_SERVER", "GDR_SERVER", "SERVICE_MASTER_KEY"),
        *_of("SERVER_ROLE"),
        *_of("SERVER_ROLE_MEMBER", verbs=("ADD", "DROP")),
    ],
    "SERVER_LEVEL": [*_groups(*_OF_SERVER, "SERVER_SECURITY"), "ALTER_INSTANCE"],
}
_GROUPS = {f"DDL_{name}_EVENTS": members for name, members in _MEMBERS.items()}
_GROUPS["DDL_EVENTS"] = _groups("DATABASE_LEVEL", "SERVER_LEVEL")

_TRACE_PREFIXES = tuple(
    _words("""
        AUDIT_ TRC_ LOCK_ OBJECT_ DEADLOCK_ BLOCKED_PROCESS DATA_FILE_ LOG_FILE_ DEPRECATION_ SP_
        SQL_ ERRORLOG EVENTLOG EXCEPTION USER_ERROR USERCONFIGURABLE_ QN_ SHOWPLAN_ SORT_ HASH_
        MISSING_ EXECUTION_ EXCHANGE_ DATABASE_MIRRORING_ DATABASE_SUSPECT_ SERVER_MEMORY_ FT_
        OLEDB_ XQUERY_ ASSEMBLY_LOAD MOUNT_TAPE CPU_THRESHOLD BITMAP_ PROGRESS_REPORT
    """)
)


def _spelled_out(name: str) -> set[str]:
    return {e for each in _GROUPS[name] for e in _spelled_out(each)} if name in _GROUPS else {name}


DATABASE_EVENTS = _spelled_out("DDL_DATABASE_LEVEL_EVENTS")
DDL_EVENTS = _spelled_out("DDL_EVENTS")
_ALLOWED = {"QUEUE": set(QUEUE_EVENTS), "DATABASE": DATABASE_EVENTS, "SERVER": DDL_EVENTS}


def is_trace_event(name: str) -> bool:
    """One of SQL Trace's, which never happen here."""
    return name.startswith(_TRACE_PREFIXES)


def events_named(names: Iterable[str], scope: str, node: nodes.Node) -> frozenset[str]:
    """The events that these names stand for, ON a QUEUE, the DATABASE or the SERVER."""
    events: set[str] = set()
    takes_traces = scope == "SERVER" and isinstance(node, nodes.CreateEventNotification)
    for name in names:
        own = _spelled_out(name)
        if not own <= {*DDL_EVENTS, *QUEUE_EVENTS} and not is_trace_event(name):
            hint = did_you_mean(name, sorted([*_ALLOWED[scope], *_GROUPS]))
            raise compile_error(node, 1084, f"{name} is not an event", "42704", hint, severity=15)
        if not own <= _ALLOWED[scope] and not (takes_traces and is_trace_event(name)):
            message = f"{name} is not an event of a {scope.lower()}"
            raise compile_error(node, 1098, message, "42809", severity=15)
        events |= own
    return frozenset(events)
