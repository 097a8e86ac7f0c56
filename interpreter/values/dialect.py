"""What a text means where T-SQL and PostgreSQL differ.

A session or a stored routine has one dialect, and hands it to the lexer and the compiler. `TSQL`
and `POSTGRES` never guess. `AUTO` means T-SQL, except where a text could only have been written for
PostgreSQL, and the methods below are the only places where that is decided.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple

_ONLY_POSTGRES = frozenset(
    {"boolean", "uuid", "jsonb", "timestamptz", "bytea", "interval"}
    | {"serial", "serial4", "serial8", "bigserial", "smallserial", "generated"}
)
_ONLY_SQL_SERVER = frozenset(
    {"nvarchar", "nchar", "ntext", "uniqueidentifier", "bit", "tinyint", "varbinary", "image"}
    | {"datetime", "datetime2", "smalldatetime", "datetimeoffset", "rowversion", "identity"}
)


class Dialect(NamedTuple):
    """Each default is T-SQL's answer."""

    name: Literal["auto", "tsql", "postgres", "postgres in auto"]

    # Expressions.
    compares_text_exactly: bool = False  # case and trailing spaces count
    has_unbounded_numeric: bool = False  # a decimal result keeps all its digits
    caret_is_power: bool = False  # and not exclusive or
    dates_count_days: bool = False  # date + 1, and date - date
    casts_round: bool = False  # 1.5 as an integer is 2, and a number as text has all its digits
    cast_length: int | None = 30  # of a varchar that CAST names with no length; None is no limit
    max_recursion: int = 100  # rounds of a recursive common table; 0 is no limit

    # Tables.
    nulls_are_distinct: bool = False  # so a unique key allows many
    writes_move_rows: bool = False  # an updated row comes last in a scan
    pads_values_with_defaults: bool = False  # INSERT may give fewer values than there are columns
    truncate_restarts_identity: bool = True
    select_into_copies_rules: bool = True  # NOT NULL and IDENTITY
    timestamp_fills_itself: bool = True  # to T-SQL it is a row version

    # Transactions.
    error_fails_transaction: bool = False  # after an error, only a rollback may run
    ddl_excludes_readers: bool = True  # or else they read the table as it was until the commit

    def for_syntax(self, *, is_postgres: bool) -> "Dialect":
        """The dialect of a cast, a BEGIN or a WITH, which may be spelled as only PostgreSQL can."""
        return POSTGRES_IN_AUTO if is_postgres and self is AUTO else self

    @property
    def for_tsql(self) -> "Dialect":
        """The dialect of a statement that can only be T-SQL, such as SEND."""
        return AUTO if self is POSTGRES else self

    def for_table(self, words: Collection[str]) -> "Dialect":
        """`words` name the columns' types, with `identity` or `generated` for such a column."""
        # Both servers have text and json, so those count only if nothing speaks for SQL Server.
        is_likely = ("text" in words or "json" in words) and _ONLY_SQL_SERVER.isdisjoint(words)
        return self.for_syntax(is_postgres=is_likely or not _ONLY_POSTGRES.isdisjoint(words))


AUTO = Dialect("auto", ddl_excludes_readers=False)
TSQL = Dialect("tsql")
POSTGRES = Dialect(
    "postgres",
    compares_text_exactly=True,
    has_unbounded_numeric=True,
    caret_is_power=True,
    dates_count_days=True,
    casts_round=True,
    cast_length=None,
    max_recursion=0,
    nulls_are_distinct=True,
    writes_move_rows=True,
    pads_values_with_defaults=True,
    truncate_restarts_identity=False,
    select_into_copies_rules=False,
    timestamp_fills_itself=False,
    error_fails_transaction=True,
)
# What `auto` makes of PL/pgSQL and of PostgreSQL's tables: these answers, with T-SQL's grammar,
# operators and functions.
POSTGRES_IN_AUTO = POSTGRES._replace(name="postgres in auto", ddl_excludes_readers=False)
DIALECTS: dict[str, Dialect] = {each.name: each for each in (AUTO, TSQL, POSTGRES)}
