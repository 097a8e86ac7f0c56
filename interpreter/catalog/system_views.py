"""The one way to define a system view: where its items come from, and a getter for each column.

    define_view(
        "sys.schemas",
        lambda viewer: viewer.objects(viewer.database.schemas),
        name=(SYSNAME, lambda schema: schema.name, by_name),
        principal_id=(INT, 1),
    )

A getter is a function of the item, or a constant. A third element says that the items can be
sought by that column, and is handed back to them in `Viewer.sought`.
"""

from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from dialogsql.engine.catalog import Namespace
from dialogsql.engine.clock import as_datetime
from dialogsql.engine.databases import Database
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.registry import Registry
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.keys import fold_case
from dialogsql.interpreter.values.types import BIT, Column, SqlType, Value

Getter = Callable[[Any], Value] | int | str | bytes | datetime | None
Field = tuple[SqlType, Getter] | tuple[SqlType, Getter, Any]
T = TypeVar("T")


class Viewer(NamedTuple):
    """Who is looking, and at which database."""

    session: Session
    transaction: Transaction
    database: Database
    sought: tuple[Any, Value] | None = None  # only the items with this key are needed

    def objects(self, namespace: Namespace[T]) -> list[T]:
        """The objects that are needed, where the key is one of the namespace's."""
        if self.sought is None:
            return namespace.all(self.transaction)
        keys_of, key = self.sought
        return namespace.having(
            self.transaction, keys_of, name_key(key) if isinstance(key, str) else key
        )

    @property
    def keywords(self) -> dict[str, Value]:
        """The same, where the key is the name of a parameter of the broker's `read`."""
        return dict([self.sought] if self.sought else [])


def name_key(name: str) -> str:
    return fold_case(name.rstrip(" "))


def by_name(item: Any) -> list[Hashable]:
    return [name_key(item.name)]


def by_id(item: Any) -> list[Hashable]:
    return [item.id]


class SystemView(NamedTuple):
    name: str
    items: Callable[[Viewer], Iterable[Any]]
    columns: list[Column]
    getters: list[Callable[[Any], Value]]
    keys: dict[int, Any]  # by position
    row_count: Callable[[Viewer], int] | None


SYSTEM_VIEWS: Registry[str, SystemView] = Registry()
POSTGRES_VIEWS: Registry[str, SystemView] = Registry()  # those of the `postgres` dialect


def define_view(
    view: str,
    items: Callable[[Viewer], Iterable[Any]],
    count: Callable[[Viewer], int] | None = None,
    /,
    **fields: Field,
) -> None:
    """A view that has a `count` gives its items lazily. Any other's are all taken at once."""
    SYSTEM_VIEWS.add(view.lower(), new_view(view, items, count, fields))


def new_view(
    view: str,
    items: Callable[[Viewer], Iterable[Any]],
    count: Callable[[Viewer], int] | None,
    fields: dict[str, Field],
) -> SystemView:
    columns = [Column(name, field[0]) for name, field in fields.items()]
    getters = [_getter(field) for field in fields.values()]
    keys = {position: field[2] for position, field in enumerate(fields.values()) if len(field) == 3}
    return SystemView(view, items, columns, getters, keys, count)


def unknown(**types: SqlType) -> dict[str, Field]:
    """Columns about what we do not keep, which are always NULL."""
    return {name: (column_type, None) for name, column_type in types.items()}


def _getter(field: Field) -> Callable[[Any], Value]:
    column_type, get = field[:2]
    if not callable(get):
        return lambda item: get
    if column_type is BIT:
        return lambda item: None if (flag := get(item)) is None else int(flag)
    return get


def moment(microseconds: int | None) -> datetime | None:
    """A time of the engine's clock as a datetime, which counts 300ths of a second."""
    if microseconds is None:
        return None
    ticks = (microseconds * 3 + 5_000) // 10_000
    return as_datetime((ticks * 10 + 1) // 3 * 1000)


def find_view(name: nodes.Name, *, in_postgres: bool = False) -> SystemView | None:
    schema, view = (name.schema or "dbo").lower(), name.name.lower()
    if schema == "dbo" and view.startswith("sys"):  # sysobjects and its like
        schema = "sys"
    if name.schema is None and view.startswith("pg_"):
        schema = "pg_catalog"
    if schema not in ("sys", "information_schema", "pg_catalog", "dialogsql"):
        return None
    key = f"{schema}.{view}"
    if in_postgres and schema not in ("sys", "dialogsql"):
        return POSTGRES_VIEWS.find(key)
    found = SYSTEM_VIEWS.find(key)
    return found or (POSTGRES_VIEWS.find(key) if schema == "pg_catalog" else None)
