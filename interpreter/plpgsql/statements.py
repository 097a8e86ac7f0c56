"""Blocks, assignment, RETURN, and the SQL inside a body. IF is T-SQL's own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import chain, repeat

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_expression, located
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Action, Jump, Step, control, statement
from dialogsql.interpreter.output import Column, ResultSet, Row
from dialogsql.interpreter.plpgsql import variables
from dialogsql.interpreter.plpgsql.variables import compile_store, key_of, shape_key
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.steps import compile_step
from dialogsql.interpreter.values.types import BOOLEAN, NULL_TYPE, Family, SqlType, Value, record

FOUND = key_of("found")
RESULT = "return value"  # the variable that RETURN sets

_RETURN = Jump("RETURN")


def _with_variables(scope: Scope, changed: dict[str, SqlType]) -> Scope:
    inner = copy(scope)
    inner.variables = scope.variables | changed
    return inner


@control(nodes.Steps)
def steps(node: nodes.Steps, scope: Scope) -> Step:
    compiled = []
    declared = list(_staged(node.locals, scope))
    for local in declared:
        scope = declare(local, scope)
        if local.value is not None:
            first = nodes.Assign(local.span, nodes.Name(local.span, (local.name,)), local.value)
            compiled.append(_for_each_shape(first, scope))
    compiled += [_for_each_shape(each, scope) for each in node.statements]
    fresh = _unset(declared)
    emptied = _unset(each for each in declared if each.value is None)

    def run(frame: Frame) -> Jump | None:
        hidden = {key: frame.values.get(key, unset) for key, unset in fresh.items()}
        frame.values.update(hidden | emptied)  # a first value may read an outer block's
        for step in compiled:
            if jump := step(frame):
                return jump
        frame.values.update(hidden)
        return None

    return run


def _staged(declared: Iterable[nodes.Local], scope: Scope) -> Iterator[nodes.Local]:
    """In `a int := a + 1` the second is the outer `a`, so the value goes by way of another name."""
    for local in declared:
        if local.value is not None and key_of(local.name) in scope.variables:
            stage = replace(local, name=f"inner {local.name}")
            yield stage
            local = replace(local, value=nodes.Column(local.span, (stage.name,)))
        yield local


def _unset(declared: Iterable[nodes.Local]) -> dict[str, Value]:
    keys = [key_of(local.name) for local in declared]
    return dict.fromkeys(keys) | {shape_key(key): variables.UNSHAPED for key in keys}


def declare(local: nodes.Local, scope: Scope) -> Scope:
    """A scope that has this variable too."""
    if local.type is None:
        assert local.value is not None
        declared = compile_expression(local.value, scope).type
    else:
        declared = variables.declared_type(local.type, scope)
    key = key_of(local.name)
    inner = _with_variables(scope, {key: declared})
    inner.variables.pop(variables.required_key(key), None)
    if local.is_required:
        inner.variables[variables.required_key(key)] = BOOLEAN
    return inner


def _for_each_shape(node: nodes.Statement, scope: Scope) -> Step:
    """Compile a statement when it is reached, once for each set of shapes that the records have."""
    records = [key for key, each in scope.variables.items() if variables.takes_any_shape(each)]

    @cache
    def compiled(*shapes: SqlType) -> Step:
        return compile_step(node, _with_variables(scope, dict(zip(records, shapes, strict=True))))

    return lambda frame: compiled(*[frame.values[shape_key(key)] for key in records])(frame)


@statement(nodes.Assign)
def assign(node: nodes.Assign, scope: Scope) -> Action:
    value = compile_expression(node.value, scope)
    with located(node.value):
        store = compile_store(node.target, value.type, scope)
    return lambda frame: store(frame, value.evaluate(frame))


@control(nodes.ReturnValue)
def return_value(node: nodes.ReturnValue, scope: Scope) -> Step:
    if node.value is None:
        return lambda frame: _RETURN
    result = nodes.Name(node.span, (RESULT,))
    keep = compile_step(nodes.Assign(node.span, result, node.value), scope)
    return lambda frame: keep(frame) or _RETURN


@statement(nodes.Embedded)
def embedded(node: nodes.Embedded, scope: Scope) -> Action:
    inner = compile_step(node.statement, scope)
    session = scope.session
    store_for = cache(lambda columns: _row_store(node.targets, columns, scope))
    has_returning = bool(getattr(node.statement, "outputs", None))
    gives_rows = has_returning or isinstance(node.statement, nodes.Query)
    if gives_rows and not (node.targets or node.discards_rows):
        hint = "To keep the rows, add INTO. To discard those of a SELECT, write PERFORM instead."
        message = "query has no destination for result data"
        raise SqlError(UNNUMBERED, message, sqlstate="42601", hint=hint)
    if node.targets and not gives_rows:
        message = "INTO used with a command that cannot return data"
        raise SqlError(UNNUMBERED, message, sqlstate="42601", hint="Add RETURNING.")

    def run(frame: Frame) -> None:
        with session.capturing_results() as results:
            inner(frame)
        frame.values[FOUND] = session.row_count > 0
        if node.targets:
            store_for(tuple(results[-1].columns))(frame, _first_row(node, results[-1]))

    return run


def _first_row(node: nodes.Embedded, result: ResultSet) -> Row:
    if node.is_strict and not result.rows:
        raise SqlError(UNNUMBERED, "query returned no rows", sqlstate="P0002")
    if len(result.rows) > 1 and (node.is_strict or not isinstance(node.statement, nodes.Query)):
        hint = "Make sure the query returns a single row, or use LIMIT 1."
        raise SqlError(UNNUMBERED, "query returned more than one row", sqlstate="P0003", hint=hint)
    return result.rows[0] if result.rows else [None] * len(result.columns)


def _row_store(
    targets: Sequence[nodes.Name], columns: Sequence[Column], scope: Scope
) -> Callable[[Frame, Row], None]:
    """One row variable takes the whole row. Otherwise each target takes a column, or NULL."""
    first = targets[0]
    if len(first.parts) == 1 and scope.variables[key_of(first.name)].family is Family.RECORD:
        store = compile_store(first, record(columns), scope)
        return lambda frame, row: store(frame, tuple(row))
    types = chain((column.type for column in columns), repeat(NULL_TYPE))
    stores = [compile_store(target, next(types), scope) for target in targets]

    def store_each(frame: Frame, row: Row) -> None:
        for each, value in zip(stores, chain(row, repeat(None)), strict=False):
            each(frame, value)

    return store_each
