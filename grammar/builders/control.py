"""Batches, variables, control flow, cursors and transactions."""

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import expressions
from dialogsql.grammar.builders.registry import Options, builds, variant
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Expression, Name, Statement, Variable
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span


@builds
def batch(span: Span, *parts: Statement | None) -> tuple[Statement, ...]:
    *statements, routine = parts
    if routine and statements:
        start = routine.span.start
        head = Span(span.source, start, min(routine.span.end, start + len("CREATE")))
        message = "a procedure, function or trigger must be the first statement in its batch"
        raise ParseError(message, head, 111, hint="Is a GO missing before it?")
    return tuple([part for part in parts if part])


@builds
def change_variable(span: Span, variable: Variable, operator: str, value: Expression) -> Statement:
    return nodes.SetVariable(span, variable, expressions.changed(span, variable, operator, value))


@builds
def modify_variable(
    span: Span, variable: Variable, method: str, values: tuple[Expression, ...]
) -> Statement:
    return nodes.SetVariable(span, variable, expressions.xml_method(span, variable, method, values))


@builds
def if_else(
    span: Span, condition: Expression, body: Statement, otherwise: Statement | None
) -> nodes.If:
    branch = nodes.Branch(Span(span.source, span.start, body.span.end), condition, body)
    if isinstance(otherwise, nodes.If):
        return nodes.If(span, (branch, *otherwise.branches), otherwise.otherwise)
    return nodes.If(span, (branch,), otherwise)


@builds
def label(span: Span, token: Token) -> nodes.Label:
    return nodes.Label(span, token.text)


@builds
def global_cursor(span: Span, name: Name) -> Name:
    return Name(name.span, ("GLOBAL", name.name), name.quoted)


def _cursor_action(span: Span, cursor: Name | Variable, action: str) -> nodes.CursorAction:
    return nodes.CursorAction(span, action, cursor)


variant("open_cursor", _cursor_action, action="OPEN")
variant("close_cursor", _cursor_action, action="CLOSE")
variant("deallocate_cursor", _cursor_action, action="DEALLOCATE")


@builds
def fetch(
    span: Span,
    direction: tuple[object, ...] | None,
    cursor: Name | Variable,
    into: tuple[Variable, ...] | None,
) -> nodes.Fetch:
    match direction:
        case (str(jump), Expression() as offset):
            return nodes.Fetch(span, cursor, jump, offset, into or ())
        case (str(step),):
            return nodes.Fetch(span, cursor, step, None, into or ())
    return nodes.Fetch(span, cursor, "NEXT", None, into or ())


@builds
def start_transaction(
    span: Span, modes: Options | None = None, tag: str = "START TRANSACTION"
) -> nodes.StartTransaction:
    modes = modes or {}
    return nodes.StartTransaction(span, tag, is_read_only(modes), modes.get("ISOLATION"))


variant("begin_work", start_transaction, tag="BEGIN")


def is_read_only(modes: Options) -> bool | None:
    return True if "READ ONLY" in modes else False if "READ WRITE" in modes else None


@builds
def commit_work(span: Span, chain: bool) -> nodes.Commit:
    return nodes.Commit(span, True, chain)


@builds
def commit(span: Span, name: Name | Variable | None, chain: bool) -> nodes.Commit:
    """SQL Server ignores the name too."""
    return nodes.Commit(span, False, chain)


@builds
def rollback_work(span: Span, chain: bool) -> nodes.Rollback:
    return nodes.Rollback(span, True, None, chain)


@builds
def rollback(span: Span, name: Name | Variable | None, chain: bool) -> nodes.Rollback:
    return nodes.Rollback(span, False, name, chain)
