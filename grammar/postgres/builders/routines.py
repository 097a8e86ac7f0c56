"""CREATE FUNCTION, PROCEDURE and TRIGGER."""

from dataclasses import replace
from typing import Any, NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import plpgsql
from dialogsql.grammar.builders.registry import Options, RefusalError
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import CopiedType, Expression, Local, Name, Statement, TypeName
from dialogsql.grammar.postgres.builders.registry import builds, refuses
from dialogsql.grammar.postgres.builders.values import identifier
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Source, Span

Written = TypeName | CopiedType

refuses("refuse_compiled_code", "LANGUAGE c")


class Returned(NamedTuple):
    type: Written | None  # None means that of the OUT parameters
    is_set: bool = False
    columns: tuple[Local, ...] = ()


@builds
def unnamed_parameter(
    span: Span, mode: str | None, written: Written, default: Expression | None = None
) -> Local:
    return Local(span, "", written, default, mode=(mode or "IN").replace(" ", ""))


@builds
def routine_parameter(span: Span, mode: str | None, name: Token, *rest: Any) -> Local:
    return replace(unnamed_parameter(span, mode, *rest), name=identifier(span, name))


@builds
def name_first_parameter(span: Span, name: Token, mode: str, *rest: Any) -> Local:
    return routine_parameter(span, mode, name, *rest)


@builds
def one_value(span: Span, written: Written) -> Returned:
    return Returned(written)


@builds
def many_values(span: Span, written: Written) -> Returned:
    return Returned(written, True)


@builds
def many_rows(span: Span, columns: tuple[Local, ...]) -> Returned:
    return Returned(None, True, tuple(replace(each, mode="TABLE") for each in columns))


@builds
def routine_setting(span: Span, _: Token, setting: tuple[Any, ...]) -> tuple[Span, str, object]:
    name, *value = setting
    return span, f"SET {name}", (name, (value[0] or "default") if value else None)


@builds
def returned_query(span: Span, value: Expression) -> Statement:
    items = (nodes.SelectItem(span, value),)
    return nodes.Query(span, nodes.Select(span, False, None, items, None, None, None, (), None))


@builds
def returned_expression(span: Span, value: Expression) -> tuple[Statement, ...]:
    return (returned_query(span, value),)


@builds
def create_routine(
    span: Span,
    replaces: bool,
    kind: str,
    name: Name,
    parameters: tuple[Local, ...],
    returned: Returned | None,
    options: Options,
    statements: tuple[Statement, ...] | None,
) -> Statement:
    returns, is_set, columns = returned or Returned(None)
    parameters += columns
    outputs = [each for each in parameters if each.mode not in ("IN", "VARIADIC")]
    if returns is None and (outputs or kind == "PROCEDURE"):
        is_alone = len(outputs) == 1 and kind == "FUNCTION"
        returns = outputs[0].type if is_alone else TypeName(span, "record" if outputs else "void")
    if returns is None:
        raise ParseError("function result type must be specified", name.span, sqlstate="42P13")
    if isinstance(returns, TypeName) and returns.name == "event_trigger":
        raise RefusalError(span, "an event trigger")
    for inner in statements or ():
        if isinstance(inner, nodes.Unsupported):
            raise RefusalError(span, inner.feature)
    is_in_sql = statements is not None or options.get("LANGUAGE", "").lower() == "sql"
    if statements is not None:
        body = Source("")
    else:
        body = plpgsql.body_source(
            span, (options | {"LANGUAGE": "plpgsql"}) if is_in_sql else options
        )
    definition = nodes.CreatePostgresFunction(
        span,
        replaces,
        name,
        parameters,
        returns,
        body,
        is_strict="STRICT" in options or "RETURNS NULL ON NULL INPUT" in options,
        language="sql" if is_in_sql else "plpgsql",
        is_procedure=kind == "PROCEDURE",
        returns_set=is_set,
        volatility=next((each for each in ("IMMUTABLE", "STABLE") if each in options), "VOLATILE"),
        settings=tuple(value for key, value in options.items() if key.startswith("SET ")),
        statements=statements,
    )
    return nodes.CreateRoutine(span, definition)


@builds
def create_trigger(
    span: Span,
    replaces: bool,
    is_constraint: bool,
    name: Name,
    timing: str,
    events: Options,
    table: Name,
    deferral: frozenset[str],
    *rest: Any,
) -> Statement:
    plain = plpgsql.create_postgres_trigger(span, replaces, name, timing, events, table, *rest)
    if (deferral and not is_constraint) or (
        is_constraint and (timing != "AFTER" or not plain.for_each_row)
    ):
        message = "only a CONSTRAINT TRIGGER can be deferred, and it must be AFTER and FOR EACH ROW"
        raise ParseError(message, span)
    is_deferred = "INITIALLY DEFERRED" in deferral
    is_deferrable = is_deferred or "DEFERRABLE" in deferral
    return replace(
        plain, is_constraint=is_constraint, is_deferrable=is_deferrable, is_deferred=is_deferred
    )
