"""PostgreSQL's functions and triggers, and PL/pgSQL's statements."""

from typing import Any, NoReturn

from dialogsql.grammar import nodes, scanner
from dialogsql.grammar.builders import common
from dialogsql.grammar.builders.registry import Options, RefusalError, builds, refuses, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import CopiedType, Expression, Local, Name, Statement, Steps, TypeName
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import PostgresSource, Source, Span

_CASE_OPERAND = "case operand"  # a name that nobody can write without quotes
_RAISE_OPTIONS = ("MESSAGE", "DETAIL", "HINT", "ERRCODE")
_UNUSED_RAISE_OPTIONS = ("COLUMN", "CONSTRAINT", "DATATYPE", "TABLE", "SCHEMA")

refuses("refuse_postgres_procedure", "a PostgreSQL procedure")
refuses("refuse_function_change", "ALTER FUNCTION, other than OWNER TO,")
refuses("refuse_constraint_trigger", "CREATE CONSTRAINT TRIGGER")
refuses("refuse_view_trigger", "an INSTEAD OF trigger on a view")
refuses("refuse_parameter_mode", "an OUT, INOUT or VARIADIC parameter")
refuses("refuse_returned_rows", "a PostgreSQL function that returns a set of rows")
variant("trigger_type", TypeName, name="trigger")
variant("type_of_column", CopiedType, is_row=False)
variant("type_of_row", CopiedType, is_row=True)


@builds
def code_option(span: Span, code: nodes.Literal) -> tuple[Span, str, object]:
    return span, "AS", code


@builds
def function_setting(span: Span, _: Token, name: Name, *rest: object) -> tuple[Span, str, object]:
    return span, f"SET {name}", True


def body_source(span: Span, options: Options, default_language: str | None = None) -> Source:
    language = options.get("LANGUAGE", default_language)
    if language is None or "AS" not in options:
        missing = "language" if language is None else "function body"
        raise ParseError(f"no {missing} specified", span, sqlstate="42P13")
    if language.lower() != "plpgsql":
        raise RefusalError(span, f"LANGUAGE {language}")
    code: nodes.Literal = options["AS"]
    body = PostgresSource(str(code.value), span.source.file, code.span.line)
    opening, is_verbatim, _ = code.span.text.partition(body.text or "\0")
    if is_verbatim:
        body.before = code.span.line_text[: code.span.column - 1] + opening
        closing = code.span.start + len(opening) + len(body.text)
        rest = Span(span.source, closing, closing)
        body.after = rest.line_text[rest.column - 1 :]
    return body


@builds
def create_postgres_function(
    span: Span,
    replaces: bool,
    name: Name,
    parameters: tuple[Local, ...],
    returns: TypeName | None,
    options: Options,
) -> Statement:
    if returns is None:
        raise ParseError("function result type must be specified", name.span, sqlstate="42P13")
    if returns.name == "event_trigger":
        raise RefusalError(span, "an event trigger")
    is_strict = "STRICT" in options or "RETURNS NULL ON NULL INPUT" in options
    body = body_source(span, options)
    return nodes.CreatePostgresFunction(span, replaces, name, parameters, returns, body, is_strict)


@builds
def do(span: Span, options: Options) -> Statement:
    return nodes.Do(span, body_source(span, options, "plpgsql"))


@builds
def own_function(span: Span, name: Name, _: object) -> Statement:
    return nodes.NoEffect(span, "ALTER", "FUNCTION", name)


@builds
def named_parameter(
    span: Span, name: Token, type: TypeName | CopiedType, default: Expression | None = None
) -> Local:
    return Local(span, common.identifier(span, name), type, default)


@builds
def unnamed_parameter(
    span: Span, type: TypeName | CopiedType, default: Expression | None = None
) -> Local:
    return Local(span, "", type, default)


@builds
def create_postgres_trigger(
    span: Span,
    replaces: bool,
    name: Name,
    timing: str,
    events: Options,
    table: Name,
    transitions: Options,
    for_each_row: bool,
    when: Expression | None,
    function: Name,
    arguments: tuple[str, ...] | None,
) -> nodes.CreatePostgresTrigger:
    columns = events["UPDATE"] if isinstance(events.get("UPDATE"), tuple) else ()
    watched = timing, frozenset(events), columns, table
    old, new = transitions.get("OLD"), transitions.get("NEW")
    return nodes.CreatePostgresTrigger(
        span, replaces, name, *watched, old, new, for_each_row, when, function, arguments or ()
    )


