"""RECEIVE and GET CONVERSATION GROUP, alone or inside WAITFOR."""

from collections.abc import Callable

from dialogsql.engine.broker.messages import Status
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.broker.receiving import ALL, WaitFor, Where
from dialogsql.engine.clock import MILLISECOND
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import require_object
from dialogsql.interpreter.catalog.queue_columns import QUEUE_COLUMNS, QUEUE_FIELDS
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.compiler.queries.select_list import (
    SelectList,
    compile_assignment,
    compile_select_list,
)
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.dml import inserting
from dialogsql.interpreter.runtime.events import BodiesOverwritten
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import BIGINT, GUID, INT, Row, Value

GetWaitFor = Callable[[Frame], WaitFor]


def _kind(
    node: nodes.Receive | nodes.GetConversationGroup | nodes.WaitFor, session: Session
) -> str:
    inner = node.statement if isinstance(node, nodes.WaitFor) else node
    if isinstance(inner, nodes.GetConversationGroup):
        return "GET CONVERSATION GROUP"
    shows_rows = inner.into is None and not isinstance(inner.items[0], nodes.Assignment)
    return "RECEIVE" if shows_rows else "RECEIVE INTO"


@statement(nodes.WaitFor, _kind)
def wait_for(node: nodes.WaitFor, scope: Scope) -> Action:
    timeout = None if node.timeout is None else compile_as(node.timeout, INT, scope)
    clock = scope.session.engine.clock

    def wait_for(frame: Frame) -> WaitFor:
        milliseconds = None if timeout is None else timeout.evaluate(frame)
        if milliseconds is None or milliseconds < 0:
            return WaitFor()
        return WaitFor(clock.now() + milliseconds * MILLISECOND)

    if isinstance(node.statement, nodes.Receive):
        return receive(node.statement, scope, wait_for)
    return get_group(node.statement, scope, wait_for)


def get_group(
    node: nodes.GetConversationGroup, scope: Scope, wait_for: GetWaitFor | None = None
) -> Action:
    queue = require_object(node.queue, scope, Queue)
    receiving = scope.session.engine.broker.receiving
    group = Compiled(
        GUID,
        lambda frame: receiving.get_group(scope.transaction, queue, wait_for and wait_for(frame)),
    )
    assign = compile_assignment(node.variable, group, scope)

    def run(frame: Frame) -> int:
        assign(frame)
        return int(frame.values[node.variable.key] is not None)

    return run


def receive(node: nodes.Receive, scope: Scope, wait_for: GetWaitFor | None = None) -> Action:
    queue = require_object(node.queue, scope, Queue)
    inner = QueryScope(scope)
    source = inner.add_source(queue.name, QUEUE_COLUMNS)
    select_list = compile_select_list(node.items, inner)
    fields = [(position, QUEUE_FIELDS[position]) for position in source.used]
    blank: list[Value] = [None] * len(QUEUE_COLUMNS)
    limit = _compile_limit(node.top, scope)
    where = _compile_where(node, scope)
    deliver = _compile_destination(node, select_list, scope)
    overwritten = _variable_for_the_body(node) if node.top is None else None
    events = scope.session.engine.events
    paced = scope.session.engine.scheduler.paced
    take = scope.session.engine.broker.receiving.receive
    transaction, slot, select, ready = scope.transaction, source.slot, select_list.row, Status.READY

    def run(frame: Frame) -> int:
        received = take(
            transaction, queue, limit(frame), where and where(frame), wait_for and wait_for(frame)
        )
        results = []
        for endpoint, message in received if len(received) == 1 else paced(received):
            frame.rows[slot] = row = blank.copy()
            for position, field in fields:
                row[position] = field(ready, endpoint, message)
            results.append(select(frame))
        if deliver is not None:
            deliver(frame, results)
        elif overwritten is not None and len(results) > 1:
            events.emit(BodiesOverwritten(overwritten, len(results)))
        return len(results)

    return run


statement(nodes.Receive, _kind)(receive)
statement(nodes.GetConversationGroup, _kind)(get_group)


def _variable_for_the_body(node: nodes.Receive) -> str | None:
    """One that does not add each body to what it had, as `@all += message_body` does."""
    for item in node.items:
        if isinstance(item, nodes.Assignment):
            parts = list(nodes.walk(item.value))
            variables = {each.key for each in parts if isinstance(each, nodes.Variable)}
            columns = {each.name.lower() for each in parts if isinstance(each, nodes.Column)}
            if "message_body" in columns and item.variable.key not in variables:
                return item.variable.name
    return None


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
        return inserting.compile_inserter(
            node.into, [column.type for column in select_list.columns], scope
        )
    write = scope.result_writer(select_list.columns)
    return lambda frame, rows: write(rows)
