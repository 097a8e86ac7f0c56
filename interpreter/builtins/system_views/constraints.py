"""Views of indexes and constraints."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.builtins.system_views.columns import as_written, tables_in
from dialogsql.interpreter.builtins.system_views.objects import (
    DESCRIPTION,
    OBJECT_FIELDS,
    InternalTable,
    by_object_id,
    by_object_name,
    internal_tables,
)
from dialogsql.interpreter.catalog.foreign_keys import Link, links_from
from dialogsql.interpreter.catalog.shapes import Key
from dialogsql.interpreter.catalog.system_views import Field, Viewer, define_view
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.values.types import BIT, INT, NVARCHAR_MAX, SYSNAME, TINYINT, varchar

_INDEX_TYPES = ("HEAP", "CLUSTERED", "NONCLUSTERED")
_ACTIONS = ("NO ACTION", "CASCADE", "SET NULL", "SET DEFAULT")


class _IndexRow(NamedTuple):
    table: Table | InternalTable
    index_id: int  # 0 is a heap, and 1 a clustered index
    key: Key | None

    @property
    def kind(self) -> str | None:
        return None if self.key is None else self.key.kind

    @property
    def name(self) -> str | None:
        if isinstance(self.table, InternalTable):
            return "queue_clustered_index"
        return None if self.key is None else self.key.name


def indexes_of(table: Table) -> list[_IndexRow]:
    """The primary key is listed as clustered, unless an index asked to be."""
    keys = [key for key in table.shape.keys if key.kind != "FOREIGN KEY"]
    candidates = [key for key in keys if key.is_clustered] or [
        key for key in keys if key.kind == "PRIMARY KEY" and key.is_clustered is None
    ]
    first = candidates[0] if candidates else None
    others = enumerate((key for key in keys if key is not first), 2)
    return [
        _IndexRow(table, len(candidates[:1]), first),
        *(_IndexRow(table, *each) for each in others),
    ]


def _indexes(viewer: Viewer) -> list[_IndexRow]:
    of_tables = [row for table in tables_in(viewer) for row in indexes_of(table)]
    return of_tables + [_IndexRow(each, 1, None) for each in internal_tables(viewer)]


define_view(
    "sys.indexes",
    _indexes,
    object_id=(INT, lambda row: row.table.object_id, by_object_id),
    name=(SYSNAME, lambda row: row.name),
    index_id=(INT, lambda row: row.index_id),
    type=(TINYINT, lambda row: min(row.index_id, 2)),
    type_desc=(DESCRIPTION, lambda row: _INDEX_TYPES[min(row.index_id, 2)]),
    is_unique=(BIT, lambda row: bool(row.key and row.key.is_unique)),
    ignore_dup_key=(BIT, lambda row: bool(row.key and row.key.ignores_duplicates)),
    data_space_id=(INT, 1),
    is_primary_key=(BIT, lambda row: row.kind == "PRIMARY KEY"),
    is_unique_constraint=(BIT, lambda row: row.kind == "UNIQUE"),
    is_disabled=(BIT, 0),
    is_hypothetical=(BIT, 0),
    has_filter=(BIT, lambda row: bool(row.key and row.key.where)),
    filter_definition=(NVARCHAR_MAX, lambda row: row.key and as_written(row.key.where)),
)


class _KeyColumn(NamedTuple):
    owner: Any
    ordinal: int
    column_id: int
    referenced_column_id: int = 0


def _index_columns(viewer: Viewer) -> Iterator[_KeyColumn]:
    for index in _indexes(viewer):
        for ordinal, position in enumerate(index.key.columns if index.key else (), 1):
            yield _KeyColumn(index, ordinal, position + 1)


define_view(
    "sys.index_columns",
    _index_columns,
    object_id=(INT, lambda row: row.owner.table.object_id, by_object_id),
    index_id=(INT, lambda row: row.owner.index_id),
    index_column_id=(INT, lambda row: row.ordinal),
    column_id=(INT, lambda row: row.column_id),
    key_ordinal=(TINYINT, lambda row: row.ordinal),
    is_included_column=(BIT, 0),
)


class _ConstraintRow(NamedTuple):
    item: SchemaObject
    table: Table
    node: Any
    link: Link | None

    @property
    def is_disabled(self) -> bool:
        return not self.table.shape.is_enforced(self.node)


def _constraints(*kinds: type[nodes.Constraint]) -> Callable[[Viewer], Iterator[_ConstraintRow]]:
    def items(viewer: Viewer) -> Iterator[_ConstraintRow]:
        for table in tables_in(viewer):
            links = {id(link.constraint): link for link in links_from(table, viewer.transaction)}
            for node in table.shape.definition.constraints:
                key = qualified(table.schema, node.name or "")
                item = table.database.objects.get(viewer.transaction, key)
                if item is not None and isinstance(node, kinds):
                    yield _ConstraintRow(item, table, node, links.get(id(node)))

    return items


def _of_item(field: Field) -> Field:
    field_type, get = field[:2]
    return (field_type, lambda row: get(row.item)) if callable(get) else field


def _index_id(row: _ConstraintRow) -> int:
    indexes = indexes_of(row.table)
    return next(each.index_id for each in indexes if each.key and each.key.name == row.item.name)


_CONSTRAINT_FIELDS = {name: _of_item(field) for name, field in OBJECT_FIELDS.items()}
_CONSTRAINT_FIELDS["parent_object_id"] = (INT, lambda row: row.table.object_id, by_object_id)
define_view(
    "sys.key_constraints",
    _constraints(nodes.KeyConstraint),
    **_CONSTRAINT_FIELDS,
    unique_index_id=(INT, _index_id),
)
define_view(
    "sys.check_constraints",
    _constraints(nodes.CheckConstraint),
    **_CONSTRAINT_FIELDS,
    is_disabled=(BIT, lambda row: row.is_disabled),
    definition=(NVARCHAR_MAX, lambda row: as_written(row.node.condition)),
)
define_view(
    "sys.default_constraints",
    _constraints(nodes.DefaultConstraint),
    **_CONSTRAINT_FIELDS,
    parent_column_id=(INT, lambda row: row.table.shape.find(row.node.column) + 1),
    definition=(NVARCHAR_MAX, lambda row: as_written(row.node.value)),
)
define_view(
    "sys.foreign_keys",
    _constraints(nodes.ForeignKey),
    **_CONSTRAINT_FIELDS,
    referenced_object_id=(INT, lambda row: row.link.parent.table.object_id),
    is_disabled=(BIT, lambda row: row.is_disabled),
    delete_referential_action=(TINYINT, lambda row: _ACTIONS.index(row.node.on_delete)),
    delete_referential_action_desc=(DESCRIPTION, lambda row: row.node.on_delete.replace(" ", "_")),
    update_referential_action=(TINYINT, lambda row: _ACTIONS.index(row.node.on_update)),
    update_referential_action_desc=(DESCRIPTION, lambda row: row.node.on_update.replace(" ", "_")),
)


def _foreign_key_columns(viewer: Viewer) -> Iterator[_KeyColumn]:
    for row in _constraints(nodes.ForeignKey)(viewer):
        assert row.link is not None
        pairs = zip(row.link.child.key.columns, row.link.parent.key.columns, strict=True)
        for ordinal, (ours, theirs) in enumerate(pairs, 1):
            yield _KeyColumn(row, ordinal, ours + 1, theirs + 1)


define_view(
    "sys.foreign_key_columns",
    _foreign_key_columns,
    constraint_object_id=(INT, lambda row: row.owner.item.object_id),
    constraint_column_id=(INT, lambda row: row.ordinal),
    parent_object_id=(INT, lambda row: row.owner.table.object_id, by_object_id),
    parent_column_id=(INT, lambda row: row.column_id),
    referenced_object_id=(INT, lambda row: row.owner.link.parent.table.object_id),
    referenced_column_id=(INT, lambda row: row.referenced_column_id),
)

_CONSTRAINT_TYPES = {"PK": "PRIMARY KEY", "UQ": "UNIQUE", "F": "FOREIGN KEY", "C": "CHECK"}
define_view(
    "INFORMATION_SCHEMA.TABLE_CONSTRAINTS",
    _constraints(nodes.KeyConstraint, nodes.ForeignKey, nodes.CheckConstraint),
    CONSTRAINT_CATALOG=(SYSNAME, lambda row: row.table.database.name),
    CONSTRAINT_SCHEMA=(SYSNAME, lambda row: row.table.schema),
    CONSTRAINT_NAME=_CONSTRAINT_FIELDS["name"],
    TABLE_CATALOG=(SYSNAME, lambda row: row.table.database.name),
    TABLE_SCHEMA=(SYSNAME, lambda row: row.table.schema),
    TABLE_NAME=(SYSNAME, lambda row: row.table.name, by_object_name),
    CONSTRAINT_TYPE=(varchar(11), lambda row: _CONSTRAINT_TYPES[row.item.type_code]),
)


define_view(
    "INFORMATION_SCHEMA.REFERENTIAL_CONSTRAINTS",
    _constraints(nodes.ForeignKey),
    CONSTRAINT_CATALOG=(SYSNAME, lambda row: row.table.database.name),
    CONSTRAINT_SCHEMA=(SYSNAME, lambda row: row.table.schema),
    CONSTRAINT_NAME=_CONSTRAINT_FIELDS["name"],
    UNIQUE_CONSTRAINT_CATALOG=(SYSNAME, lambda row: row.table.database.name),
    UNIQUE_CONSTRAINT_SCHEMA=(SYSNAME, lambda row: row.link.parent.table.schema),
    UNIQUE_CONSTRAINT_NAME=(SYSNAME, lambda row: row.link.parent.key.name),
    MATCH_OPTION=(varchar(7), "SIMPLE"),
    UPDATE_RULE=(varchar(11), lambda row: row.node.on_update),
    DELETE_RULE=(varchar(11), lambda row: row.node.on_delete),
)


def _key_columns(viewer: Viewer) -> Iterator[_KeyColumn]:
    for row in _constraints(nodes.KeyConstraint, nodes.ForeignKey)(viewer):
        for ordinal, name in enumerate(row.node.columns, 1):
            yield _KeyColumn(row, ordinal, row.table.shape.position(name, row.node) + 1)


_KEY_COLUMN_FIELDS: dict[str, Field] = {
    "CONSTRAINT_CATALOG": (SYSNAME, lambda row: row.owner.table.database.name),
    "CONSTRAINT_SCHEMA": (SYSNAME, lambda row: row.owner.table.schema),
    "CONSTRAINT_NAME": (SYSNAME, lambda row: row.owner.item.name),
    "TABLE_CATALOG": (SYSNAME, lambda row: row.owner.table.database.name),
    "TABLE_SCHEMA": (SYSNAME, lambda row: row.owner.table.schema),
    "TABLE_NAME": (SYSNAME, lambda row: row.owner.table.name, by_object_name),
    "COLUMN_NAME": (SYSNAME, lambda row: row.owner.table.shape.columns[row.column_id - 1].name),
    "ORDINAL_POSITION": (INT, lambda row: row.ordinal),
}
define_view("INFORMATION_SCHEMA.KEY_COLUMN_USAGE", _key_columns, **_KEY_COLUMN_FIELDS)
