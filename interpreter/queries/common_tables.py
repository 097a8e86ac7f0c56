"""WITH. As in SQL Server, a common table is not stored: each use compiles and runs its query."""

from collections.abc import Callable
from functools import partial
from itertools import count

from dialogsql.engine.errors import limit_exceeded
from dialogsql.grammar import nodes
from dialogsql.interpreter.names import find_object
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.recursion import recursive_relation, refers_to
from dialogsql.interpreter.queries.relations import Reading, Relation
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.queries.sources import query_relation
from dialogsql.interpreter.scopes import Scope

MAX_USES = 10_000  # each table that uses the one before it twice doubles the count


def with_common_tables(clause: nodes.With | None, outer: Scope) -> Scope:
    if clause is None:
        return outer
    scope = QueryScope(outer)
    declared = {namespace.prefix or "": namespace.uri for namespace in clause.namespaces}
    scope.xml_namespaces = {**scope.xml_namespaces, **declared}
    uses = count(1)
    seen = set()
    for table in clause.tables:
        name = table.name.lower()
        if name in seen:
            raise compile_error(table, 239, f'WITH defines "{table.name}" twice', "42712")
        seen.add(name)
        home = scope.without_sources()  # sees the tables before this one
        use = partial(_compile_use, table, clause, home, uses.__next__)
        scope.common_tables = {**scope.common_tables, name: use}
    return scope


def _compile_use(
    table: nodes.CommonTable,
    clause: nodes.With,
    home: QueryScope,
    count_use: Callable[[], int],
    user: QueryScope,
    reading: Reading,
) -> Relation:
    if count_use() > MAX_USES:
        raise limit_exceeded("the number of uses of common tables", f"{MAX_USES:,}", 8623)
    scope = QueryScope(home)
    scope.max_recursion = user.max_recursion
    if refers_to(table.query, table.name):
        if isinstance(body := table.query.body, nodes.SetOperation):
            return recursive_relation(table, body, scope, is_postgres=clause.recursive)
        # In PostgreSQL, the name may also mean the table that this one hides.
        hides_one = find_object(nodes.Name(table.span, (table.name,)), scope)
        if not hides_one and table.name.lower() not in scope.common_tables:
            message = f'"{table.name}" uses itself, so it needs a first query and UNION ALL'
            raise compile_error(table, 252, message, "42P19")
    return query_relation(table.query, table.name, table.columns, scope, reading)
