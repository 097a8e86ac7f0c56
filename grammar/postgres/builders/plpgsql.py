"""PL/pgSQL's statements."""

from typing import Any

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import plpgsql
from dialogsql.grammar.builders.registry import Options
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Local, Name, Statement, Steps
from dialogsql.grammar.postgres.builders.changes import whole_assignment
from dialogsql.grammar.postgres.builders.queries import bare_query
from dialogsql.grammar.postgres.builders.registry import builds, refuses, variant
from dialogsql.grammar.postgres.builders.values import identifier
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

refuses("refuse_dimensions", "an array of more than one dimension")


@builds
def labelled_block(
    span: Span,
    label: str | None,
    declared: tuple[Local | nodes.Alias, ...] | None,
    inner: Steps,
    handlers: tuple[nodes.ExceptionHandler, ...] | None,
) -> Steps:
    return Steps(span, declared or (), inner.statements, handlers or (), label)


@builds
def handler(span: Span, *parts: Any) -> nodes.ExceptionHandler:
    return nodes.ExceptionHandler(span, parts[:-1], parts[-1])


@builds
def local(
    span: Span,
    name: Token,
    is_constant: bool,
    written: Any,
    is_required: bool,
    value: Expression | None,
) -> Local:
    return Local(span, identifier(span, name), written, value, is_constant, is_required)


@builds
def local_alias(span: Span, name: Token, variable: nodes.Parameter | Name) -> nodes.Alias:
    other = variable.name if isinstance(variable, Name) else f"${variable.index + 1}"
    return nodes.Alias(span, identifier(span, name), other)


@builds
def selected_value(
    span: Span, value: Expression, source: nodes.TableSource, where: Expression | None, *rest: Any
) -> Expression:
    items = (nodes.SelectItem(value.span, value),)
    select = nodes.Select(span, False, None, items, None, source, where, (), None)
    return nodes.Subquery(span, bare_query(span, None, select, *rest))


@builds
def assign(span: Span, target: Expression, value: Expression) -> Statement:
    variable, whole = whole_assignment(span, target, value)
    return nodes.Assign(span, Name(variable.span, variable.parts), whole)


@builds
def exit_loop(
    span: Span, label: str | None, when: Expression | None, verb: str = "EXIT"
) -> Statement:
    leave = nodes.LeaveLoop(span, verb, label)
    return leave if when is None else nodes.If(span, (nodes.Branch(span, when, leave),), None)


variant("continue_loop", exit_loop, verb="CONTINUE")


@builds
def counting(
    span: Span,
    targets: tuple[Name, ...],
    first: Expression,
    last: Expression,
    step: Expression | None,
    direction: int = 1,
) -> nodes.Counting:
    if len(targets) > 1 or len(targets[0].parts) > 1:
        raise ParseError("integer FOR loop must have only one target variable", span)
    return nodes.Counting(span, targets[0].name, first, last, step, direction)


variant("counting_down", counting, direction=-1)


@builds
def diagnostic(span: Span, target: Name, item: Token) -> tuple[Name, str]:
    return target, item.text.upper()


def _assert(span: Span, condition: Expression, message: Expression | None) -> Statement:
    options = (("MESSAGE", message or nodes.Literal(span, "string", "assertion failed")),)
    failure = nodes.Raise(span, "EXCEPTION", "P0004", None, (), options)
    fails = nodes.IsTruth(span, condition, True, True)
    return nodes.If(span, (nodes.Branch(span, fails, failure),), None)


variant("assert", _assert)


@builds
def commit_in_body(span: Span, chains: bool, commits: bool = True) -> Statement:
    return nodes.EndTransaction(span, commits)


variant("rollback_in_body", commit_in_body, commits=False)


@builds
def raise_message(span: Span, level: str, raised: Any, options: Options) -> Statement:
    if raised is None and not options:
        return nodes.Raise(span, "EXCEPTION", None, None)
    return plpgsql.raise_message(span, level, raised, options)
