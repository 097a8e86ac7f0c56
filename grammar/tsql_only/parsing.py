"""Parses a text as SQL Server would, and says why SQL Server would not."""

from dialogsql.grammar import driver
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Statement
from dialogsql.grammar.source import Source, Span
from dialogsql.grammar.tsql_only.faults import Faults
from dialogsql.grammar.tsql_only.words import TsqlLexer, WatchingLexer


def parse(source: Source, parameters: str | None, quoted_identifier: bool) -> tuple[Statement, ...]:
    lexer = TsqlLexer(source.text, parameters, dialect="tsql", quoted_identifier=quoted_identifier)
    faults = Faults()
    try:
        statements = driver.run(source, lexer, faults.observe)
    except (driver.StuckError, ParseError):
        # If the text makes sense with PostgreSQL's syntax, that is the better explanation.
        if fault := fault_in_mixed_text(source):
            raise fault from None
        raise
    if fault := faults.first(statements):
        raise fault
    return statements


def fault_in_mixed_text(source: Source) -> ParseError | None:
    lexer, faults = WatchingLexer(source.text, "qmark"), Faults()
    try:
        statements = driver.run(source, lexer, faults.observe)
    except (driver.StuckError, ParseError):
        return None
    if lexer.found is not None:
        token, advice = lexer.found
        message = f"{token.text.upper()}, as it is used here, is not T-SQL"
        faults.found.append(ParseError(message, Span(source, token.start, token.end), hint=advice))
    return faults.first(statements)