@builds
def bare_trigger_argument(span: Span, token: Token) -> str:
    is_quoted = token.kind == scanner.QUOTED_NAME
    return common.unquoted(span, token) if is_quoted else token.text.lower()


@builds
def plpgsql_block(span: Span, declared: tuple[Local, ...] | None, inner: Steps) -> Steps:
    return Steps(span, declared or (), inner.statements)


@builds
def steps(span: Span, *statements: Statement) -> Steps:
    return Steps(span, (), statements)


@builds
def local(
    span: Span,
    name: Token,
    is_constant: bool,
    type: TypeName | CopiedType,
    nullable: bool | None,
    value: Expression | None = None,
) -> Local:
    return Local(span, common.identifier(span, name), type, value, is_constant, nullable is False)


@builds
def assign(
    span: Span,
    target: Name,
    value: Expression,
    source: nodes.TableSource | None,
    where: Expression | None = None,
) -> Statement:
    if source is not None:  # what follows := is a SELECT without the word
        items = (nodes.SelectItem(value.span, value),)
        select = nodes.Select(span, False, None, items, None, source, where, (), None)
        value = nodes.Subquery(span, nodes.Query(span, select))
    return nodes.Assign(span, target, value)


variant("if_steps", nodes.If)


@builds
def case_steps(span: Span, operand: Expression | None, *parts: Any) -> Statement:
    *written, otherwise = parts
    kept = nodes.Column(span, (_CASE_OPERAND,))
    branches = []
    for tests, body in written:
        if operand is None and len(tests) > 1:
            raise ParseError("only a CASE with an operand takes a list", tests[1].span)
        test = tests[0] if operand is None else nodes.InList(tests[0].span, kept, tests, False)
        branches.append(nodes.Branch(test.span, test, body))
    hint = nodes.Literal(span, "string", "CASE statement is missing ELSE part.")
    missing = nodes.Raise(span, "EXCEPTION", "20000", "case not found", (), (("HINT", hint),))
    choice = nodes.If(span, tuple(branches), otherwise or missing)
    if operand is None:
        return choice
    return Steps(span, (Local(operand.span, _CASE_OPERAND, None, operand),), (choice,))


variant("perform", nodes.Embedded, discards_rows=True)


@builds
def embedded(
    span: Span, statement: Statement, into: tuple[bool, tuple[Name, ...]] | None
) -> Statement:
    is_strict, targets = into or (False, ())
    return nodes.Embedded(span, statement, targets, is_strict)


@builds
def raise_message(
    span: Span, level: str, raised: str | tuple[Any, ...] | None, options: Options
) -> Statement:
    if raised is None and not options:
        raise RefusalError(span, "RAISE with nothing to raise, which needs an EXCEPTION clause,")
    for option, value in options.items():
        if option not in (*_RAISE_OPTIONS, *_UNUSED_RAISE_OPTIONS):
            raise ParseError(f"RAISE has no option {option}", value.span)
    level, details = level or "EXCEPTION", tuple(options.items())
    if not isinstance(raised, tuple):
        return nodes.Raise(span, level, raised, None, (), details)
    template, arguments = raised[0].value, raised[1:]
    places = template.replace("%%", "").count("%")
    if places != len(arguments):
        amount = "few" if places > len(arguments) else "many"
        raise ParseError(f"too {amount} parameters specified for RAISE", span)
    if "MESSAGE" in options:
        raise ParseError("RAISE option already specified: MESSAGE", span)
    return nodes.Raise(span, level, None, template, arguments, details)


def _refuse_now(span: Span, *_: object, feature: str) -> NoReturn:
    hint = "The postgres dialect has more of PL/pgSQL: add --dialect postgres."
    raise ParseError(f"{feature} in PL/pgSQL is not supported", span, 40517, "0A000", hint)


@builds
def refuse_in_body(span: Span, *parts: Any) -> NoReturn:
    _refuse_now(span, feature=common.words(span, *parts[:-1]))


variant("refuse_block_label", _refuse_now, feature="a <<label>>")
variant("refuse_alias", _refuse_now, feature="ALIAS FOR")
variant("refuse_cursor", _refuse_now, feature="a cursor")
