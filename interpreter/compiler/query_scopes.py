"""What names mean inside a query.

Each query level has a scope that holds its sources, and a name is sought from the innermost level
outwards. Scopes also note which slots of `Frame.rows` the compiled code reads, which is how we
know that a subquery is correlated, or where in a join a condition belongs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.relations import Reading, Relation, unindexed
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import Column, SqlType, Value

if TYPE_CHECKING:
    from dialogsql.interpreter.compiler.selection import Selection

T = TypeVar("T")
# Compiles one use of a name that WITH defined, given the scope of that use.
CommonTable = Callable[["QueryScope", Reading], Relation]


class Source:
    """A set of columns under a name. Its current row is `frame.rows[slot]`."""

    def __init__(
        self, name: str, columns: Sequence[Column], slot: int, qualified_only: bool
    ) -> None:
        self.name = name
        self.columns = columns
        self.slot = slot
        self.qualified_only = qualified_only
        self.used: set[int] = set()  # the positions that compiled code reads
        self.is_optional = False  # an outer join may put NULLs in place of its row
        # JOIN ... USING makes one column of two, and puts it first.
        self.hidden: set[int] = set()
        self.ranks: dict[int, tuple[int, ...]] = {}
        # These two are known for a source in FROM.
        self.node: nodes.TableSource | None = None
        self.relation = unindexed(columns, lambda frame: ())

    def positions_of(self, name: str) -> list[int]:
        sought = name.lower()
        return [at for at, column in enumerate(self.columns) if column.name.lower() == sought]

    def answers_to(self, qualifier: Sequence[str]) -> bool:
        """Whether this is the `t` of `t.column`, or of `dbo.t.column`."""
        if qualifier[-1].lower() != self.name.lower():
            return False
        if len(qualifier) == 1:
            return True
        node = self.node
        if not isinstance(node, nodes.NamedTable) or node.alias is not None:
            return False
        schema = node.name.schema if isinstance(node.name, nodes.Name) else None
        return schema is None or qualifier[-2].lower() in (schema.lower(), "")


class ColumnReference(NamedTuple):
    source: Source
    position: int

    @property
    def column(self) -> Column:
        return self.source.columns[self.position]


class FoundColumn(nodes.Column):
    """A column that nobody wrote, so it needs no name by which it can be found."""

    reference: ColumnReference


def visible_columns(sources: Sequence[Source]) -> list[ColumnReference]:
    """What `*` stands for."""
    found = [
        ColumnReference(source, position)
        for source in sources
        for position in range(len(source.columns))
        if position not in source.hidden
    ]
    if any(source.ranks for source in sources):
        found.sort(key=lambda each: each.source.ranks.get(each.position, (each.source.slot, 0)))
    return found


class SubqueryValues(NamedTuple):
    """What IN or EXISTS shows of an outer column: it equals one of the values of a subquery."""

    reference: ColumnReference
    type: SqlType
    values: Callable[[Frame], Iterable[Value]]
    estimate: Callable[[Frame], int]


class Mark(NamedTuple):
    """A moment during compilation."""

    reads_so_far: int
    first_new_slot: int


class Memo:
    """Results that are worked out when first needed, and kept in the frame until `forget`."""

    def __init__(self, scope: Scope) -> None:
        self._row_slots = scope.row_slots
        self.slots: list[int] = []

    def once(self, produce: Callable[[Frame], T]) -> Callable[[Frame], T]:
        slot = next(self._row_slots)
        self.slots.append(slot)

        def recall(frame: Frame) -> T:
            if (kept := frame.rows.get(slot)) is None:
                kept = frame.rows[slot] = (produce(frame),)
            return cast(T, kept[0])

        return recall

    def forget(self, frame: Frame) -> None:
        for slot in self.slots:
            frame.rows.pop(slot, None)


class QueryScope(Scope):
    def __init__(self, outer: Scope) -> None:
        # A level inherits these from the level around it, with all that a `Scope` has.
        self.common_tables: Mapping[str, CommonTable] = {}
        self.xml_namespaces: Mapping[str, str] = {}
        self.statement_memo: Memo | None = None  # None where nothing is evaluated repeatedly
        self.max_recursion: int | None = None  # OPTION (MAXRECURSION n)
        self.view_depth = 0  # how many views and inline functions we are inside
        self.changed_in_with: Sequence[nodes.Node] = ()  # the targets, if a WITH changes rows
        self.reads: list[int] = []
        vars(self).update(vars(outer))

        self.outer = outer if isinstance(outer, QueryScope) else None
        self.sources: list[Source] = []
        self.subquery_values: dict[nodes.Node, Callable[[], list[SubqueryValues]]] = {}
        self.aliases: Sequence[str] = ()  # of the select list, to explain a misplaced one
        self.selection: Selection | None = None  # set while aggregates are allowed

    def levels(self) -> Iterator[QueryScope]:
        level: QueryScope | None = self
        while level is not None:
            yield level
            level = level.outer

    def without_sources(self) -> QueryScope:
        """The scope of a derived table, which sees outer levels but not its neighbours."""
        apart = QueryScope(self)
        apart.outer = self.outer
        return apart

    def add_source(
        self, name: str, columns: Sequence[Column], *, qualified_only: bool = False
    ) -> Source:
        source = Source(name, columns, next(self.row_slots), qualified_only)
        self.sources.append(source)
        return source

    def find_source(self, qualifier: Sequence[str]) -> Source | None:
        for level in self.levels():
            for source in level.sources:
                if source.answers_to(qualifier):
                    return source
        return None

    def find_column(self, node: nodes.Column) -> ColumnReference | None:
        if isinstance(node, FoundColumn):
            return node.reference
        if self.variable_conflict == "use_variable" and node.parts[0].lower() in self.locals:
            return None
        if len(node.parts) > 1:
            source = self.find_source(node.parts[:-1])
            return _only_column(node, [source] if source else [])
        for level in self.levels():
            visible = [source for source in level.sources if not source.qualified_only]
            if found := _only_column(node, visible):
                return found
        return None

    def read(self, reference: ColumnReference, node: nodes.Node) -> Compiled:
        """Compile a use of a column, which `node` asks for."""
        source, position = reference
        source.used.add(position)
        if self.on_read is not None:
            self.on_read(source.node, reference.column, node)
        for level in self.levels():
            if level.selection is not None and source in level.sources:
                level.selection.note_column(reference, node)
        return self.read_slot(source.slot, position, reference.column.type)

    def read_slot(self, slot: int, position: int, value_type: SqlType) -> Compiled:
        self.reads.append(slot)
        return Compiled(value_type, lambda frame: frame.rows[slot][position])

    def mark(self) -> Mark:
        return Mark(len(self.reads), next(self.row_slots))

    def reads_since(self, mark: Mark) -> frozenset[int]:
        """The slots on which the code compiled since the mark depends, but for its own."""
        reads = self.reads[mark.reads_so_far :]
        return frozenset(slot for slot in reads if slot < mark.first_new_slot)


def as_query_scope(scope: Scope) -> QueryScope:
    return scope if isinstance(scope, QueryScope) else QueryScope(scope)


def _only_column(node: nodes.Column, sources: Sequence[Source]) -> ColumnReference | None:
    found = [
        ColumnReference(source, position)
        for source in sources
        for position in source.positions_of(node.name)
        if position not in source.hidden or len(node.parts) > 1
    ]
    if len(found) > 1:
        choices = dict.fromkeys(f"{each.source.name}.{each.column.name}" for each in found)
        hint = f"Write {' or '.join(choices)}." if len(choices) > 1 else None
        raise compile_error(node, 209, f'column "{node.name}" is ambiguous', "42702", hint)
    return found[0] if found else None
