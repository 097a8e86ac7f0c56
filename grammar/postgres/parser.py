"""Text to statements. As psql does, it cuts the text at semicolons and reads each piece alone.

Service Broker's statements are T-SQL, and so are the variables and blocks that go with them. A
piece that could only be T-SQL is given to the main grammar, and later runs by its rules.
"""

from collections.abc import Iterator, Sequence

from dialogsql.grammar import diagnosis, driver, nodes, scanner
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.keywords import BODY
from dialogsql.grammar.lexer import Lexer
from dialogsql.grammar.parse_tables import END
from dialogsql.grammar.postgres.lexer import PostgresLexer
from dialogsql.grammar.postgres.rare_forms import refused_form
from dialogsql.grammar.postgres.scanner import COPY_DATA, scan
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Source, Span, TsqlSource

_TSQL_OPENINGS = frozenset(
    {"SEND", "RECEIVE", "WAITFOR", "PRINT", "EXEC", "IF", "WHILE", "THROW", "RAISERROR", "USE"}
)
_TSQL_SECOND_WORDS = {
    **dict.fromkeys(
        ("CREATE", "ALTER", "DROP"),
        ("MESSAGE", "CONTRACT", "QUEUE", "SERVICE", "ROUTE", "BROKER", "MASTER", "XML", "PROC"),
    ),
    **dict.fromkeys(("END", "GET", "MOVE"), ("CONVERSATION",)),
    "BEGIN": ("DIALOG", "CONVERSATION", "TRY"),
}
_BROKER_OPTIONS = frozenset(
    {"ENABLE_BROKER", "DISABLE_BROKER", "NEW_BROKER", "ERROR_BROKER_CONVERSATIONS"}
    | {"TRUSTWORTHY", "HONOR_BROKER_PRIORITY"}
)
_NO_BLOCK = ("DIALOG", "CONVERSATION", "TRAN", "TRANSACTION")


def parse(source: Source, parameters: str | None, *, goes_on: bool) -> Iterator[nodes.Statement]:
    """If it `goes_on`, a piece with a mistake becomes `Malformed`. Otherwise that is raised."""
    tokens = list(scan(source.text))
    if parameters == "qmark":
        tokens = list(_with_numbered_marks(tokens))
    marks = 0
    for piece, is_tsql in _pieces(tokens):
        try:
            if is_tsql:
                yield from _as_tsql(source, piece, parameters, marks)
            else:
                yield from _as_postgres(source, piece, parameters, marks)
        except ParseError as mistake:
            if not goes_on:
                raise
            yield nodes.Malformed(Span(source, piece[0].start, piece[-1].end), mistake)
        marks += sum(token.kind == scanner.PARAMETER for token in piece)


def finished_length(text: str) -> int:
    """How much of the text is whole statements, each with its semicolon."""
    tokens = list(scan(text))
    *_, last = [[], *(piece for piece, _ in _pieces(tokens))]
    return last[0].start if last and last[-1] is tokens[-1] else len(text)


def run_driver(source: Source, lexer: PostgresLexer) -> tuple[nodes.Statement, ...]:
    try:
        return driver.run(source, lexer)
    except driver.StuckError as stuck:
        first, last = lexer.tokens[0], lexer.tokens[-1]
        feature = stuck.refusal.feature if stuck.refusal else refused_form(lexer.tokens)
        if feature is not None and first.key != BODY:
            return (nodes.Unsupported(Span(source, first.start, last.end), feature),)
        if stuck.refusal:  # such as a cursor's declaration, before a loop over it
            span = Span(source, stuck.token.start, stuck.token.end)
            raise ParseError(f"{feature} is not supported", span, 40517, "0A000") from None
        raise diagnosis.explain_for_postgres(source, stuck) from None


def end_after(tokens: Sequence[Token]) -> Token:
    return Token(END, END, "", tokens[-1].end, tokens[-1].end)


def _with_numbered_marks(tokens: list[Token]) -> Iterator[Token]:
    number = 0
    for token in tokens:
        before, mark, after = token.text.partition("?")
        if not mark or token.kind != "<other_symbol>" or after in ("|", "&"):
            yield token
            continue
        number += 1
        at = token.start + len(before)
        yield from _shifted(scan(before), token.start)
        yield Token(scanner.PARAMETER, scanner.PARAMETER, f"${number}", at, at + 1)
        yield from _shifted(scan(after), at + 1)


