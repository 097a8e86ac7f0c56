"""What the select list, HAVING and ORDER BY of one SELECT ask of the stages before them.

An aggregate, a window function or a table function compiles to a read of a slot. It also leaves
its work here, for the stage that will fill that slot.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.functions import Partition
from dialogsql.interpreter.compiler.query_scopes import ColumnReference, Source
from dialogsql.interpreter.compiler.relations import Rows, SortColumn
from dialogsql.interpreter.compiler.sorting import SortKey
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled, Evaluate
from dialogsql.interpreter.values.types import Value

SELECT_LIST = "the select list"
HAVING = "HAVING"
ORDER_BY = "ORDER BY"


class Aggregate(NamedTuple):
    collect: Evaluate  # what to keep of each row
    reduce: Callable[[list[Value], Frame], Value]
    counts_rows: bool = False  # it is COUNT(*)
    extreme: tuple[Source, SortColumn] | None = None  # the order in which a MIN or MAX comes first


class WindowCall(NamedTuple):
    partition_key: Evaluate
    order: Sequence[SortKey]
    frame: nodes.Frame | None
    arguments: Sequence[Evaluate]
    compute: Callable[[Partition, Frame], Sequence[Value]]
    only_counts: bool  # a ROW_NUMBER in no particular order, which need not see the rows first


class ColumnUse(NamedTuple):
    reference: ColumnReference
    node: nodes.Node
    clause: str


class Selection:
    def __init__(self, scope: Scope, grouping: Callable[[nodes.Call], Compiled] | None) -> None:
        self.grouping = grouping  # compiles GROUPING and GROUPING_ID
        self.aggregate_slot = next(scope.row_slots)
        self.window_slot = next(scope.row_slots)
        self.expansion_slot = next(scope.row_slots)
        self.aggregates: list[Aggregate] = []
        self.windows: list[WindowCall] = []
        self.expansions: list[Rows] = []  # table functions called as values
        self.bare_columns: list[ColumnUse] = []  # those outside any aggregate
        self.clause = SELECT_LIST
        self.enclosing_call: str | None = None  # what kind of call we are in the arguments of

    def note_column(self, reference: ColumnReference, node: nodes.Node) -> None:
        self.bare_columns.append(ColumnUse(reference, node, self.clause))

    @contextmanager
    def inside(self, kind: str) -> Iterator[None]:
        around, self.enclosing_call = self.enclosing_call, kind
        yield
        self.enclosing_call = around


def is_grouping_call(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Call) and str(node.name).upper() in ("GROUPING", "GROUPING_ID")
