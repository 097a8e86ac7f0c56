"""Views of how many rows each table and queue has. Each index is one partition."""

from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.interpreter.system_views.constraints import indexes_of
from dialogsql.interpreter.system_views.objects import internal_tables
from dialogsql.interpreter.system_views.registry import Field, Viewer, define_view
from dialogsql.interpreter.system_views.tables import tables_in
from dialogsql.interpreter.values.types import BIGINT, INT


class _Partition(NamedTuple):
    object_id: int
    index_id: int
    rows: int


def _partitions(viewer: Viewer) -> Iterator[_Partition]:
    for table in tables_in(viewer):
        rows = len(table.storage.store.values(viewer.transaction))
        for index in indexes_of(table):
            yield _Partition(table.object_id, index.index_id, rows)
    for internal in internal_tables(viewer):
        yield _Partition(internal.object_id, 1, len(internal.queue.rows(viewer.transaction)))


_FIELDS: dict[str, Field] = {
    "partition_id": (BIGINT, lambda row: (row.object_id << 16) + row.index_id),
    "object_id": (INT, lambda row: row.object_id),
    "index_id": (INT, lambda row: row.index_id),
    "partition_number": (INT, 1),
}
_ROWS: Field = (BIGINT, lambda row: row.rows)

define_view("sys.partitions", _partitions, **_FIELDS, hobt_id=_FIELDS["partition_id"], rows=_ROWS)
define_view("sys.dm_db_partition_stats", _partitions, **_FIELDS, row_count=_ROWS)
