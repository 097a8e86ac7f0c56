"""System views and queues in FROM. Only the columns that a query names are worked out.

SELECT on a queue removes nothing and locks nothing, even when the queue is off.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from dialogsql.engine.broker.queue_messages import QueueRow
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import unsupported
from dialogsql.engine.footprints import Scanned
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import database_of, find_object
from dialogsql.interpreter.catalog.queue_columns import QUEUE_COLUMNS, QUEUE_FIELDS, QueueField
from dialogsql.interpreter.catalog.system_views import SystemView, Viewer, find_view
from dialogsql.interpreter.compiler import relations
from dialogsql.interpreter.compiler.relations import AccessPath, ReadRequest, Relation
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.keys import equality_key
from dialogsql.interpreter.values.types import Row, Value

T = TypeVar("T")

_QUEUE_POSITIONS = {column.name: position for position, column in enumerate(QUEUE_COLUMNS)}
_GROUP = _QUEUE_POSITIONS["conversation_group_id"]
_QUEUE_KEYS = {_QUEUE_POSITIONS["conversation_handle"]: "handle", _GROUP: "group_id"}


def _queue_getter(field: QueueField) -> Callable[[QueueRow], Value]:
    return lambda row: field(row.status, row.endpoint, row.message)


_QUEUE_GETTERS = [_queue_getter(field) for field in QUEUE_FIELDS]
_QUEUE_GETTERS[_GROUP] = lambda row: row.group.id  # another transaction's MOVE must not show yet


def system_relation(name: nodes.Name, scope: Scope) -> Relation | None:
    view = find_view(name, in_postgres=scope.is_postgres)
    if view is None and scope.is_postgres and _is_of_the_catalog(name, scope):
        raise unsupported(
            f"the catalog's {name.name}", "docs/postgres.md lists the views that are here."
        )
    if view is None or (database := database_of(name, scope)) is None:
        return None
    if view.name.startswith("dialogsql.") and find_object(name, scope) is not None:
        return None  # no server reserves that schema, so a user's own object comes first
    viewer = Viewer(scope.session, scope.transaction, database)
    count = view.row_count
    row_count = None if count is None else lambda frame: count(viewer)
    relation = Relation(view.columns, partial(_read, view, viewer), row_count)
    return _reporting_reads(relation, view.name, scope)


def _is_of_the_catalog(name: nodes.Name, scope: Scope) -> bool:
    if name.schema is None:
        return name.name.startswith("pg_") and find_object(name, scope) is None
    return name.schema in ("pg_catalog", "information_schema")


def queue_relation(queue: Queue, scope: Scope) -> Relation:
    viewer = Viewer(scope.session, scope.transaction, queue.database)

    def read(request: ReadRequest) -> AccessPath:
        first = request.order[0] if request.order else None
        is_ordered = first is not None and first.position == _QUEUE_POSITIONS["queuing_order"]
        backward = bool(first and is_ordered and first.descending)
        view = SystemView(
            queue.name,
            lambda viewer: queue.messages.read(
                viewer.transaction, backward=backward, **viewer.keywords
            ),
            QUEUE_COLUMNS,
            _QUEUE_GETTERS,
            _QUEUE_KEYS,
            lambda viewer: queue.messages.count(viewer.transaction),
        )
        path = _read(view, viewer, request)
        return path._replace(
            is_ordered=is_ordered and all(each.operator == "=" for each in path.used)
        )

    relation = Relation(QUEUE_COLUMNS, read, lambda frame: queue.messages.count(viewer.transaction))
    return _reporting_reads(relation, queue, scope)


def _reporting_reads(relation: Relation, source: Queue | str, scope: Scope) -> Relation:
    """Tell whoever looks for races of each read."""
    events, count = scope.transaction.events, relation.row_count
    if Scanned not in events.wanted:
        return relation

    def reporting(work: Callable[[Frame], T], needs_order: bool, frame: Frame) -> T:
        events.emit(Scanned(source, needs_order))
        return work(frame)

    def read(request: ReadRequest) -> AccessPath:
        path = relation.read(request)
        needs_order = not path.used and not set(request.columns) <= set(request.sorted_by or ())
        return path._replace(rows=partial(reporting, path.rows, needs_order))

    return relation._replace(
        read=read, row_count=None if count is None else partial(reporting, count, False)
    )


def _read(view: SystemView, viewer: Viewer, request: ReadRequest) -> AccessPath:
    offered = [
        each
        for each in request.restrictions
        if each.position in view.keys and each.operator in ("=", "IN")
    ]
    key = max(offered, key=lambda each: (each.operator == "=", each.varies), default=None)
    getters = [(position, view.getters[position]) for position in request.columns]
    blank: list[Value] = [None] * len(view.columns)

    def size(frame: Frame) -> int:
        return view.row_count(viewer) if view.row_count else viewer.database.objects.size()

    def items(frame: Frame) -> Iterable[Any]:
        values = key and key.values(frame)
        if key is None or values is None or (len(values) > 1 and size(frame) <= relations.FEW_ROWS):
            return view.items(viewer)
        fold = equality_key(view.columns[key.position].type) or (lambda value: value)
        sought = {fold(value): value for value in values}
        get = view.getters[key.position]
        reads = [
            (each, view.items(viewer._replace(sought=(view.keys[key.position], value))))
            for each, value in sought.items()
        ]
        # A key may find more items than have it, and none may come twice.
        return (item for each, found in reads for item in found if fold(get(item)) == each)

    def row_of(item: Any) -> Row:
        row = blank.copy()
        for position, get in getters:
            row[position] = get(item)
        return tuple(row)

    def rows(frame: Frame) -> Iterable[Row]:
        return map(row_of, items(frame) if view.row_count else list(items(frame)))

    return AccessPath(rows, size) if key is None else AccessPath(rows, lambda frame: 1, [key])
