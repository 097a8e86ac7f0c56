"""Columns, constraints, CREATE TABLE and ALTER TABLE.

A constraint written on a column is given that column's name, and joins the table's constraints.
"""

from copy import copy
from typing import NamedTuple, TypeVar

from dialogsql.grammar import nodes
from dialogsql.grammar.builders.registry import RefusalError, builds, refuses
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.nodes import Constraint, Expression, Name, TableDefinition
from dialogsql.grammar.scanner import Token
from dialogsql.grammar.source import Span

SomeRule = TypeVar("SomeRule", bound=nodes.Node)
Rule = Constraint | nodes.CreateIndex
Element = tuple[nodes.ColumnDefinition | None, list[Rule]]

refuses("refuse_table_as", "CREATE TABLE ... AS (use SELECT ... INTO)")
refuses("refuse_table_like", "CREATE TABLE ... (LIKE ...)")
refuses("refuse_deferrable", "a deferrable constraint")
refuses("refuse_key_expression", "an index on an expression")
refuses("refuse_alter_if_exists", "ALTER TABLE IF EXISTS")
refuses("refuse_enabling", "ENABLE ALWAYS, REPLICA or ROW LEVEL SECURITY")
refuses("refuse_column_change", "ALTER COLUMN ... TYPE, SET, ADD or DROP")
refuses("refuse_table_change", "ALTER TABLE ... RENAME or SWITCH")


class Change(NamedTuple):
    """A clause that completes the constraint before it: ON DELETE, ON UPDATE or a WITH."""

    span: Span
    kind: type[Rule] | tuple[type[Rule], ...]
    field: str
    value: object


@builds
def referential_action(span: Span, event: str, action: str) -> Change:
    field = f"on_{event.lower()}"
    return Change(span, nodes.ForeignKey, field, action.replace("RESTRICT", "NO ACTION"))


@builds
def with_values(span: Span) -> Change:
    return Change(span, nodes.DefaultConstraint, "with_values", True)


@builds
def key_settings(span: Span, given: tuple[nodes.Setting, ...]) -> Change:
    return Change(span, (nodes.KeyConstraint, nodes.CreateIndex), "settings", given)


@builds
def key_constraint(
    span: Span,
    name: str | None,
    primary: bool,
    clustered: bool | None,
    columns: tuple[str, ...] | None,
) -> Constraint:
    return nodes.KeyConstraint(span, name, primary, columns or (), clustered=clustered)


@builds
def inline_index(
    span: Span,
    name: str,
    unique: bool,
    clustered: bool | None,
    columns: tuple[str, ...] = (),
    included: tuple[str, ...] = (),
) -> Rule:
    if unique:
        return key_constraint(span, name, False, clustered, columns)
    no_table = Name(span, ("",))
    return nodes.CreateIndex(
        span, name, no_table, columns, False, clustered=bool(clustered), included=included
    )


@builds
def column_foreign_key(
    span: Span, name: str | None, table: Name, referenced: tuple[str, ...]
) -> Constraint:
    return nodes.ForeignKey(span, name, (), table, referenced)


@builds
def default_constraint(
    span: Span, name: str | None, value: Expression, column: str | None
) -> Constraint:
    return nodes.DefaultConstraint(span, name, column or "", value)


def _with(constraint: SomeRule, field: str, value: object) -> SomeRule:
    changed = copy(constraint)
    setattr(changed, field, value)
    return changed


def _constraints(options: tuple[object, ...], column: str | None) -> list[Rule]:
    found: list[Rule] = []
    for option in options:
        match option:
            case Change(span, kind, field, value):
                if not found or not isinstance(found[-1], kind):
                    raise ParseError("this clause does not follow its constraint", span, 156)
                found[-1] = _with(found[-1], field, value)
            case nodes.KeyConstraint() | nodes.ForeignKey() | nodes.CreateIndex() if (
                not option.columns
            ):
                if column is None:
                    raise ParseError("this constraint needs a list of columns", option.span, 8135)
                found.append(_with(option, "columns", (column,)))
            case nodes.DefaultConstraint(column=""):
                if column is None:
                    raise ParseError("this DEFAULT needs FOR and a column", option.span, 142)
                found.append(_with(option, "column", column))
            case Constraint() | nodes.CreateIndex():
                found.append(option)
    return found


@builds
def typed_column(
    span: Span, name: str, type: nodes.TypeName | None, options: tuple[object, ...]
) -> Element:
    nullable = identity = computed = collation = None
    for option in options:
        match option:
            case bool():
                if nullable is not None and nullable != option:
                    raise ParseError(f"column {name} is both NULL and NOT NULL", span, 8150)
                nullable = option
            case str():
                collation = option
            case nodes.Identity():
                identity = option
            case Expression():
                type, computed = None, option
    column = nodes.ColumnDefinition(span, name, type, nullable, identity, computed, collation)
    return column, _constraints(options, name)


