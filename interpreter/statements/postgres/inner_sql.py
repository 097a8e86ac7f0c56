"""The SQL inside a body, written out or given to EXECUTE, and where its rows go."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain, repeat
from typing import NamedTuple

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source
from dialogsql.interpreter.catalog.routines import PostgresFunction
from dialogsql.interpreter.compiler.declarations import declare_all
from dialogsql.interpreter.compiler.dynamic_sql import file_of_text
from dialogsql.interpreter.compiler.expressions.dispatch import compile_expression
from dialogsql.interpreter.compiler.plpgsql.running import FOUND, ROW_COUNT
from dialogsql.interpreter.compiler.plpgsql.variables import (
    assigner,
    compile_store,
    set_locals,
    with_label_joined,
)
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, statement
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.runtime.parsing import parse_repeated
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.steps import compile_step
from dialogsql.interpreter.values.conversions import as_text
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.types import (
    NULL_TYPE,
    Column,
    Family,
    Row,
    Value,
    record,
    settled,
)

CHANGES = (nodes.Insert, nodes.Update, nodes.Delete)
_ENDS_A_TRANSACTION = (nodes.StartTransaction, nodes.Commit, nodes.Rollback, nodes.Savepoint)

StoreRow = Callable[[Frame, Row], None]


class Outcome(NamedTuple):
    result: ResultSet | None
    row_count: int


def main_part(node: nodes.Statement) -> nodes.Statement:
    return node.statement if isinstance(node, nodes.WithStatement) else node


def gives_rows(node: nodes.Statement) -> bool:
    node = main_part(node)
    return isinstance(node, nodes.Query) or bool(getattr(node, "outputs", None))


def compile_inner(node: nodes.Statement, scope: Scope) -> Callable[[Frame], Outcome]:
    routine, session = scope.routine, scope.session
    may_write = (
        not isinstance(routine, PostgresFunction) or routine.definition.volatility == "VOLATILE"
    )
    if isinstance(main_part(node), CHANGES) and not may_write:
        message = (
            f"{type(main_part(node)).__name__.upper()} is not allowed in a non-volatile function"
        )
        raise SqlError(UNNUMBERED, message, sqlstate="0A000")
    step = compile_step(node, scope)

    def run(frame: Frame) -> Outcome:
        with session.capturing_results() as results:
            step(frame)
        return Outcome(results[-1] if results else None, session.last.row_count)

    return run


@statement(nodes.DynamicStatement)
def execute(node: nodes.DynamicStatement, scope: Scope) -> Action:
    """The text sees its arguments as $1, $2 and so on, and none of the body's variables."""
    session = scope.session
    text = as_text(compile_expression(node.text, scope), scope.rules)
    arguments = [compile_expression(each, scope) for each in node.arguments or ()]

    def run(frame: Frame) -> int:
        if (written := text.evaluate(frame)) is None:
            raise SqlError(UNNUMBERED, "query string argument of EXECUTE is null", sqlstate="22004")
        statements, _ = parse_repeated(Source(written, file_of_text(node.span)), None, POSTGRES)
        if any(isinstance(each, _ENDS_A_TRANSACTION) for each in statements):
            message = "EXECUTE of transaction commands is not implemented"
            raise SqlError(UNNUMBERED, message, sqlstate="0A000")
        inner, own = Scope(session, scope.routine, POSTGRES), Frame(session, frame.routine)
        inner.transition_tables, own.tables = scope.transition_tables, frame.tables
        declare_all(statements, inner)
        own.values = dict.fromkeys(inner.variables)
        for index, argument in enumerate(arguments):
            inner.variables[f"${index}"] = settled(argument.type)
            own.values[f"${index}"] = argument.evaluate(frame)
        for each in statements:
            compile_step(each, inner)(own)
        return session.last.row_count

    return run


@statement(nodes.Embedded)
def embedded(node: nodes.Embedded, scope: Scope) -> Action:
    inner = compile_inner(node.statement, scope)
    store_for = cache(lambda columns: row_store(node.targets, columns, scope))
    is_dynamic = isinstance(node.statement, nodes.DynamicStatement)
    if gives_rows(node.statement) and not (node.targets or node.discards_rows):
        hint = "To keep the rows, add INTO. To discard those of a SELECT, write PERFORM instead."
        message = "query has no destination for result data"
        raise SqlError(UNNUMBERED, message, sqlstate="42601", hint=hint)
    if node.targets and not (is_dynamic or gives_rows(node.statement)):
        raise _no_rows()

    def run(frame: Frame) -> None:
        result, count = inner(frame)
        set_locals(
            frame, scope, {ROW_COUNT: count} if is_dynamic else {ROW_COUNT: count, FOUND: count > 0}
        )
        if node.targets:
            if result is None:
                raise _no_rows()
            store_for(tuple(result.columns))(frame, _first_row(node, result))
            set_locals(frame, scope, {ROW_COUNT: count if is_dynamic else min(count, 1)})

    return run


