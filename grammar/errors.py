"""The one error that parsing raises. It is data: only the shell formats it."""

from dialogsql.grammar.source import Span


class ParseError(Exception):
    """Text that is not valid SQL, with SQL Server's number and PostgreSQL's SQLSTATE."""

    def __init__(
        self,
        message: str,
        span: Span,
        number: int = 102,
        sqlstate: str = "42601",
        hint: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.number = number
        self.sqlstate = sqlstate
        self.hint = hint