@builds
def untyped_column(span: Span, name: str) -> Element:
    """T-SQL lets its row version go without a name, and then calls it after its type."""
    if name.lower() != "timestamp":
        raise ParseError(f"column {name} has no type", span, 173)
    return typed_column(span, name, nodes.TypeName(span, "rowversion", ()), ())


@builds
def computed_column(
    span: Span, name: str, value: Expression, options: tuple[object, ...]
) -> Element:
    return typed_column(span, name, None, (value, *options))


@builds
def table_constraints(span: Span, *options: object) -> Element:
    return None, _constraints(options, None)


@builds
def table_definition(span: Span, *elements: Element) -> TableDefinition:
    columns = tuple(column for column, _ in elements if column)
    rules = [rule for _, own in elements for rule in own]
    constraints = tuple(rule for rule in rules if isinstance(rule, Constraint))
    indexes = tuple(rule for rule in rules if isinstance(rule, nodes.CreateIndex))
    return TableDefinition(span, columns, constraints, indexes)


@builds
def create_table(
    span: Span,
    if_not_exists: bool,
    name: Name,
    definition: TableDefinition,
    given: tuple[nodes.Setting, ...] = (),
) -> nodes.CreateTable:
    return nodes.CreateTable(span, name, definition, if_not_exists, given)


@builds
def alter_table_add(
    span: Span, table: Name, check: bool | None, definition: TableDefinition
) -> nodes.AlterTableAdd:
    return nodes.AlterTableAdd(span, table, definition, check is not False)


@builds
def add_column(
    span: Span, table: Name, check: bool | None, if_not_exists: bool, added: TableDefinition
) -> nodes.AlterTableAdd:
    """ADD COLUMN is PostgreSQL's, where a default also fills the rows that are there."""
    constraints = tuple(
        _with(each, "with_values", True) if isinstance(each, nodes.DefaultConstraint) else each
        for each in added.constraints
    )
    definition = TableDefinition(added.span, added.columns, constraints)
    return nodes.AlterTableAdd(span, table, definition, check is not False, if_not_exists)


@builds
def enable_constraints(
    span: Span, table: Name, check: bool | None, enable: bool, names: tuple[str, ...]
) -> nodes.EnableConstraints:
    return nodes.EnableConstraints(span, table, names, enable, check is True)


@builds
def alter_table_drop(
    span: Span, table: Name, written: tuple[tuple[str | None, bool, str], ...]
) -> nodes.AlterTableDrop:
    """A name with no COLUMN or CONSTRAINT before it is of the same kind as the last."""
    kind, if_exists = "CONSTRAINT", False
    parts = []
    for own_kind, own_if_exists, name in written:
        if_exists = own_if_exists or (if_exists and own_kind is None)
        kind = own_kind or kind
        parts.append(nodes.DroppedPart(span, kind, name, if_exists))
    return nodes.AlterTableDrop(span, table, tuple(parts))


@builds
def alter_column(
    span: Span, table: Name, name: str, type: nodes.TypeName, options: tuple[object, ...]
) -> nodes.AlterColumn:
    column, constraints = typed_column(span, name, type, options)
    if column is None or constraints or column.identity:
        raise RefusalError(span, "a constraint or IDENTITY in ALTER COLUMN")
    return nodes.AlterColumn(span, table, column)


@builds
def tune_table(span: Span, table: Name, _: object) -> nodes.NoEffect:
    return nodes.NoEffect(span, "ALTER", "TABLE", table)


@builds
def set_table_options(span: Span, table: Name, rest: tuple[Token, ...]) -> nodes.NoEffect:
    words = ("SET", *(token.text for token in rest))
    return nodes.NoEffect(span, "ALTER", "TABLE", table, words=words)


@builds
def storage(span: Span, *lists: tuple[nodes.Setting, ...]) -> tuple[nodes.Setting, ...]:
    return tuple(setting for each in lists for setting in each)


@builds
def settings(span: Span, tokens: tuple[Token, ...]) -> tuple[nodes.Setting, ...]:
    """A setting's own list in parentheses is passed over."""
    groups: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.key == "(") - (token.key == ")")
        if token.key == "," and depth == 0:
            groups.append([])
        else:
            groups[-1].append(token)
    if not all(groups):
        raise ParseError("this list lacks an option", span)
    return tuple(old_setting(span, *group) for group in groups)


@builds
def old_setting(span: Span, name: Token, *rest: Token) -> nodes.Setting:
    place = Span(span.source, name.start, (name, *rest)[-1].end)
    return nodes.Setting(place, name.text.upper(), rest[1].text.upper() if len(rest) > 1 else "ON")
