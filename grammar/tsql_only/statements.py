"""Where SQL Server wants a statement to end, and the forms of DDL that it lacks."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.tsql_only.checks import checks, foreign, key_at, keys_in

# Only a semicolon tells these from an alias or a clause of the statement before.
_NEED_A_SEMICOLON_BEFORE = {"SEND", "RECEIVE", "GET", "MOVE", "THROW", "ENABLE", "DISABLE", "WITH"}


def separated(statements: Sequence[nodes.Statement]) -> Iterator[ParseError]:
    for before, node in pairwise(statements):
        word = key_at(node.span, node.span.start)
        needs_one = word in _NEED_A_SEMICOLON_BEFORE and not isinstance(before, nodes.Label)
        if needs_one and key_at(node.span, before.span.end) != ";":
            message = f"the statement before {word} must end with a semicolon"
            yield ParseError(message, node.span, 319 if word == "WITH" else 102)


def alone_in_batch(statements: Sequence[nodes.Statement]) -> Iterator[ParseError]:
    for before, node in pairwise(statements):
        yield from _first_in_batch(node)
        if isinstance(before, nodes.CreateView):
            message = "a view's definition must be alone in its batch"
            yield ParseError(message, node.span, 156, hint="Is a GO missing before this?")


def _first_in_batch(node: nodes.Statement) -> Iterator[ParseError]:
    if isinstance(node, nodes.CreateView | nodes.CreateSchema):
        noun = "VIEW" if isinstance(node, nodes.CreateView) else "SCHEMA"
        message = f"CREATE {noun} must be the first statement in its batch"
        yield ParseError(message, node.span, 111, hint="Put a GO before it, or run it by EXEC.")


@checks(nodes.Block, nodes.TryCatch, nodes.If, nodes.While, nodes.CreateProcedure)
@checks(nodes.CreateTrigger, nodes.CreateDdlTrigger)
@checks(nodes.CreateScalarFunction, nodes.CreateTableFunction)
def _inner_statements(node: nodes.Statement) -> Iterator[ParseError]:
    lists: list[Sequence[Any]] = [getattr(node, "statements", None) or getattr(node, "body", ())]
    match node:
        case nodes.If():
            lists = [[node.branches[0].body], [node.otherwise]]
        case nodes.While():
            lists = [[node.body]]
        case nodes.TryCatch():
            lists.append(node.handler)
    is_written = key_at(node.span, node.span.start) == "BEGIN"
    if is_written and not lists[0]:
        yield ParseError("this block has no statement", node.span, hint="Put one in, or drop it.")
    for statements in lists:
        yield from separated(statements)
        for statement in statements:
            yield from _first_in_batch(statement)


@checks(nodes.Merge)
def _merge(node: nodes.Merge) -> Iterator[ParseError]:
    if key_at(node.span, node.span.end) != ";":
        yield ParseError("MERGE must end with a semicolon", node.span, 10713)


@checks(nodes.CreateTable, nodes.CreateIndex, nodes.CreateSequence, nodes.CreateSchema)
def _if_not_exists(node: Any) -> Iterator[ParseError]:
    if node.if_not_exists:
        advice = "Guard the statement instead: IF OBJECT_ID('name') IS NULL ..."
        yield foreign(node.span, "CREATE ... IF NOT EXISTS", advice, 156)
    if isinstance(node, nodes.CreateIndex) and (not node.name or "USING" in keys_in(node.span)):
        yield foreign(node.span, "an index with USING, or with no name,")


@checks(nodes.Drop)
def _drop(node: nodes.Drop) -> Iterator[ParseError]:
    if keys_in(node.span)[-1] == "CASCADE":
        yield foreign(node.span, "DROP ... CASCADE", "Drop what depends on it first.", 156)
    elif node.kind == "TRIGGER" and node.on is not None:
        yield foreign(node.span, "DROP TRIGGER ... ON a table", "Leave out the ON.")
    elif node.kind == "INDEX" and node.on is None:
        yield ParseError("DROP INDEX needs its table: write ON table", node.span, 159)


@checks(nodes.Truncate)
def _truncate(node: nodes.Truncate) -> Iterator[ParseError]:
    if len(node.tables) > 1 or node.restarts or node.cascades or keys_in(node.span)[1] != "TABLE":
        yield foreign(node.span, "this form of TRUNCATE", "Write TRUNCATE TABLE and one name.")
