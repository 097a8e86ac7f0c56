"""A table's keys and indexes: from their definitions to the functions that give a row's key."""

import re
from collections.abc import Callable, Hashable, Sequence

from dialogsql.engine.errors import SqlError
from dialogsql.engine.indexes import UNLISTED, KeyOf
from dialogsql.engine.rows import Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.routines import functions_named
from dialogsql.interpreter.catalog.shapes import (
    Key,
    KeyExpressions,
    Shape,
    columns_used,
    default_name,
)
from dialogsql.interpreter.compiler.stored.row_expressions import RowExpressions, for_any_session
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.keys import equality_key
from dialogsql.interpreter.values.types import MAX, Family, SqlType, Value

_NOT_IMMUTABLE = re.compile(
    r"now|random|nextval|gen_random_\w+|current_\w+|\w+_timestamp|localtime\w*"
)


def keys_of(shape: Shape, scope: Scope) -> list[Key]:
    keys: list[Key] = []
    for node in shape.definition.constraints:
        if isinstance(node, nodes.KeyConstraint):
            key = _key(shape, node, "PRIMARY KEY" if node.primary else "UNIQUE", is_unique=True)
            if node.primary:
                _make_primary(shape, node, key, keys)
            keys.append(key)
        elif isinstance(node, nodes.ForeignKey):
            keys.append(_key(shape, node, "FOREIGN KEY", is_unique=False))
    for index in shape.indexes:
        key = _key(shape, index, "INDEX", is_unique=index.unique)
        if scope.is_postgres:
            keys.append(_postgres_index(shape, key, index, scope))
            continue
        keys.append(key if index.where is None else _filtered(shape, key, index.where, scope))
    for key in keys:
        for column in (shape.columns[position] for position in key.columns):
            if column.type.length == MAX:
                message = f'column "{column.name}" is {column.type}, which cannot be part of a key'
                scope.reject_as_tsql(shape.definition, 1919, message, "Give it a length.")
    if sum(bool(key.is_clustered) for key in keys) > 1:
        message = f'table "{shape.name}" can have only one clustered index'
        raise SqlError(1902, message, sqlstate="42P16")
    return keys


def _make_primary(shape: Shape, node: nodes.KeyConstraint, key: Key, earlier: list[Key]) -> None:
    if any(other.kind == key.kind for other in earlier):
        raise bad_definition(node, 8110, f'table "{shape.name}" can have only one primary key')
    for position in key.columns:
        column = shape.columns[position]
        if shape.definition.columns[position].nullable:
            message = f'column "{column.name}" allows NULL, so it cannot be in a primary key'
            raise bad_definition(node, 8111, message)
        shape.columns[position] = column._replace(nullable=False)


def _key(
    shape: Shape,
    node: nodes.KeyConstraint | nodes.ForeignKey | nodes.CreateIndex,
    kind: str,
    *,
    is_unique: bool,
) -> Key:
    positions = tuple(shape.position(name, node, 1911) for name in node.columns)
    if len(set(positions)) < len(positions):
        raise bad_definition(node, 1909, "a key cannot have the same column twice", "42701")
    for column in (shape.columns[position] for position in positions):
        if column.type.family is Family.XML:
            message = f'column "{column.name}" is xml, which cannot be part of a key'
            raise bad_definition(node, 1919, message)
    of_values, of_row = _key_functions(
        positions, [shape.columns[place].type for place in positions]
    )
    nulls_differ = shape.dialect.nulls_are_distinct and getattr(node, "nulls_differ", True)
    if nulls_differ and is_unique and kind != "PRIMARY KEY":
        of_row = _unless_null(of_row, positions)
    name = node.name or default_name(shape.name, node)
    key = Key(name, kind, positions, is_unique, None, of_values, of_row)
    if isinstance(node, nodes.ForeignKey):
        return key
    if isinstance(node, nodes.CreateIndex):
        for included in node.included:
            shape.position(included, node, 1911)
    return key._replace(is_clustered=node.clustered, ignores_duplicates=_ignores_duplicates(node))


def _ignores_duplicates(node: nodes.KeyConstraint | nodes.CreateIndex) -> bool:
    if not any((each.name, each.value) == ("IGNORE_DUP_KEY", "ON") for each in node.settings):
        return False
    if isinstance(node, nodes.CreateIndex) and not node.unique:
        raise bad_definition(node, 1916, "only a unique index can have IGNORE_DUP_KEY")
    if isinstance(node, nodes.CreateIndex) and node.where is not None:
        raise bad_definition(node, 10618, "a filtered index cannot have IGNORE_DUP_KEY")
    return True


