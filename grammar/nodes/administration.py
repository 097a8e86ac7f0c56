"""Databases, settings, DROP, and what is accepted with no effect or refused."""

from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes.base import Expression, Name, Node, Statement


class CreateDatabase(Statement):
    """CREATE DATABASE name [file clauses] [WITH options]"""

    name: Name
    options: tuple["DatabaseOption", ...] = ()


class DatabaseOption(Node):
    """ENABLE_BROKER, TRUSTWORTHY ON, RECOVERY SIMPLE, COLLATE name..."""

    name: str
    value: str | None  # upper case


class AlterDatabase(Statement):
    """ALTER DATABASE name | CURRENT SET options [WITH ROLLBACK ... | NO_WAIT]"""

    name: Name | None  # None means CURRENT
    options: tuple[DatabaseOption, ...]  # empty for a change of files
    rollback_after: int | None = None  # seconds; IMMEDIATE is 0
    no_wait: bool = False


class Use(Statement):
    """USE database"""

    database: Name


class Drop(Statement):
    """DROP kind [IF EXISTS] names [ON owner]

    The kinds: TABLE, VIEW, PROCEDURE, FUNCTION, TRIGGER, INDEX, TYPE, SEQUENCE, SYNONYM, SCHEMA,
    DATABASE, XML SCHEMA COLLECTION, MESSAGE TYPE, CONTRACT, QUEUE, SERVICE, ROUTE,
    BROKER PRIORITY and EVENT NOTIFICATION. Security objects are dropped by `NoEffect`.
    """

    kind: str
    names: tuple[Name, ...]
    if_exists: bool = False
    on: Name | None = None  # the table of an index or trigger; the queue of an event notification
    cascades: bool = False
    scope: str | None = None  # DATABASE or SERVER, of a trigger or an event notification


class SetOption(Statement):
    """SET names value, for T-SQL's options and PostgreSQL's `SET name = | TO value`.

    ON and OFF are booleans. Other words are upper-case text: the value of
    `TRANSACTION ISOLATION LEVEL` may be `READ COMMITTED`. SET TRANSACTION READ ONLY | WRITE
    is the boolean `TRANSACTION READ ONLY`. A number, string or variable is an expression.
    """

    names: tuple[str, ...]  # upper case: NOCOUNT, LOCK_TIMEOUT, STATISTICS IO...
    value: bool | str | Expression
    table: Name | None = None  # of IDENTITY_INSERT
    postgres: bool = False  # written with = or TO, or as SET TIME ZONE (the name TIMEZONE)
    is_local: bool = False  # SET LOCAL, which lasts until the transaction ends


class Show(Statement):
    """SHOW name | ALL"""

    name: str  # lower case


class ResetSession(Statement):
    """DISCARD | DEALLOCATE | CLOSE | RESET ALL, DISCARD what, or RESET name."""

    verb: str
    name: str | None = None  # upper case; None means ALL


class NoEffect(Statement):
    """A security, file or tuning statement, of which only the name is kept, for guards and DROP.

    Verbs: CREATE, ALTER, DROP, GRANT, DENY, REVOKE, BACKUP, RESTORE, OPEN, CLOSE, ADD, UPDATE,
    EXECUTE AS, REVERT, CHECKPOINT, RECONFIGURE. Kinds: USER, LOGIN, ROLE, MASTER KEY,
    CERTIFICATE, ENDPOINT, REMOTE SERVICE BINDING, SYMMETRIC KEY, SIGNATURE, STATISTICS, INDEX...
    """

    verb: str
    kind: str  # empty for GRANT and the like
    name: Name | None = None
    if_exists: bool = False
    words: tuple[str, ...] = ()  # the rest of the statement's tokens, as written


class Unsupported(Statement):
    """A statement of SQL Server or PostgreSQL that is refused by name when it is run.

    A statement with an unsupported clause or expression, such as OPENROWSET, arrives as this too,
    so no other node has to say so. The span is then that of the whole statement.
    """

    feature: str  # DBCC, BACKUP DATABASE, CLR (EXTERNAL NAME)...


class SetParameter(Statement):
    """SET [LOCAL] name TO value, or RESET name | ALL"""

    name: str
    value: str | None  # None means DEFAULT
    is_local: bool = False
    verb: str = "SET"


class SetConstraints(Statement):
    """SET CONSTRAINTS names | ALL DEFERRED | IMMEDIATE"""

    names: tuple[Name, ...]
    is_deferred: bool


class Malformed(Statement):
    """A statement of a script that does not parse. It fails alone, when its turn comes."""

    mistake: ParseError
