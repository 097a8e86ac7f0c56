"""Views of how many rows each table and queue has. Each index is one partition.

Nothing here is kept in pages. Their numbers are estimates from the sizes of the values.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from dialogsql.engine.broker.queues import Queue
from dialogsql.interpreter.builtins.system_views.columns import tables_in
from dialogsql.interpreter.builtins.system_views.constraints import indexes_of
from dialogsql.interpreter.builtins.system_views.objects import (
    DESCRIPTION,
    by_object_id,
    internal_tables,
)
from dialogsql.interpreter.catalog.system_views import Field, Viewer, define_view
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.values.types import BIGINT, INT, TINYINT

_PAGE_ROOM = 8060
_MESSAGE_HEADER = 200


class _Partition(NamedTuple):
    object_id: int
    index_id: int
    rows: int
    size: Callable[[], int]  # in bytes, worked out only if a query asks

    @property
    def id(self) -> int:
        return (self.object_id << 16) + self.index_id

    @property
    def data_pages(self) -> int:
        return -(-self.size() // _PAGE_ROOM)

    @property
    def used_pages(self) -> int:
        """With the page that maps the others."""
        return self.data_pages + bool(self.rows)


def _partitions(viewer: Viewer) -> Iterator[_Partition]:
    for table in tables_in(viewer):
        rows = table.storage.store.count(viewer.transaction)
        for index in indexes_of(table):
            yield _Partition(
                table.object_id, index.index_id, rows, partial(_table_size, table, viewer)
            )
    for internal in internal_tables(viewer):
        rows = internal.queue.messages.count(viewer.transaction)
        yield _Partition(internal.object_id, 1, rows, partial(_queue_size, internal.queue, viewer))


def _table_size(table: Table, viewer: Viewer) -> int:
    values = (value for row in table.storage.store.values(viewer.transaction) for value in row)
    return sum(len(value) if isinstance(value, str | bytes) else 8 for value in values)


def _queue_size(queue: Queue, viewer: Viewer) -> int:
    rows = queue.messages.read(viewer.transaction)
    return sum(_MESSAGE_HEADER + len(row.message.body or b"") for row in rows)


_FIELDS: dict[str, Field] = {
    "partition_id": (BIGINT, lambda row: row.id),
    "object_id": (INT, lambda row: row.object_id, by_object_id),
    "index_id": (INT, lambda row: row.index_id),
    "partition_number": (INT, 1),
}
_ROWS: Field = (BIGINT, lambda row: row.rows)

define_view("sys.partitions", _partitions, **_FIELDS, hobt_id=_FIELDS["partition_id"], rows=_ROWS)
_USED: Field = (BIGINT, lambda row: row.used_pages)
_DATA: Field = (BIGINT, lambda row: row.data_pages)
define_view(
    "sys.dm_db_partition_stats",
    _partitions,
    **_FIELDS,
    in_row_data_page_count=_DATA,
    in_row_used_page_count=_USED,
    in_row_reserved_page_count=_USED,
    lob_used_page_count=(BIGINT, 0),
    row_overflow_used_page_count=(BIGINT, 0),
    used_page_count=_USED,
    reserved_page_count=_USED,
    row_count=_ROWS,
)
define_view(
    "sys.allocation_units",
    _partitions,
    allocation_unit_id=_FIELDS["partition_id"],
    type=(TINYINT, 1),
    type_desc=(DESCRIPTION, "IN_ROW_DATA"),
    container_id=_FIELDS["partition_id"],
    data_space_id=(INT, 1),
    total_pages=_USED,
    used_pages=_USED,
    data_pages=_DATA,
)
