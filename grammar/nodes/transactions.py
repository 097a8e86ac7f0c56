"""Both families of transaction statement: T-SQL's and PostgreSQL's."""

from dialogsql.grammar.nodes.base import Name, Statement
from dialogsql.grammar.nodes.expressions import Variable


class BeginTransaction(Statement):
    """T-SQL's BEGIN TRAN[SACTION] [name] [WITH MARK ['text']]"""

    name: Name | Variable | None


class StartTransaction(Statement):
    """PostgreSQL's `BEGIN;`, BEGIN WORK, BEGIN with modes, and START TRANSACTION."""

    tag: str  # BEGIN or START TRANSACTION
    read_only: bool | None = None
    isolation: str | None = None  # READ COMMITTED, SERIALIZABLE...


class Commit(Statement):
    """COMMIT [WORK | TRAN[SACTION] [name]] [AND [NO] CHAIN], or PostgreSQL's END."""

    bare: bool  # written without TRAN or TRANSACTION
    chain: bool = False


class Rollback(Statement):
    """ROLLBACK [WORK | TRAN[SACTION] [name]] [AND [NO] CHAIN], or PostgreSQL's ABORT."""

    bare: bool  # written without TRAN or TRANSACTION
    name: Name | Variable | None = None  # of the transaction, or of a savepoint
    chain: bool = False


class SaveTransaction(Statement):
    """T-SQL's SAVE TRAN[SACTION] name"""

    name: Name | Variable


class Savepoint(Statement):
    """SAVEPOINT name"""

    name: Name


class ReleaseSavepoint(Statement):
    """RELEASE [SAVEPOINT] name"""

    name: Name


class RollbackToSavepoint(Statement):
    """ROLLBACK TO [SAVEPOINT] name"""

    name: Name


class PrepareTransaction(Statement):
    """PREPARE TRANSACTION 'identifier'"""

    identifier: str


class LockTable(Statement):
    """LOCK TABLE names [IN mode MODE] [NOWAIT]"""

    names: tuple[Name, ...]
    mode: str = "ACCESS EXCLUSIVE"
    nowait: bool = False


class Kill(Statement):
    """KILL pid"""

    pid: int
