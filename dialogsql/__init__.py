"""dialogsql: Service Broker and LISTEN/NOTIFY on an in-memory transactional engine.

The names in `__all__` are the Python API, and every submodule is internal. Each name is imported
when it is first used, because this file also runs before the command line and before pytest.
"""

import os

# In a checkout the layers sit beside this folder, not inside it.
_checkout = os.path.dirname(os.path.dirname(__file__))
if os.path.isfile(os.path.join(_checkout, "grammar", "sql.lark")):
    __path__.append(_checkout)

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Column",
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "Instance",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "Notification",
    "OperationalError",
    "Pending",
    "ProgrammingError",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "apilevel",
    "connect",
    "paramstyle",
    "threadsafety",
]

apilevel = "2.0"
paramstyle = "qmark"
threadsafety = 2  # threads may share connections, but not cursors

TYPE_CHECKING = False  # type checkers take it as true, and importing `typing` is slow
if TYPE_CHECKING:
    from dialogsql.api.connection import Connection, Notification, Pending
    from dialogsql.api.cursor import Cursor
    from dialogsql.api.errors import (
        DatabaseError,
        DataError,
        Error,
        IntegrityError,
        InterfaceError,
        InternalError,
        NotSupportedError,
        OperationalError,
        ProgrammingError,
        Warning,
    )
    from dialogsql.api.instance import Instance, connect
    from dialogsql.api.type_objects import (
        BINARY,
        DATETIME,
        NUMBER,
        ROWID,
        STRING,
        Binary,
        Column,
        Date,
        DateFromTicks,
        Time,
        TimeFromTicks,
        Timestamp,
        TimestampFromTicks,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'dialogsql' has no attribute {name!r}")
        from dialogsql.api import connection, cursor, errors, instance, type_objects

        homes = (errors, type_objects, cursor, connection, instance)
        globals()[name] = next(vars(home)[name] for home in homes if name in vars(home))
        return globals()[name]

    def __dir__():
        return __all__
