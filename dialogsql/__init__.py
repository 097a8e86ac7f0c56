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
    "Exploration",
    "Hint",
    "Instance",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "Notification",
    "OperationalError",
    "Outcome",
    "Pending",
    "ProgrammingError",
    "Servers",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "apilevel",
    "connect",
    "explore",
    "paramstyle",
    "threadsafety",
]

apilevel = "2.0"
paramstyle = "qmark"
threadsafety = 2  # threads may share connections, but not cursors


def load_ipython_extension(ipython: "InteractiveShell") -> None:
    """IPython calls this for `%load_ext dialogsql`."""
    from dialogsql.api.notebook import Notebook

    ipython.register_magic_function(Notebook().run, "line_cell", "dialogsql")


TYPE_CHECKING = False  # type checkers take it as true, and importing `typing` is slow
if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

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
    from dialogsql.api.hints import Hint
    from dialogsql.api.instance import Instance, connect
    from dialogsql.api.servers import Servers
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
    from dialogsql.explorer.api import Exploration, Outcome, explore
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'dialogsql' has no attribute {name!r}")
        if name in ("Exploration", "Outcome", "explore"):
            from dialogsql.explorer import api

            return getattr(api, name)
        from dialogsql.api import connection, cursor, errors, hints, instance, servers, type_objects

        homes = (errors, type_objects, cursor, connection, instance, servers, hints)
        globals()[name] = next(vars(home)[name] for home in homes if name in vars(home))
        return globals()[name]

    def __dir__():
        return __all__
