"""How a view of PostgreSQL's catalog is defined. Each column is given with the name of its type."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import as_postgres_has_it
from dialogsql.interpreter.catalog.postgres_names import postgres_schema
from dialogsql.interpreter.catalog.postgres_types import schema_oid
from dialogsql.interpreter.catalog.routines import View
from dialogsql.interpreter.catalog.system_views import (
    POSTGRES_VIEWS,
    Field,
    Getter,
    Viewer,
    new_view,
)
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.values.postgres.types import built_in_type

OWNER_OID = 10


def view(
    name: str, items: Callable[[Viewer], Iterable[Any]], /, **columns: tuple[str, Getter]
) -> None:
    fields: dict[str, Field] = {}
    for column, (written, getter) in columns.items():
        kind = built_in_type(written)
        assert kind is not None, written
        fields[column] = kind, getter
    key = name if "." in name else f"pg_catalog.{name}"
    POSTGRES_VIEWS.add(key, new_view(key, items, None, fields))


class Seen(NamedTuple):
    """An object, or a part of one, with whoever is looking at it."""

    viewer: Viewer
    it: Any
    part: Any = None
    number: int = 0


def objects(*kinds: type) -> Callable[[Viewer], list[Seen]]:
    return lambda viewer: [
        Seen(viewer, each)
        for each in viewer.database.objects.all(viewer.transaction)
        if isinstance(each, kinds) and not each.is_built_in
    ]


def name_of(row: Seen) -> str:
    return str(as_postgres_has_it(row.it.name))


def schema_of(row: Seen) -> str:
    return postgres_schema(row.it)


def namespace_of(row: Seen) -> int:
    schema = row.viewer.database.schemas.get(row.viewer.transaction, row.it.schema)
    assert schema is not None
    return schema_oid(schema)


def columns_of(viewer: Viewer) -> Iterator[Seen]:
    for row in objects(Table, View)(viewer):
        columns = row.it.shape.columns if isinstance(row.it, Table) else row.it.columns
        yield from (Seen(viewer, row.it, each, number) for number, each in enumerate(columns, 1))


def constraints_of(viewer: Viewer) -> Iterator[Seen]:
    for row in objects(Table)(viewer):
        for number, each in enumerate(row.it.shape.definition.constraints, 1):
            if not isinstance(each, nodes.DefaultConstraint):
                yield Seen(viewer, row.it, each, number)


def constraint_kind(row: Seen) -> str:
    if isinstance(row.part, nodes.KeyConstraint):
        return "PRIMARY KEY" if row.part.primary else "UNIQUE"
    return "FOREIGN KEY" if isinstance(row.part, nodes.ForeignKey) else "CHECK"
