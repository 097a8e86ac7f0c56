"""The three ways in which a run may depart from SQL Server, none of them in silence.

An option that is not honoured draws a warning. A kindness lets a script go on where SQL Server
would stop it, unless the run is strict. And only the `tsql` dialect rejects all that is not T-SQL.
"""

from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.dialect import Dialect


def ignore(option: str, instead: str, session: Session) -> None:
    session.warn(SqlWarning(f"{option} has no effect here", detail=instead, once=True))


def be_kind(summary: str, remedy: str, session: Session) -> bool:
    """Whether to be kind. `summary` follows "SQL Server would", and `remedy` "on both,"."""
    if session.engine.config.strict:
        return False
    warning = SqlWarning(
        f"SQL Server would {summary}",
        detail="It goes ahead here. With --strict it does as SQL Server does.",
        hint=f"To have it work on both, {remedy}.",
        once=True,
        is_hint=True,
    )
    session.warn(warning)
    return True


def wants_tsql(dialect: Dialect, session: Session) -> bool:
    """Whether it is worth looking for what SQL Server would reject."""
    return dialect.name == "tsql" or (dialect.name == "auto" and session.engine.config.strict)


def reject_as_tsql(error: SqlError, dialect: Dialect, session: Session) -> None:
    """`error` is SQL Server's, for something that the `auto` dialect accepts."""
    if dialect.name == "tsql":
        raise error
    if wants_tsql(dialect, session):
        warning = SqlWarning(
            f"SQL Server would reject this with error {error.number}: {error.message}",
            hint="To have it rejected here too, add --dialect tsql.",
            once=True,
        )
        session.warn(warning, error.place)


def allow_manuals_slip(error: SqlError, remedy: str, session: Session) -> None:
    """For what an example in Microsoft's manual does, though the manual's syntax forbids it."""
    if session.dialect.name == "tsql" or not be_kind(
        f"reject this: {error.message}", remedy, session
    ):
        raise error