def _no_rows() -> SqlError:
    message = "INTO used with a command that cannot return data"
    return SqlError(UNNUMBERED, message, sqlstate="42601", hint="Add RETURNING.")


def _first_row(node: nodes.Embedded, result: ResultSet) -> Row:
    if node.is_strict and not result.rows:
        raise SqlError(UNNUMBERED, "query returned no rows", sqlstate="P0002")
    if len(result.rows) > 1 and (node.is_strict or isinstance(main_part(node.statement), CHANGES)):
        hint = "Make sure the query returns a single row, or use LIMIT 1."
        raise SqlError(UNNUMBERED, "query returned more than one row", sqlstate="P0003", hint=hint)
    return result.rows[0] if result.rows else [None] * len(result.columns)


def row_store(targets: Sequence[nodes.Name], columns: Sequence[Column], scope: Scope) -> StoreRow:
    """One row variable takes the whole row. Otherwise each target takes a column, or NULL."""
    first = with_label_joined(targets[0].parts, scope)
    if len(first) == 1 and scope.locals[first[0].lower()].type.family is Family.RECORD:
        store = compile_store(targets[0], record(columns), scope)
        return lambda frame, row: store(frame, tuple(row))

    types = chain((column.type for column in columns), repeat(NULL_TYPE))
    stores = [compile_store(target, next(types), scope) for target in targets]

    def store_each(frame: Frame, row: Row) -> None:
        for each, value in zip(stores, chain(row, repeat(None)), strict=False):
            each(frame, value)

    return store_each


def rows_of(outcome: Outcome) -> ResultSet:
    if outcome.result is None:
        raise SqlError(UNNUMBERED, "this statement gives no rows to read", sqlstate="42P11")
    return outcome.result


def result_converter(
    columns: Sequence[Column], scope: Scope, *, is_sql: bool
) -> Callable[[Row], Value]:
    """From a query's row to the function's value. Only a function in SQL may cast to get there."""
    returns, types = scope.returns, scope.rules.types
    assert returns is not None
    assert types is not None
    given = [column.type for column in columns]
    is_whole = returns.family is not Family.RECORD or (
        is_sql and [each.family for each in given] == [Family.RECORD] and len(returns.fields) != 1
    )
    wanted = [returns] if is_whole else [kind for _, kind in returns.fields] or given
    pairs = list(zip(given, wanted, strict=False))
    if len(given) != len(wanted) or not all(types.fits(*pair, may_cast=is_sql) for pair in pairs):
        message = (
            "return type mismatch in function"
            if is_sql
            else "structure of query does not match function result type"
        )
        names = [", ".join(map(types.name_of, each)) for each in (given, wanted)]
        detail = f"The query gives ({names[0]}), and the function returns ({names[1]})."
        raise SqlError(UNNUMBERED, message, sqlstate="42P13" if is_sql else "42804", detail=detail)
    steps = [assigner(*pair, "return value", scope) for pair in pairs]
    if is_whole:
        return lambda row: steps[0](row[0])
    return lambda row: tuple([step(value) for step, value in zip(steps, row, strict=False)])


@statement(nodes.ReturnQuery)
def return_query(node: nodes.ReturnQuery, scope: Scope) -> Action:
    inner = compile_inner(node.statement, scope)
    is_sql = (
        isinstance(scope.routine, PostgresFunction) and scope.routine.definition.language == "sql"
    )
    converter_for = cache(lambda columns: result_converter(columns, scope, is_sql=is_sql))

    def run(frame: Frame) -> None:
        columns, rows = rows_of(inner(frame))
        convert = converter_for(tuple(columns))
        set_locals(frame, scope, {ROW_COUNT: len(rows), FOUND: bool(rows)})
        if scope.returns_set:
            frame.return_value += map(convert, rows)
        elif rows:
            frame.return_value = convert(rows[0])

    return run
