"""ALTER and DROP."""

from typing import Any, NoReturn

from dialogsql.grammar import nodes
from dialogsql.grammar.builders import common, schema
from dialogsql.grammar.builders.registry import Options, RefusalError
from dialogsql.grammar.nodes import Expression, Name, Signature, Statement
from dialogsql.grammar.postgres.builders.definitions import TableConstraint
from dialogsql.grammar.postgres.builders.registry import builds, refuses, variant
from dialogsql.grammar.source import Span

refuses("refuse_row_security", "row security")
refuses("refuse_constraint_change", "ALTER CONSTRAINT")
refuses("refuse_generation_change", "changing how a column is generated")


def _column_change(
    span: Span, value: Any = None, using: Expression | None = None, *, change: str
) -> Any:
    return change, value, using


variant("new_type", _column_change, change="TYPE")
variant("new_default", _column_change, change="DEFAULT")
variant("nullable", _column_change, change="NULL")
variant("not_nullable", _column_change, change="NOT NULL")
variant("new_identity", _column_change, change="ADD IDENTITY")
variant("no_identity", _column_change, change="DROP IDENTITY")
variant("restart_identity", _column_change, change="RESTART")


@builds
def change_column(span: Span, name: str, change: tuple[Any, ...] | None) -> nodes.Node | None:
    return (change and nodes.ChangeColumn(span, name, *change)) or None


@builds
def add_column(span: Span, if_not_exists: bool, definition: nodes.TableDefinition) -> nodes.Node:
    return nodes.AddColumn(span, if_not_exists, definition)


@builds
def add_constraint(span: Span, written: TableConstraint) -> nodes.Node:
    return nodes.AddConstraint(span, *written)


@builds
def move_table(span: Span, new_schema: str) -> nodes.Node:
    return nodes.RenameTable(span, None, new_schema)


@builds
def alter_table(
    span: Span, if_exists: bool, table: Name, actions: tuple[nodes.TableAction | None, ...]
) -> Statement:
    return nodes.AlterTable(span, if_exists, table, tuple(filter(None, actions)))


@builds
def alter_sequence(span: Span, if_exists: bool, name: Name, options: Options) -> Statement:
    sequence = schema.alter_sequence(span, name, options)
    return nodes.CreatePostgresSequence(span, sequence, options.get("OWNED"), if_exists)


@builds
def before_label(span: Span, label: str, is_before: bool = True) -> tuple[str, bool]:
    return label, is_before


variant("after_label", before_label, is_before=False)


@builds
def add_enum_value(
    span: Span, name: Name, if_not_exists: bool, label: str, place: tuple[str, bool] | None
) -> Statement:
    return nodes.AddEnumValue(span, name, if_not_exists, label, *(place or (None, False)))


@builds
def refuse_action(span: Span, *parts: Any) -> NoReturn:
    raise RefusalError(
        span, f"ALTER ... {common.words(span, *parts[:-1])}, for this kind of object,"
    )


@builds
def alter_sequence_object(
    span: Span, if_exists: bool, name: Name, new_name: str | None
) -> Statement:
    return nodes.AlterObject(span, "SEQUENCE", if_exists, Signature(span, name), new_name)


@builds
def alter_type(span: Span, name: Name, new_name: str | None) -> Statement:
    return nodes.AlterObject(span, "TYPE", False, Signature(span, name), new_name)


@builds
def rename_trigger(span: Span, name: Name, table: Name, new_name: str) -> Statement:
    return nodes.AlterObject(span, "TRIGGER", False, Signature(span, name), new_name, table)


@builds
def drop_trigger(span: Span, if_exists: bool, name: Name, table: Name, cascades: bool) -> Statement:
    return nodes.DropObjects(
        span, "TRIGGER", False, if_exists, (Signature(span, name),), cascades, table
    )


@builds
def drop_database(span: Span, if_exists: bool, name: Name, _: object) -> Statement:
    return nodes.Drop(span, "DATABASE", (name,), if_exists)
