"""The table that a statement changes, which it may name through an alias, a CTE or a view."""

from collections.abc import Iterator, Sequence

from dialogsql.engine.errors import Aborts, UnsupportedError
from dialogsql.engine.rows import Values
from dialogsql.engine.suggestions import did_you_mean
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.catalog.routines import Routine
from dialogsql.interpreter.catalog.tables import Storage
from dialogsql.interpreter.compiler.queries.planner import plan_rows
from dialogsql.interpreter.compiler.query_scopes import Source, as_query_scope
from dialogsql.interpreter.compiler.relations import Reading
from dialogsql.interpreter.compiler.stored.reading import Stored, find_stored
from dialogsql.interpreter.dml.writing import writer_for
from dialogsql.interpreter.runtime.places import at, compile_error, located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Column


class Target:
    """`columns` are those that the statement sees, and `positions` the table's behind them."""

    def __init__(
        self,
        node: nodes.NamedTable,
        stored: Stored,
        columns: Sequence[Column],
        positions: Sequence[int | None],
        scope: Scope,
    ) -> None:
        _refuse_read_only(node, stored, scope)
        self.node = node
        self.name = node.alias or node.name.name
        self.stored = stored
        self.columns = columns
        self.positions = positions
        self.writer = writer_for(stored, scope)
        with located(node):
            stored.make_target()

    def open(self, storage: Storage) -> Transaction:
        """Comes first in a statement. Gives the transaction that its locks and changes go in."""
        if self.stored.isolated is not None:
            self.stored.isolated.before_writing()
        return self.writer.open(storage)

    def position(self, name: str, node: nodes.Node) -> int:
        """The table's column behind a name to which the statement gives a value."""
        for column, position in zip(self.columns, self.positions, strict=True):
            if column.name.lower() != name.lower():
                continue
            if position is None:
                message = f'column "{name}" is derived, so it cannot be given a value'
                raise compile_error(node, 4406, message, "0A000")
            if self.stored.shape.columns[position].computed is not None:
                message = f'column "{name}" is computed, so it cannot be given a value'
                raise compile_error(node, 271, message, "428C9")
            return position
        hint = did_you_mean(name, (column.name for column in self.columns))
        message = f'column "{name}" of table "{self.stored.name}" does not exist'
        raise compile_error(node, 207, message, "42703", hint)

    def distinct_positions(self, named: Sequence[tuple[str, nodes.Node]]) -> list[int]:
        positions: list[int] = []
        for name, node in named:
            if (position := self.position(name, node)) in positions:
                raise compile_error(node, 264, f'column "{name}" is given two values', "42701")
            positions.append(position)
        return positions

    @property
    def stored_columns(self) -> list[Column]:
        pairs = zip(self.columns, self.positions, strict=True)
        return [column for column, position in pairs if position is not None]

    def as_seen(self, row: Values) -> Values:
        """The values of `stored_columns` in a row of the table."""
        return tuple(row[position] for position in self.positions if position is not None)


def named_target(node: nodes.NamedTable, scope: Scope) -> Target:
    """The target of a statement that reads none of its rows."""
    stored = None if _is_common_table(node, scope) else find_stored(node.name, scope)
    if stored is None:
        refuse_queue(node, scope)
        return target_behind(
            plan_rows(node, None, scope, traced=True).scope.sources[0], node, scope
        )
    if node.hints:
        stored.read_as(Reading(hints=node.hints))
    return Target(node, stored, stored.columns, range(len(stored.columns)), scope)


def target_behind(source: Source, node: nodes.TableSource, scope: Scope) -> Target:
    origin = source.relation.origin
    if origin is None:
        if isinstance(node, nodes.NamedTable) and str(node.name).lower().startswith("sys."):
            raise compile_error(node, 259, "a system view cannot be changed", "42809")
        message = f'changing rows through "{source.name}" is not supported'
        hint = "It must read one table, with no join, grouping, DISTINCT or UNION."
        error = UnsupportedError(4405, message, sqlstate="0A000", hint=hint, aborts=Aborts.SCOPE)
        raise at(node.span, error)
    if not isinstance(node, nodes.NamedTable):
        node = nodes.NamedTable(node.span, nodes.Name(node.span, (source.name,)))
    return Target(node, origin.table, source.columns, origin.positions, scope)


def place_in_from(
    target: nodes.NamedTable, source: nodes.TableSource | None
) -> tuple[nodes.TableSource, nodes.TableSource]:
    """The part of FROM that the target stands for, and a FROM that has it."""
    if source is None:
        return target, target
    parts = list(_parts(source)) if target.alias is None else []
    name = target.name.name.lower()
    is_bare = isinstance(target.name, nodes.Variable) or len(target.name.parts) == 1
    by_alias = [each for each in parts if is_bare and (each.alias or "").lower() == name]
    by_name = [each for each in parts if _same_table(each, target)]
    matches = by_alias or [each for each in by_name if each.alias is None] or by_name
    if len(matches) > 1:
        message = f'table "{target.name.name}" is in FROM more than once'
        raise compile_error(target, 8154, message, "42712", "Name the one to change by its alias.")
    if matches:
        return matches[0], source
    return target, nodes.Joined(
        source.span, target, (nodes.Join(source.span, "CROSS", source, None),)
    )


def _parts(source: nodes.TableSource) -> Iterator[nodes.NamedTable | nodes.DerivedTable]:
    if isinstance(source, nodes.Joined):
        for each in (source.first, *(join.source for join in source.joins)):
            yield from _parts(each)
    elif isinstance(source, nodes.NamedTable | nodes.DerivedTable):
        yield source


def _same_table(part: nodes.TableSource, target: nodes.NamedTable) -> bool:
    if not isinstance(part, nodes.NamedTable) or part.name.name.lower() != target.name.name.lower():
        return False
    if isinstance(part.name, nodes.Variable) or isinstance(target.name, nodes.Variable):
        return True
    ours, theirs = (
        ((each.database or "").lower(), (each.schema or "dbo").lower())
        for each in (part.name, target.name)
    )
    return ours == theirs


def _is_common_table(node: nodes.NamedTable, scope: Scope) -> bool:
    return str(node.name).lower() in as_query_scope(scope).common_tables


def refuse_queue(node: nodes.TableSource, scope: Scope) -> None:
    if not isinstance(node, nodes.NamedTable) or isinstance(node.name, nodes.Variable):
        return
    found = None if _is_common_table(node, scope) else find_object(node.name, scope)
    if found is not None and found.type_code == "SQ":
        message = f'queue "{found.name}" cannot be the target of INSERT, UPDATE or DELETE'
        hint = "SEND puts a message in a queue, and RECEIVE takes one out."
        raise compile_error(node, 416, message, "42809", hint)


def _refuse_read_only(node: nodes.NamedTable, stored: Stored, scope: Scope) -> None:
    if stored.table is not None:
        return
    if not stored.name.startswith("@"):
        raise compile_error(
            node, 286, f'"{node.name}" shows a trigger its rows, and cannot be changed', "42809"
        )
    for parameter in scope.routine.parameters if isinstance(scope.routine, Routine) else ():
        is_parameter = isinstance(parameter, nodes.ParameterDefinition)
        if is_parameter and parameter.variable.key == stored.name.lower():
            message = f"the table-valued parameter {stored.name} is READONLY"
            raise compile_error(node, 10700, message, "42809")
