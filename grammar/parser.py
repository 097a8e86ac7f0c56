"""Text to statements. The text is one batch: it has no GO lines and no backslash commands."""

import gc
from typing import Literal

from dialogsql.grammar import driver
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.lexer import Lexer
from dialogsql.grammar.nodes import Statement, Steps
from dialogsql.grammar.source import Source


def parse(
    source: Source,
    *,
    parameters: Literal["qmark", "dollar"] | None = None,
    dialect: str = "auto",
    quoted_identifier: bool = True,
    goes_on: bool = False,
) -> tuple[Statement, ...]:
    """The top-level statements of a batch. Raises ParseError for the first fault in it.

    `parameters` says whether `?` or `$1` stands for a value that is sent apart from the text.
    With `goes_on`, a fault in the `postgres` dialect spoils only its own statement, as in psql.
    """
    was_collecting = gc.isenabled()
    gc.disable()  # parsing makes many objects and no garbage, so collecting only costs time
    try:
        if dialect == "postgres":
            from dialogsql.grammar.postgres import parser  # which no other dialect pays for

            return tuple(parser.parse(source, parameters, goes_on=goes_on))
        if dialect == "tsql":
            from dialogsql.grammar.tsql_only import parsing  # which other dialects never load

            return parsing.parse(source, parameters, quoted_identifier)
        lexer = Lexer(source.text, parameters, dialect=dialect, quoted_identifier=quoted_identifier)
        return driver.run(source, lexer)
    except driver.StuckError as stuck:
        from dialogsql.grammar import diagnosis

        raise diagnosis.explain(source, stuck) from None
    finally:
        if was_collecting:
            gc.enable()


def sql_server_fault(source: Source) -> ParseError | None:
    """What SQL Server would say of a text that the `auto` dialect accepts."""
    from dialogsql.grammar.tsql_only import parsing

    return parsing.fault_in_mixed_text(source)


def parse_body(source: Source, dialect: str) -> Steps:
    """A body of PL/pgSQL. Raises ParseError also for the first thing that is not supported."""
    if dialect == "postgres":
        from dialogsql.grammar.postgres import bodies

        return bodies.parse_body(source)
    from dialogsql.grammar import plpgsql

    return plpgsql.parse_body(source)
