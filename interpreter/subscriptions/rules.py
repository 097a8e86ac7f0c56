"""The manual's rules for a query that subscribes. They are those of an indexed view."""

from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.catalog.routines import UserFunction, options_of
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.compiler.expressions.calls import find_built_in
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
)
from dialogsql.interpreter.compiler.functions import AGGREGATES
from dialogsql.interpreter.compiler.query_scopes import QueryScope, Source
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Family

_NONDETERMINISTIC = frozenset(
    {"GETDATE", "GETUTCDATE", "CURRENT_TIMESTAMP", "SYSDATETIME", "SYSUTCDATETIME", "DATENAME"}
    | {"SYSDATETIMEOFFSET", "NEWID", "NEWSEQUENTIALID", "RAND", "CRYPT_GEN_RANDOM", "FORMAT"}
    | {"APP_NAME", "HOST_NAME", "SUSER_NAME", "SUSER_SNAME", "USER_NAME", "SYSTEM_USER"}
    | {"CURRENT_USER", "SESSION_USER", "SESSION_CONTEXT", "CONTEXT_INFO", "SCOPE_IDENTITY"}
    | {"DB_ID", "DB_NAME", "OBJECT_ID", "OBJECT_NAME", "SCHEMA_ID", "SCHEMA_NAME"}
)
_LARGE_OBJECTS = ("text", "ntext", "image")
_COMPARISONS = (nodes.Comparison, nodes.Between, nodes.InList)


class BrokenRuleError(Exception):
    def __init__(self, rule: str, fix: str, info: str = "query") -> None:
        self.rule = rule  # follows "because"
        self.fix = fix
        self.info = info


class Reading(NamedTuple):
    """A query that keeps the rules: it joins these tables, and keeps the rows that pass these."""

    scope: QueryScope
    tables: dict[Source, Table]
    conditions: list[nodes.Expression]


def check_query(query: nodes.Query, scope: Scope) -> Reading:
    """The query must have compiled. Raises `BrokenRuleError`."""
    select = _plain_select(query)
    reading = Reading(QueryScope(scope), {}, list(_conjuncts(select.where)))
    _add_tables(select.source, reading)
    _check_select_list(select, reading.scope)
    for node in nodes.walk(query):
        _check_part(node, select, reading.scope)
    for condition in reading.conditions:
        _check_condition(condition, reading.scope)
    return reading


def _uses(feature: str, fix: str | None = None) -> BrokenRuleError:
    return BrokenRuleError(
        f"it uses {feature}", fix or f"Subscribe with a query without {feature}."
    )


def _plain_select(query: nodes.Query) -> nodes.Select:
    select = query.body
    if not isinstance(select, nodes.Select):
        raise _uses("UNION, EXCEPT or INTERSECT", "Subscribe with each SELECT by itself.")
    inner = (part for child in nodes.children(query) for part in nodes.walk(child))
    features = {
        "a subquery, a derived table or WITH": any(isinstance(each, nodes.Query) for each in inner),
        "DISTINCT": select.distinct,
        "TOP": select.top,
        "OFFSET": query.offset or query.limit,
        "INTO": select.into,
        "HAVING": select.having,
    }
    for feature, is_used in features.items():
        if is_used:
            raise _uses(feature)
    return select


def _conjuncts(condition: nodes.Expression | None) -> Iterator[nodes.Expression]:
    if isinstance(condition, nodes.And):
        for operand in condition.operands:
            yield from _conjuncts(operand)
    elif condition is not None:
        yield condition


def _add_tables(source: nodes.TableSource | None, reading: Reading) -> None:
    if isinstance(source, nodes.Joined):
        _add_tables(source.first, reading)
        for join in source.joins:
            if join.kind not in ("INNER", "CROSS"):
                raise _uses("APPLY" if "APPLY" in join.kind else "an outer join")
            _add_tables(join.source, reading)
            reading.conditions.extend(_conjuncts(join.condition))
        return
    if isinstance(source, nodes.Pivot | nodes.Unpivot):
        raise _uses("PIVOT or UNPIVOT")
    if not isinstance(source, nodes.NamedTable):
        raise BrokenRuleError("it does not read only tables", "Select straight from a table.")
    table = _base_table(source, reading.scope)
    if table in reading.tables.values():
        raise _uses("a self-join")
    added = reading.scope.add_source(source.alias or table.name, table.shape.result_columns)
    reading.tables[added] = table


