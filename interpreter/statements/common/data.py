"""INSERT, UPDATE and DELETE."""

from collections.abc import Callable, Iterable, Iterator

from dialogsql.engine.errors import UNNUMBERED, Aborts, RetiredError, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.rows import spread
from dialogsql.interpreter.compiler.queries.compiler import compile_query, with_common_tables
from dialogsql.interpreter.compiler.queries.ordering import compile_top
from dialogsql.interpreter.dml.changing import plan_delete, plan_update
from dialogsql.interpreter.dml.inserting import Inserter
from dialogsql.interpreter.dml.outputs import OutputClause, OutputRun
from dialogsql.interpreter.dml.targets import named_target
from dialogsql.interpreter.dml.upserting import Upsert
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.recovery import failing_one_statement
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.steps import compile_step
from dialogsql.interpreter.values.types import Row

Rows = Callable[[Frame], Iterable[Row]]


@statement(nodes.Update)
def update(node: nodes.Update, scope: Scope) -> Action:
    return plan_update(node, scope)


@statement(nodes.Delete)
def delete(node: nodes.Delete, scope: Scope) -> Action:
    return plan_delete(node, scope)


@statement(nodes.Insert)
def insert(node: nodes.Insert, scope: Scope) -> Action:
    source = node.source
    if isinstance(source, nodes.Execute | nodes.ExecuteText):
        return _insert_results(node, source, scope)
    return _plan_insert(node, scope, lambda *given: _rows(source, *given))


def _plan_insert(
    node: nodes.Insert, scope: Scope, compile_rows: Callable[[Inserter, Scope], Rows]
) -> Action:
    scope = with_common_tables(node.with_clause, scope)
    target = named_target(node.target, scope)
    inserter = Inserter(target, None if node.source is None else node.columns, node.target)
    inserter.overrides = node.overrides
    if node.on_conflict is not None:
        inserter.upsert = Upsert(node.on_conflict, target, scope)
    # These come first, so that they can be described even if the source does not exist yet.
    clauses = [OutputClause(each, "INSERT", target, scope) for each in node.outputs]
    rows = compile_rows(inserter, scope)
    if node.top is not None:
        top, all_rows = compile_top(node.top, scope), rows
        rows = lambda frame: top(frame, all_rows(frame))  # noqa: E731
    if not clauses:
        return lambda frame: inserter.insert(frame, rows(frame))

    def run(frame: Frame) -> int:
        outputs = OutputRun(clauses)
        count = inserter.insert(frame, rows(frame), outputs.report)
        outputs.show()
        return count

    return run


def _rows(query: nodes.Query | None, inserter: Inserter, scope: Scope) -> Rows:
    if query is None:
        return lambda frame: [()]
    if isinstance(query.body, nodes.Values) and len(nodes.children(query)) == 1:
        if scope.is_postgres and len({len(spread(row, scope)) for row in query.body.rows}) > 1:
            raise compile_error(
                query, UNNUMBERED, "VALUES lists must all be the same length", "42601"
            )
        # Each value goes straight to its column's type, whatever the other rows have there.
        compiled = [inserter.values_row(row, scope) for row in query.body.rows]
        return lambda frame: ([evaluate(frame) for evaluate in row] for row in compiled)
    columns, rows = compile_query(query, scope)
    convert = inserter.converter([column.type for column in columns])

    def selected(frame: Frame) -> Iterator[Row]:
        yield from map(convert, rows(frame))

    return selected


def _insert_results(node: nodes.Insert, call: nodes.Statement, scope: Scope) -> Action:
    """INSERT ... EXEC, whose columns are known only once the call has run."""
    named_target(node.target, scope)
    execute = compile_step(call, scope)
    session = scope.session

    def run(frame: Frame) -> int | None:
        with session.control.nested(), session.capturing_results() as results:
            execute(frame)
            if session.control.depth == 0:
                message = "the procedure of an INSERT ... EXEC cannot end the transaction"
                raise SqlError(3915, message, sqlstate="2D000", aborts=Aborts.BATCH)
        session.running.statement = node

        def compile_rows(inserter: Inserter, scope: Scope) -> Rows:
            rows = [row for result in results for row in _converted(result, inserter)]
            return lambda frame: rows

        savepoint = session.transaction.savepoint()
        while True:
            try:
                return _plan_insert(node, scope, compile_rows)(frame)
            except RetiredError:  # only the insert starts afresh, or the procedure would run twice
                session.transaction.rollback_to(savepoint)

    return run


def _converted(result: ResultSet, inserter: Inserter) -> Iterable[Row]:
    with failing_one_statement():  # a misfit is found as it runs, so a CATCH can take it
        convert = inserter.converter([column.type for column in result.columns])
    return map(convert, result.rows)
