"""A result on its way out: its heading, its rows and its tag."""

from collections.abc import Iterable, Sequence

from dialogsql.engine.errors import limit_exceeded
from dialogsql.engine.scheduler import Scheduler
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.runtime.output import Done
from dialogsql.interpreter.values.types import Column, Row
from dialogsql.script.display.tags import tag_of
from dialogsql.wire.postgres import replies
from dialogsql.wire.postgres.exact_types import types_of
from dialogsql.wire.postgres.requests import one_each
from dialogsql.wire.postgres.wire_types import value_writer
from dialogsql.wire.transport.outbox import Outbox

_MAX_COLUMNS = 2**15 - 1  # some clients read the count as signed
_MOST_LAYOUTS = 50


class Layout:
    """Columns, each with the format that the client wants it in."""

    def __init__(self, columns: Sequence[Column], formats: list[bool], session: Connection) -> None:
        if len(columns) > _MAX_COLUMNS:
            raise limit_exceeded("the number of columns in a result", f"{_MAX_COLUMNS:,}")
        sent_as = [types_of(session)(column.type) for column in columns]
        described = list(
            zip(columns, sent_as, one_each(formats, len(columns), "columns"), strict=True)
        )
        self._writers = [
            value_writer(column.type, kind, is_binary=is_binary)
            for column, kind, is_binary in described
        ]
        self.description = replies.row_description(
            [
                (column.name, kind.oid, kind.form.size, kind.modifier, is_binary)
                for column, kind, is_binary in described
            ]
        )

    def send(self, rows: Iterable[Row], outbox: Outbox, scheduler: Scheduler) -> None:
        writers = self._writers
        for row in rows:
            scheduler.scan_step(len(writers))
            outbox.wait_for_room(scheduler)
            values = zip(writers, row, strict=False)
            outbox.send(
                replies.data_row(None if value is None else write(value) for write, value in values)
            )


class Layouts:
    """A session's latest layouts. A statement whose plan was kept gives the very same columns."""

    def __init__(self, session: Connection) -> None:
        self._session = session
        # Each keeps its columns alive, so that their id stays theirs.
        self._kept: dict[tuple[int, ...], tuple[Sequence[Column], Layout]] = {}

    def of(self, columns: Sequence[Column], formats: list[bool]) -> Layout:
        key = (id(columns), *formats)
        if key not in self._kept:
            if len(self._kept) >= _MOST_LAYOUTS:
                del self._kept[next(iter(self._kept))]
            self._kept[key] = columns, Layout(columns, formats, self._session)
        return self._kept[key][1]


def tag_for(done: Done, session: Connection) -> str | None:
    return "SHOW" if done.kind == "SHOW" and session.dialect == "postgres" else tag_of(done)


def tag_after_rows(tag: str | None, count: int) -> str:
    """Drivers take the row count from it."""
    if tag == "SHOW" or tag == "CALL":
        return tag
    is_change = tag is not None and tag.startswith(("INSERT", "UPDATE", "DELETE"))
    return f"{tag.rpartition(' ')[0] if tag and is_change else 'SELECT'} {count}"
