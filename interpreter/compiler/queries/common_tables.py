"""WITH. As in SQL Server, a common table is not stored: each use compiles and runs its query.

PostgreSQL runs one only once. That shows if it calls a function or locks rows, so in its dialect
such a table keeps its rows in a `Memo`, which lasts for one run of the query or the statement.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice

from dialogsql.engine.errors import limit_exceeded
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.compiler.limits import most_rows, too_many_rows
from dialogsql.interpreter.compiler.queries.recursion import (
    CompileQuery,
    recursive_relation,
    refers_to,
)
from dialogsql.interpreter.compiler.queries.sources import as_relation, reject_unnamed_columns
from dialogsql.interpreter.compiler.query_scopes import CommonTable, Memo, QueryScope
from dialogsql.interpreter.compiler.relations import (
    PLAIN_READING,
    AccessPath,
    Reading,
    ReadRequest,
    Relation,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Row

MAX_USES = 10_000  # each table that uses the one before it twice doubles the count


def define_common_tables(
    clause: nodes.With, outer: Scope, compile_query: CompileQuery, memo: Memo | None = None
) -> QueryScope:
    scope = QueryScope(outer)
    declared = {namespace.prefix or "": namespace.uri for namespace in clause.namespaces}
    scope.xml_namespaces = {**scope.xml_namespaces, **declared}
    if clause.max_recursion is not None:
        scope.max_recursion = clause.max_recursion
    uses = count(1)
    seen = set()
    for table in clause.tables:
        name = table.name.lower()
        if name in seen:
            raise compile_error(table, 239, f'WITH defines "{table.name}" twice', "42712")
        seen.add(name)
        home = scope.without_sources()  # sees the tables before this one
        use: CommonTable = partial(_compile_use, table, clause, home, uses.__next__, compile_query)
        if memo is not None and _runs_once(table):
            use = _Materialized(use, memo)
        scope.common_tables = {**scope.common_tables, name: use}
    return scope


def _compile_use(
    table: nodes.CommonTable,
    clause: nodes.With,
    home: QueryScope,
    count_use: Callable[[], int],
    compile_query: CompileQuery,
    user: QueryScope,
    reading: Reading,
) -> Relation:
    if count_use() > MAX_USES:
        raise limit_exceeded("the number of uses of common tables", f"{MAX_USES:,}", 8623)
    scope = QueryScope(home)
    scope.max_recursion = user.max_recursion
    if (clause.recursive or not scope.is_postgres) and refers_to(table.query, table.name):
        if isinstance(body := table.query.body, nodes.SetOperation):
            dialect = scope.dialect if scope.is_postgres else scope.session.dialect.for_tsql
            dialect = dialect.for_syntax(is_postgres=clause.recursive)
            return recursive_relation(table, body, scope, dialect, compile_query)
        # In PostgreSQL, the name may also mean the table that this one hides.
        hides_one = find_object(nodes.Name(table.span, (table.name,)), scope)
        if not hides_one and table.name.lower() not in scope.common_tables:
            message = f'"{table.name}" uses itself, so it needs a first query and UNION ALL'
            raise compile_error(table, 252, message, "42P19")
    query = compile_query(table.query, scope, reading)
    reject_unnamed_columns(query, table.columns, table, scope)
    return as_relation(query, table.name, table.columns, table.query, scope)


def _runs_once(table: nodes.CommonTable) -> bool:
    return table.is_materialized is True or any(
        isinstance(part, nodes.Call) or (isinstance(part, nodes.NamedTable) and part.hints)
        for part in nodes.walk(table.query)
    )


class _Materialized:
    """All uses share one run of the query, which goes only as far as the furthest of them."""

    def __init__(self, compile_use: CommonTable, memo: Memo) -> None:
        self._compile_use = compile_use
        self._memo = memo
        self._relation: Relation | None = None
        self._reads: frozenset[int] = frozenset()

    def __call__(self, user: QueryScope, reading: Reading) -> Relation:
        if self._relation is None:
            mark = user.mark()
            self._relation = self._shared(self._compile_use(user, PLAIN_READING))
            self._reads = user.reads_since(mark)
        user.reads += self._reads
        return self._relation

    def _shared(self, inner: Relation) -> Relation:
        width = len(inner.columns)
        all_rows, limit = inner.read(ReadRequest(range(width))).rows, most_rows(width)
        run: Callable[[Frame], tuple[list[Row], Iterator[Row]]]
        run = self._memo.once(lambda frame: ([], iter(all_rows(frame))))

        def rows(frame: Frame) -> Iterator[Row]:
            kept, rest = run(frame)
            for position in range(limit):
                if position == len(kept):
                    kept += islice(rest, 1)
                if position == len(kept):
                    return
                yield kept[position]
            raise too_many_rows(limit)

        return Relation(inner.columns, lambda request: AccessPath(rows, is_direct=False))
