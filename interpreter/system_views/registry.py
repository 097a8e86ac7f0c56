"""The one way to define a system view: where its items come from, and a getter for each column.

    define_view(
        "sys.schemas",
        lambda viewer: viewer.database.schemas.all(viewer.transaction),
        name=(SYSNAME, lambda schema: schema.name),
        principal_id=(INT, 1),
    )

A getter is a function of the item, or a constant.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from dialogsql.engine.clock import as_datetime
from dialogsql.engine.databases import Database
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.names import database_of
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.queries.relations import Key, Relation
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.values.types import BIT, SqlType, Value

Field = tuple[SqlType, Callable[[Any], Value] | int | str | bytes | datetime | None]


class Viewer(NamedTuple):
    """Who is looking, and at which database."""

    session: Session
    transaction: Transaction
    database: Database


class SystemView(NamedTuple):
    name: str
    items: Callable[[Viewer], Iterable[Any]]
    columns: list[Column]
    getters: list[Callable[[Any], Value]]
    find: Callable[[Viewer, Value], Iterable[Any]] | None

    def rows(self, items: Iterable[Any]) -> list[Row]:
        return [tuple([get(item) for get in self.getters]) for item in items]


_VIEWS: dict[str, SystemView] = {}


def define_view(
    view: str,
    items: Callable[[Viewer], Iterable[Any]],
    find: Callable[[Viewer, Value], Iterable[Any]] | None = None,
    /,
    **fields: Field,
) -> None:
    """`find` gives the items whose first column has a value, with no scan."""
    columns = [Column(name, field[0]) for name, field in fields.items()]
    getters = [_getter(field) for field in fields.values()]
    _VIEWS[view.lower()] = SystemView(view, items, columns, getters, find)


def unknown(**types: SqlType) -> dict[str, Field]:
    """Columns about what we do not keep, which are always NULL."""
    return {name: (column_type, None) for name, column_type in types.items()}


def _getter(field: Field) -> Callable[[Any], Value]:
    column_type, get = field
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


@cache
def all_views() -> dict[str, SystemView]:
    package = importlib.import_module(__name__.rpartition(".")[0])
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return _VIEWS


def find_view(name: nodes.Name) -> SystemView | None:
    schema, view = (name.schema or "dbo").lower(), name.name.lower()
    if schema == "dbo" and view.startswith("sys"):  # sysobjects and its like
        schema = "sys"
    if name.schema is None and view.startswith("pg_"):
        schema = "pg_catalog"
    if schema not in ("sys", "information_schema", "pg_catalog"):
        return None
    return all_views().get(f"{schema}.{view}")


def system_relation(name: nodes.Name, scope: Scope) -> Relation | None:
    view = find_view(name)
    if view is None or (database := database_of(name, scope)) is None:
        return None
    viewer = Viewer(scope.session, scope.transaction, database)

    def rows(frame: Frame) -> list[Row]:
        return view.rows(view.items(viewer))

    if (find := view.find) is None:
        return Relation(view.columns, rows)
    key = Key((0,), lambda frame, values: view.rows(find(viewer, values[0])))
    return Relation(view.columns, rows, [key])
