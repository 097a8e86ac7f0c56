"""PL/pgSQL's loops. Each kind is a sequence of rounds, and sets its variables as it gives one."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat
from typing import Any

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_as,
    compile_condition,
    compile_expression,
)
from dialogsql.interpreter.compiler.plpgsql.running import FOUND
from dialogsql.interpreter.compiler.plpgsql.variables import compile_store, set_locals, with_locals
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Jump, Step, control
from dialogsql.interpreter.runtime.scopes import Local, Scope
from dialogsql.interpreter.runtime.steps import compile_step, guarded
from dialogsql.interpreter.statements.postgres.inner_sql import compile_inner, row_store, rows_of
from dialogsql.interpreter.values.types import INT, Column, Family

Rounds = Callable[[Frame], Iterator[object]]


@control(nodes.LeaveLoop)
def leave(node: nodes.LeaveLoop, scope: Scope) -> Step:
    jump = Jump(node.verb, node.label or "")
    return lambda frame: jump


@control(nodes.Loop)
def loop(node: nodes.Loop, scope: Scope) -> Step:
    head, inner = node.head, scope
    rounds: Rounds
    match head:
        case None:
            rounds = lambda frame: repeat(None)  # noqa: E731
        case nodes.Counting():
            counter = Local(next(scope.row_slots), INT)
            names = [head.variable.lower(), f"{node.label}.{head.variable.lower()}"]
            inner = with_locals(scope, dict.fromkeys(names, counter))
            rounds = _started(head, scope, partial(_counting, counter))
        case nodes.EachRow():
            rounds = _started(head, scope, _each_row)
        case nodes.EachElement():
            rounds = _started(head, scope, _each_element)
        case _:
            holds = guarded(
                head, scope, lambda n, s: compile_condition(n, s).evaluate, gives_value=True
            )
            rounds = lambda frame: iter(lambda: bool(holds(frame)), False)  # noqa: E731

    body = compile_step(node.body, inner)
    sets_found = isinstance(head, nodes.Counting | nodes.EachRow | nodes.EachElement)
    transaction, loop_round = scope.transaction, scope.session.engine.scheduler.loop_round

    def run(frame: Frame) -> Jump | None:
        def progress() -> object:
            return (
                dict(frame.locals),
                transaction.commits,
                len(transaction.changes),
                count * sets_found,
            )

        jump, count = None, 0
        for _ in rounds(frame):
            count += 1
            if jump := body(frame):
                is_ours = jump.kind != "RETURN" and jump.label in ("", node.label)
                if not is_ours or jump.kind == "EXIT":
                    jump = None if is_ours else jump
                    break
                jump = None
            loop_round(progress)
        if sets_found:
            set_locals(frame, scope, {FOUND: count > 0})
        return jump

    return run


def _started(
    head: nodes.Node, scope: Scope, compile_head: Callable[[Any, Scope], Rounds]
) -> Rounds:
    """What a head does before the first round is a statement of its own."""
    return guarded(head, scope, compile_head, gives_value=True)


def _counting(counter: Local, head: nodes.Counting, scope: Scope) -> Rounds:
    written = (head.first, head.last, head.step or nodes.Literal(head.span, "integer", 1))
    bounds = [compile_as(each, INT, scope).evaluate for each in written]

    def start(frame: Frame) -> Iterator[object]:
        first, last, step = values = [each(frame) for each in bounds]
        if None in values:
            raise SqlError(UNNUMBERED, "a bound of a FOR loop cannot be null", sqlstate="22004")
        if step <= 0:
            raise SqlError(
                UNNUMBERED, "BY value of FOR loop must be greater than zero", sqlstate="22023"
            )
        numbers = range(first, last + head.direction, step * head.direction)
        return map(partial(frame.locals.__setitem__, counter.slot), numbers)

    return start


def _each_row(head: nodes.EachRow, scope: Scope) -> Rounds:
    inner = compile_inner(head.statement, scope)

    def start(frame: Frame) -> Iterator[object]:
        columns, rows = rows_of(inner(frame))
        store = row_store(head.targets, columns, scope)
        if not rows:
            store(frame, [None] * len(columns))
        return map(partial(store, frame), rows)

    return start


def _each_element(head: nodes.EachElement, scope: Scope) -> Rounds:
    array = compile_expression(head.array, scope)
    if (element := array.type.element) is None:
        raise SqlError(UNNUMBERED, "FOREACH expression must yield an array", sqlstate="42804")
    if len(head.targets) > 1 and element.family is Family.RECORD:
        store = row_store(head.targets, [Column(*field) for field in element.fields], scope)
    else:
        store = compile_store(head.targets[0], element, scope)

    def start(frame: Frame) -> Iterator[object]:
        if (items := array.evaluate(frame)) is None:
            raise SqlError(UNNUMBERED, "FOREACH expression must not be null", sqlstate="22004")
        return map(partial(store, frame), items)

    return start