def _shifted(tokens: Iterator[Token], offset: int) -> Iterator[Token]:
    return (Token(t.kind, t.key, t.text, t.start + offset, t.end + offset) for t in tokens)


def _pieces(tokens: list[Token]) -> Iterator[tuple[list[Token], bool]]:
    """Each statement's tokens without its semicolon, and whether it is T-SQL."""
    keys = [token.key for token in tokens] + [END] * 6
    start = 0
    while start < len(tokens):
        end = _end_of_statement(keys, start, in_tsql=False)
        is_tsql = _is_tsql(keys[start:end])
        if _opens_tsql_routine(tokens[start:end]):
            end, is_tsql = len(tokens), True
        elif is_tsql:
            end = _end_of_statement(keys, start, in_tsql=True)
        if end > start:
            yield tokens[start:end], is_tsql
        start = end + 1


def _end_of_statement(keys: list[str], start: int, *, in_tsql: bool) -> int:
    parentheses = blocks = 0
    index = start
    while (key := keys[index]) != END:
        following = keys[index + 1]
        if key == ";" and parentheses <= 0 and blocks <= 0:
            continues = following == "ELSE" or keys[index + 1 : index + 3] == ["BEGIN", "CATCH"]
            if not (in_tsql and continues):
                break
        elif key in ("(", ")"):
            parentheses += 1 if key == "(" else -1
        elif key == "BEGIN":
            blocks += following == "ATOMIC" or (in_tsql and following not in _NO_BLOCK)
        elif blocks and key in ("CASE", "END") and following != "CONVERSATION":
            blocks += 1 if key == "CASE" else -1
        index += 1
    return index


def _is_tsql(keys: list[str]) -> bool:
    first, second, third = [*keys, "", "", ""][:3]
    return (
        first in _TSQL_OPENINGS
        or second in _TSQL_SECOND_WORDS.get(first, ())
        or (second, third) == ("EVENT", "NOTIFICATION")
        or (second == "DATABASE" and not _BROKER_OPTIONS.isdisjoint(keys))
        or scanner.VARIABLE in keys
    )


def _opens_tsql_routine(tokens: list[Token]) -> bool:
    """An activation procedure, whose body runs to the end of the batch."""
    keys = [token.key for token in tokens]
    if keys[:3] == ["CREATE", "OR", "ALTER"]:
        return True
    if keys[:1] not in (["CREATE"], ["ALTER"]) or keys[1:2] not in (["PROC"], ["PROCEDURE"]):
        return False
    heading = keys[: keys.index("AS")] if "AS" in keys else ["("]
    return scanner.VARIABLE in heading or "(" not in heading


def _as_postgres(
    source: Source, tokens: list[Token], parameters: str | None, marks: int
) -> Sequence[nodes.Statement]:
    try:
        return run_driver(source, PostgresLexer([*tokens, end_after(tokens)]))
    except ParseError:
        # A message's body is read with T-SQL's types, such as nvarchar(max).
        if not any(token.text.lower() in ("message_body", "sys") for token in tokens):
            raise
    return _as_tsql(source, tokens, parameters, marks)


def _as_tsql(
    source: Source, tokens: list[Token], parameters: str | None, marks: int
) -> Sequence[nodes.Statement]:
    """`marks` is how many parameters the text has before these tokens."""
    start, end = tokens[0].start, tokens[-1].end
    end += source.text.startswith(";", end) and tokens[-1].kind != COPY_DATA
    indent = " " * (start - source.line_start(start))
    piece = TsqlSource(indent + source.text[start:end], source.file, source.line_at(start))
    lexer = Lexer(piece.text, parameters)
    for token in lexer.tokens if parameters == "qmark" else ():
        if token.kind == scanner.PARAMETER:
            token.text = f"${int(token.text[1:]) + marks}"
    try:
        return driver.run(piece, lexer)
    except driver.StuckError as stuck:
        raise diagnosis.explain(piece, stuck) from None
