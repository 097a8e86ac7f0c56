"""RECEIVE and GET CONVERSATION GROUP, alone or inside WAITFOR."""

from collections.abc import Callable

from dialogsql.engine.broker.messages import Status
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.receiving import ALL, Patience, Where
from dialogsql.engine.clock import MILLISECOND
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_as
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Action, statement
from dialogsql.interpreter.names import require_object
from dialogsql.interpreter.output import ResultSet, Row
from dialogsql.interpreter.places import at
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.select_list import (
    SelectList,
    compile_assignment,
    compile_select_list,
)
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.system_views.queues import QUEUE_COLUMNS, QUEUE_FIELDS
from dialogsql.interpreter.tables.inserting import compile_inserter
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import BIGINT, GUID, INT, Value

GetPatience = Callable[[Frame], Patience]


def _tag(
    node: nodes.Receive | nodes.GetConversationGroup | nodes.WaitFor, session: Session
) -> str | None:
    inner = node.statement if isinstance(node, nodes.WaitFor) else node
    if isinstance(inner, nodes.GetConversationGroup):
        return "GET CONVERSATION GROUP"
    shows_rows = inner.into is None and not isinstance(inner.items[0], nodes.Assignment)
    return None if shows_rows else "RECEIVE {count}"


@statement(nodes.WaitFor, _tag)
def wait_for(node: nodes.WaitFor, scope: Scope) -> Action:
    timeout = None if node.timeout is None else compile_as(node.timeout, INT, scope)
    clock = scope.session.engine.clock

    def patience(frame: Frame) -> Patience:
        milliseconds = None if timeout is None else timeout.evaluate(frame)
        if milliseconds is None or milliseconds < 0:
            return Patience()
        return Patience(clock.now() + milliseconds * MILLISECOND)

    if isinstance(node.statement, nodes.Receive):
        return receive(node.statement, scope, patience)
    return get_group(node.statement, scope, patience)


def get_group(
    node: nodes.GetConversationGroup, scope: Scope, patience: GetPatience | None = None
) -> Action:
    queue = require_object(node.queue, scope, Queue)
    receiving = scope.session.engine.broker.receiving
    group = Compiled(
        GUID,
        lambda frame: receiving.get_group(scope.transaction, queue, patience and patience(frame)),
    )
    assign = compile_assignment(node.variable, group, scope)

    def run(frame: Frame) -> int:
        assign(frame)
        return int(frame.values[node.variable.key] is not None)

    return run


def receive(node: nodes.Receive, scope: Scope, patience: GetPatience | None = None) -> Action:
    queue = require_object(node.queue, scope, Queue)
    inner = QueryScope(scope)
    source = inner.add_source(queue.name, QUEUE_COLUMNS)
    select_list = compile_select_list(node.items, inner)
    fields = [(position, QUEUE_FIELDS[position]) for position in source.used]
    blank: list[Value] = [None] * len(QUEUE_COLUMNS)
    limit = _compile_limit(node.top, scope)
    where = _compile_where(node, scope)
    deliver = _compile_destination(node, select_list, scope)
    take = scope.session.engine.broker.receiving.receive
    transaction, slot, select, ready = scope.transaction, source.slot, select_list.row, Status.READY

    def run(frame: Frame) -> int:
        received = take(
            transaction, queue, limit(frame), where and where(frame), patience and patience(frame)
        )
        results = []
        for endpoint, message in received:
            frame.rows[slot] = row = blank.copy()
            for position, field in fields:
                row[position] = field(ready, endpoint, message)
            results.append(select(frame))
        if deliver is not None:
            deliver(frame, results)
        return len(results)

    return run


statement(nodes.Receive, _tag)(receive)
statement(nodes.GetConversationGroup, _tag)(get_group)


def _compile_limit(top: nodes.Expression | None, scope: Scope) -> Callable[[Frame], int]:
    if top is None:
        return lambda frame: ALL
    count = compile_as(top, BIGINT, scope)
    if count.constant and (count.value or 0) > 0:
        return count.evaluate

    def limit(frame: Frame) -> int:
        rows: int | None = count.evaluate(frame)
        if rows is None or rows < 0:
            number, what = (1014, "NULL") if rows is None else (127, "negative")
            error = SqlError(number, f"TOP cannot be {what}", sqlstate="2201W", severity=15)
            raise at(top.span, error)
        return rows

    return limit


def _compile_where(node: nodes.Receive, scope: Scope) -> Callable[[Frame], Where] | None:
    value = node.handle or node.group
    if value is None:
        return None
    guid = compile_as(value, GUID, scope).evaluate
    return lambda frame: Where(guid(frame), is_handle=node.handle is not None)


def _compile_destination(
    node: nodes.Receive, select_list: SelectList, scope: Scope
) -> Callable[[Frame, list[Row]], object] | None:
    if select_list.assigns:
        return None
    if node.into is not None:
        return compile_inserter(node.into, [column.type for column in select_list.columns], scope)
    return lambda frame, rows: scope.session.emit(ResultSet(select_list.columns, rows))
