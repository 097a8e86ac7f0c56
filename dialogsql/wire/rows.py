"""A result on its way out: its heading, its rows and its tag."""

from collections.abc import Iterable, Sequence

from dialogsql.engine.errors import limit_exceeded
from dialogsql.engine.scheduler import Scheduler
from dialogsql.interpreter.output import Column, Row
from dialogsql.wire import replies
from dialogsql.wire.outbox import Outbox
from dialogsql.wire.requests import one_each
from dialogsql.wire.wire_types import value_writer, wire_type

_MAX_COLUMNS = 2**15 - 1  # some clients read the count as signed


class Layout:
    """Columns, each with the format that the client wants it in."""

    def __init__(self, columns: Sequence[Column], formats: list[bool]) -> None:
        if len(columns) > _MAX_COLUMNS:
            raise limit_exceeded("the number of columns in a result", f"{_MAX_COLUMNS:,}")
        self._columns = list(zip(columns, one_each(formats, len(columns), "columns"), strict=True))

    def description(self) -> bytes:
        described = []
        for column, is_binary in self._columns:
            sent_as = wire_type(column.type)
            described.append((column.name, sent_as.oid, sent_as.form.size, is_binary))
        return replies.row_description(described)

    def send(self, rows: Iterable[Row], outbox: Outbox, scheduler: Scheduler) -> None:
        writers = [
            value_writer(column.type, is_binary=is_binary) for column, is_binary in self._columns
        ]
        for row in rows:
            scheduler.scan_step(len(writers))
            outbox.wait_for_room(scheduler)
            values = zip(writers, row, strict=False)
            outbox.send(
                replies.data_row(None if value is None else write(value) for write, value in values)
            )


def tag_after_rows(tag: str | None, count: int) -> str:
    """Drivers take the row count from it."""
    is_change = tag is not None and tag.startswith(("INSERT", "UPDATE", "DELETE"))
    return f"{tag.rpartition(' ')[0] if tag and is_change else 'SELECT'} {count}"