def _base_table(source: nodes.NamedTable, scope: Scope) -> Table:
    name = source.name
    found = find_object(name, scope, follow_synonym=False) if isinstance(name, nodes.Name) else None
    if not isinstance(found, Table) or found.is_temporary or isinstance(name, nodes.Variable):
        noun = "system view" if found is None else found.noun
        noun = "temporary table" if isinstance(found, Table) else noun
        noun = "table variable" if isinstance(name, nodes.Variable) else noun
        raise BrokenRuleError(f'"{name.name}" is a {noun}', "Select straight from a table.")
    if name.schema is None or name.database is not None:
        rule = f'"{name}" is not a two-part name'
        raise BrokenRuleError(rule, f"Write {found.schema}.{found.name}, in the current database.")
    if any(column.computed for column in found.shape.columns):
        rule = f'table "{found.name}" has a computed column'
        raise BrokenRuleError(rule, "Compute the value in the query instead.")
    if "READPAST" in source.hints:
        raise _uses("READPAST")
    if {"NOLOCK", "READUNCOMMITTED"} & set(source.hints):
        raise BrokenRuleError("it reads uncommitted rows", "Take out NOLOCK.", "isolation")
    return found


def _check_select_list(select: nodes.Select, scope: QueryScope) -> None:
    seen: set[object] = set()
    for item in select.items:
        if isinstance(item, nodes.Star):
            raise _uses("*", "Name each column.")
        if isinstance(item, nodes.Assignment):
            continue
        value = item.expression
        column = scope.find_column(value) if isinstance(value, nodes.Column) else None
        name = item.alias or (column and column.column.name)
        if not name:
            raise BrokenRuleError("one of its columns has no name", "Give it an alias.")
        if name.lower() in seen or column in seen:
            raise BrokenRuleError(f'it selects "{name}" twice', "Select each column once.")
        seen.update(filter(None, [name.lower(), column]))


def _check_part(node: nodes.Node, select: nodes.Select, scope: QueryScope) -> None:
    match node:
        case nodes.SystemVariable():
            raise _uses(node.name, "Pass its value as a parameter.")
        case nodes.GroupingSets():
            raise _uses("CUBE, ROLLUP or GROUPING SETS")
        case nodes.NextValue():
            raise _uses("NEXT VALUE FOR")
        case nodes.Column() if found := scope.find_column(node):
            if found.column.type.name in _LARGE_OBJECTS:
                rule = f'column "{node.name}" is of type {found.column.type}'
                raise BrokenRuleError(rule, "Leave it out, or give it a (max) type.")
        case nodes.Call():
            _check_call(node, select, scope)


def _check_call(call: nodes.Call, select: nodes.Select, scope: QueryScope) -> None:
    name = str(call.name).upper()
    if call.over is not None:
        raise _uses("a window function")
    function = find_object(call.name, scope) if call.name.schema else None
    is_unbound = isinstance(function, UserFunction) and "SCHEMABINDING" not in options_of(function)
    if name in _NONDETERMINISTIC or is_unbound:
        rule = f"{call.name} is not deterministic"
        raise BrokenRuleError(rule, "Pass its value as a parameter.")
    if find_built_in(AGGREGATES, call.name) is None:
        return
    if name not in ("COUNT_BIG", "SUM") or not select.group_by:
        rule = f"it uses {name}" + ("" if select.group_by else " with no GROUP BY")
        raise BrokenRuleError(rule, "Only COUNT_BIG and SUM are allowed, and only with GROUP BY.")
    if name == "SUM" and _may_be_null(call.arguments[0], scope):
        raise BrokenRuleError("it sums what may be NULL", "Write SUM(ISNULL(..., 0)).")


def _may_be_null(node: nodes.Node, scope: QueryScope) -> bool:
    match node:
        case nodes.Column() if found := scope.find_column(node):
            return found.column.nullable
        case nodes.Call(arguments=(_, fallback)) if str(node.name).upper() == "ISNULL":
            return _may_be_null(fallback, scope)
    return any(_may_be_null(child, scope) for child in nodes.children(node))


def _check_condition(condition: nodes.Expression, scope: QueryScope) -> None:
    parts = list(nodes.walk(condition))
    for comparison in (part for part in parts if isinstance(part, _COMPARISONS)):
        for operand in nodes.children(comparison):
            assert isinstance(operand, nodes.Expression)
            if compile_expression(operand, scope).type.family is Family.FLOAT:
                raise BrokenRuleError("it compares a float or a real", "Compare a decimal.")
    is_constant = not any(isinstance(part, nodes.Column | nodes.Variable) for part in parts)
    if is_constant and not compile_condition(condition, scope).evaluate(Frame(scope.session)):
        raise BrokenRuleError(f"{condition.span.text} is never true", "Take that condition out.")
