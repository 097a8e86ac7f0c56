"""SELECT ... INTO. In T-SQL the new columns keep NOT NULL and IDENTITY, but no key or default."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import TypeGuard

from dialogsql.engine.rows import Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.user_types import ResolvedType
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries.compiler import compile_outermost
from dialogsql.interpreter.compiler.queries.headings import UNNAMED
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery, Selected
from dialogsql.interpreter.compiler.stored.reading import find_stored
from dialogsql.interpreter.dml.writing import table_writer
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.creation import create_table
from dialogsql.interpreter.values.type_names import parse_type
from dialogsql.interpreter.values.types import BIGINT, INT, ROWVERSION, Family, Row, binary


def compile_select_into(node: nodes.Query, target: nodes.Name, scope: Scope) -> Action:
    numbered = _identity_calls(node)
    query = compile_outermost(replace(node, body=_as_plain_query(node.body)), scope)
    if query.assigns:
        message = "a SELECT ... INTO cannot also set variables"
        raise compile_error(node, 194, message, "42601", severity=15)
    columns = [_column(query, at, node, target, scope) for at in range(len(query.columns))]
    for call, name in numbered:
        position = next(at for at, column in enumerate(columns) if column.name == name)
        columns[position] = _identity_column(call, name, scope)
    if sum(column.identity is not None for column in columns) > 1:
        message = f'"{target}" would have two identity columns'
        raise compile_error(node, 8109 if len(numbered) > 1 else 8108, message, "42P16")
    definition = nodes.TableDefinition(target.span, tuple(columns), ())
    all_rows, width = query.all_rows(), len(columns)

    def run(frame: Frame) -> int:
        rows = held(all_rows(frame), width)
        watch = scope.session.server.state.watch_ddl
        created = nodes.CreateTable(node.span, target, definition)
        with watch(created, scope) if watch else nullcontext():
            table = create_table(target, definition, scope)
            table.storage.store.load(_numbered(table, rows, scope, is_new=bool(numbered)))
        return len(rows)

    return run


def _numbered(table: Table, rows: list[Row], scope: Scope, *, is_new: bool) -> Iterator[Values]:
    """The rows, with the table's counter past their identity values or else supplying them."""
    position, width = table.shape.identity_position, len(table.shape.columns)
    counter, rules = table.storage.identity, table_writer(table, scope.session).rules
    for row in scope.session.engine.scheduler.paced(rows):
        values = list(row[:width])
        if position is not None and is_new:
            values[position] = rules.next_identity(counter, position)
        elif position is not None:
            counter.pass_over(int(values[position]))
        yield tuple(values)


def _column(
    query: CompiledQuery, position: int, node: nodes.Query, target: nodes.Name, scope: Scope
) -> nodes.ColumnDefinition:
    name, column_type, nullable = query.columns[position][:3]
    if name in (UNNAMED, ""):
        message = f'column {position + 1} of "{target}" would have no name'
        raise compile_error(node, 1038, message, "42601", "Give it an alias.", severity=15)
    if not query.columns[position].is_named:
        scope.reject_as_tsql(node, 1038, f'column {position + 1} of "{target}" would have no name')
    if column_type.family is Family.NULL or column_type == ROWVERSION:
        column_type = INT if column_type.family is Family.NULL else binary(8)
    written = ResolvedType(target.span, column_type.name, resolved=column_type)

    selected = query.selected[position] if isinstance(node.body, nodes.Select) else None
    shape = selected and _shape_behind(selected, scope)
    dialect = shape.dialect if shape else scope.dialect.for_table([column_type.name])
    if not (dialect.select_into_copies_rules and scope.dialect.select_into_copies_rules):
        return nodes.ColumnDefinition(target.span, name, written, nullable=True)
    if selected is None:
        return nodes.ColumnDefinition(target.span, name, written, nullable)
    identity = _inherited_identity(selected, shape, query, node) if shape else None
    nullable = nullable and not _is_never_null(selected.node)
    return nodes.ColumnDefinition(target.span, name, written, nullable, identity)


def _shape_behind(selected: Selected, scope: Scope) -> Shape | None:
    source = selected.reference and selected.reference.source
    if source is None or not isinstance(source.node, nodes.NamedTable):
        return None
    stored = find_stored(source.node.name, scope)
    return stored.shape if stored and stored.columns == list(source.columns) else None


def _inherited_identity(
    selected: Selected, shape: Shape, query: CompiledQuery, node: nodes.Query
) -> nodes.Identity | None:
    """It is lost in a join or a grouping, and if the column is listed twice."""
    assert selected.reference is not None
    assert isinstance(node.body, nodes.Select)
    is_plain = isinstance(node.body.source, nodes.NamedTable) and not node.body.group_by
    is_alone = sum(each.reference == selected.reference for each in query.selected) == 1
    return shape.columns[selected.reference.position].identity if is_plain and is_alone else None


def _is_never_null(node: nodes.Node) -> bool:
    match node:
        case nodes.Call(arguments=(_, otherwise)) if str(node.name).upper() == "ISNULL":
            return _is_never_null(otherwise)
    return isinstance(node, nodes.Literal) and node.value is not None


def _is_identity_call(item: nodes.Item) -> TypeGuard[nodes.SelectItem]:
    value = item.expression if isinstance(item, nodes.SelectItem) else None
    return isinstance(value, nodes.Call) and str(value.name).upper() == "IDENTITY"


def _identity_calls(node: nodes.Query) -> list[tuple[nodes.Call, str]]:
    items = node.body.items if isinstance(node.body, nodes.Select) else ()
    found = []
    for item in filter(_is_identity_call, items):
        assert isinstance(item.expression, nodes.Call)
        if item.alias is None:
            raise compile_error(item, 156, "IDENTITY(...) needs an alias", "42601", severity=15)
        found.append((item.expression, item.alias))
    return found


def _identity_column(call: nodes.Call, name: str, scope: Scope) -> nodes.ColumnDefinition:
    """IDENTITY(type [, seed, increment]), whose type is read as a column or a call."""
    given = [compile_as(each, BIGINT, scope) for each in call.arguments[1:]]
    if not call.arguments or len(given) not in (0, 2) or not all(each.constant for each in given):
        message = "write IDENTITY(type), or IDENTITY(type, seed, increment) with two constants"
        raise compile_error(call, 102, message, "42601", severity=15)
    column_type = parse_type(call.arguments[0].span.text)
    written = ResolvedType(call.span, column_type.name, resolved=column_type)
    identity = nodes.Identity(call.span, *(each.value or 0 for each in given))
    return nodes.ColumnDefinition(call.span, name, written, False, identity)


def _as_plain_query(body: nodes.QueryBody) -> nodes.QueryBody:
    """Without INTO, and with a placeholder for each IDENTITY(...)."""
    match body:
        case nodes.Query():
            return replace(body, body=_as_plain_query(body.body))
        case nodes.SetOperation():
            first = body.operands[0]
            first = (
                replace(first, into=None)
                if isinstance(first, nodes.Select)
                else _as_plain_query(first)
            )
            return replace(body, operands=(first, *body.operands[1:]))
        case nodes.Select():
            zero = nodes.Literal(body.span, "integer", 0)
            items = tuple(
                replace(each, expression=zero) if _is_identity_call(each) else each
                for each in body.items
            )
            return replace(body, into=None, items=items)
    return body