def _filtered(shape: Shape, key: Key, where: nodes.Expression, scope: Scope) -> Key:
    # Any session's write evaluates this, in the middle of changing the row.
    for node in nodes.walk(where):
        if isinstance(node, nodes.Query | nodes.Call | nodes.SystemVariable):
            message = "the filter of an index can only compare columns with constants"
            raise bad_definition(node, 10735, message)
    expressions = RowExpressions(shape.name, shape.result_columns, scope)
    test = expressions.condition(where).evaluate
    frame = Frame(scope.session)

    def includes(values: Values) -> object:
        frame.rows[expressions.slot] = values
        return test(frame)

    return _only_where(key, where, includes)


def _only_where(key: Key, where: nodes.Expression, includes: Callable[[Values], object]) -> Key:
    def of_row(values: Values) -> Hashable:
        return key.of_row(values) if includes(values) else UNLISTED

    return key._replace(where=where, of_row=of_row, includes=includes)


def _postgres_index(shape: Shape, key: Key, index: nodes.CreateIndex, scope: Scope) -> Key:
    """Any session's write evaluates an index in the middle of changing a row, so it cannot wait."""
    parts = [*index.expressions, *([index.where] if index.where else [])]
    calls = [each for part in parts for each in nodes.walk(part) if isinstance(each, nodes.Call)]
    for call in calls:
        overloads = functions_named(call.name, scope)
        is_unsafe = overloads and all(
            each.definition.volatility != "IMMUTABLE" for each in overloads
        )
        if is_unsafe or (not overloads and _NOT_IMMUTABLE.fullmatch(call.name.name)):
            raise bad_definition(call, 10735, "functions in an index must be IMMUTABLE", "42P17")
    columns = shape.result_columns
    types, evaluate = for_any_session(index.expressions, shape.name, columns, scope)
    conditions = parts[len(index.expressions) :]
    _, test = for_any_session(conditions, shape.name, columns, scope, are_conditions=True)
    calls_users_function = any(functions_named(each.name, scope) for each in calls)
    if not index.unique and (index.expressions or calls_users_function):
        return key._replace(of_row=lambda row: UNLISTED, serves_queries=False)
    if calls_users_function:
        used = [shape.position(each.name, each) for part in parts for each in columns_used(part)]
        evaluate, test = _remembering(evaluate, used), _remembering(test, used)
    if index.expressions:
        of_columns, whole = key.of_row, _key_functions(tuple(range(len(types))), list(types))[0]

        def of_row(row: Values) -> Hashable:
            plain, values = of_columns(row), evaluate(row)
            is_left_out = plain is UNLISTED or (index.nulls_differ and None in values)
            return UNLISTED if is_left_out else (plain, whole(values))

        expressions = KeyExpressions(index.expressions, types, evaluate)
        key = key._replace(of_row=of_row, expressions=expressions, serves_queries=False)
    return key if index.where is None else _only_where(key, index.where, lambda row: test(row)[0])


def _remembering(
    evaluate: Callable[[Values], Values], used: list[int]
) -> Callable[[Values], Values]:
    """A user's function may give way. It runs when a row is checked, and never again for that."""
    known: dict[Hashable, Values] = {}

    def recall(row: Values) -> Values:
        arguments = tuple([row[position] for position in used])
        if arguments not in known:
            known[arguments] = evaluate(row)
        return known[arguments]

    return recall


def _key_functions(
    positions: tuple[int, ...], types: list[SqlType]
) -> tuple[Callable[[Sequence[Value]], Hashable], KeyOf]:
    folds = [equality_key(each) or _itself for each in types]
    if len(positions) == 1:
        fold, position = folds[0], positions[0]
        if fold is _itself:
            return (lambda values: values[0]), (lambda row: row[position])
        return (lambda values: fold(values[0])), (lambda row: fold(row[position]))

    def of_values(values: Sequence[Value]) -> Hashable:
        return tuple([each(value) for each, value in zip(folds, values, strict=True)])

    return of_values, lambda row: of_values([row[position] for position in positions])


def _unless_null(of_row: KeyOf, positions: tuple[int, ...]) -> KeyOf:
    """In PostgreSQL no NULL equals another, so a unique key leaves such rows out."""
    return lambda row: UNLISTED if any(row[each] is None for each in positions) else of_row(row)


def _itself(value: Value) -> Value:
    return value
