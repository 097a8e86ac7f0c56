"""Calls, in an expression and in FROM. Built-in and users' functions are overloads side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.engine.suggestions import nearest
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.catalog.postgres_types import conversions_of
from dialogsql.interpreter.catalog.routines import UserFunction, functions_named
from dialogsql.interpreter.compiler.expressions.calls import refuse_aggregate_syntax
from dialogsql.interpreter.compiler.expressions.dispatch import (
    EXPRESSIONS,
    compile_expression,
    compiles_in_postgres,
)
from dialogsql.interpreter.compiler.folding import NO_ORDERING
from dialogsql.interpreter.compiler.functions import (
    OVERLOADS,
    SCALARS,
    TABLE_FUNCTIONS,
    WINDOW_FUNCTIONS,
    Aggregation,
    Function,
    Windowing,
    call_with_nulls,
)
from dialogsql.interpreter.compiler.postgres.absent import ABSENT_FUNCTIONS
from dialogsql.interpreter.compiler.postgres.overloads import Overload, Resolved
from dialogsql.interpreter.compiler.postgres.resolving import Written, is_left_open, resolve
from dialogsql.interpreter.compiler.postgres.routines import overload_of
from dialogsql.interpreter.compiler.purity import is_pure
from dialogsql.interpreter.compiler.queries.aggregates import (
    compile_aggregate,
    compile_aggregation,
    filtered,
)
from dialogsql.interpreter.compiler.queries.sources import POSTGRES_SOURCES, SOURCES, renamed
from dialogsql.interpreter.compiler.queries.windows import (
    aggregate_over,
    compile_window,
    failing_only_if_picked,
)
from dialogsql.interpreter.compiler.query_scopes import QueryScope, as_query_scope
from dialogsql.interpreter.compiler.relations import Reading, Relation, unindexed
from dialogsql.interpreter.compiler.selection import SELECT_LIST
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.comparisons import comparer
from dialogsql.interpreter.values.compiled import Compiled, Failing, Rules, is_null
from dialogsql.interpreter.values.postgres.resolution import shared_type
from dialogsql.interpreter.values.postgres.types import (
    BUILT_INS,
    UNKNOWN,
    failure,
    is_unknown,
    shown,
)
from dialogsql.interpreter.values.types import (
    BIGINT,
    INT,
    Column,
    Family,
    Row,
    SqlType,
    Value,
    record,
    settled,
)

_CHOOSERS = ("coalesce", "greatest", "least")
_PICKERS = ("LAG", "LEAD", "FIRST_VALUE", "LAST_VALUE")
_CALLS_OF_TSQL = ("newid", "db_name", "get_transmission_status")  # which the broker's scripts need


def _is_built_in(name: nodes.Name) -> bool:
    return name.schema in (None, "pg_catalog")


def overloads_named(name: nodes.Name, scope: Scope) -> list[Overload]:
    users = [overload_of(each, scope) for each in functions_named(name, scope)]
    labels = scope.database.labels
    built_in = [
        each
        for each in OVERLOADS.all().get(name.name, ())
        if (
            labels.get(scope.transaction, f"EXTENSION {each.extension}")
            if each.extension
            else _is_built_in(name)
        )
    ]
    return built_in + users


def _shared(name: nodes.Name, scope: Scope) -> bool:
    """Whether the main tables have the function. Those with lower-case names are PostgreSQL's."""
    if isinstance(find_object(name, scope), UserFunction):
        return True
    if not _is_built_in(name):
        return False
    found = SCALARS.find(name.name) or TABLE_FUNCTIONS.find(name.name)
    is_extension = any(each.extension for each in OVERLOADS.all().get(name.name, ()))
    return found is not None and not is_extension and name.name in (found.name, *_CALLS_OF_TSQL)


def written_arguments(node: nodes.Call, scope: Scope) -> Written:
    values, names = [], []
    for argument in node.arguments:
        if isinstance(argument, nodes.NamedArgument):
            names.append(argument.name)
        elif names:
            raise failure("42601", "positional argument cannot follow named argument")
        value = argument.value if isinstance(argument, nodes.NamedArgument) else argument
        compiled = compile_expression(value, scope)
        if (
            not scope.is_postgres
            and isinstance(value, nodes.Literal)
            and isinstance(value.value, str)
        ):
            compiled = compiled._replace(type=UNKNOWN)
        values.append(compiled)
    return Written(values, names, node.is_variadic)


def chosen(
    name: nodes.Name, overloads: Sequence[Overload], written: Written, scope: Scope
) -> tuple[Overload, Resolved]:
    is_open = _is_built_in(name) and is_left_open(name.name, written.values)
    found = 2 if is_open else resolve(overloads, written, scope)
    if isinstance(found, int):
        raise _no_function(name, written, is_ambiguous=found > 1, is_known=bool(overloads))
    return found


def _no_function(
    name: nodes.Name, written: Written, *, is_ambiguous: bool, is_known: bool
) -> SqlError:
    call = f"{name}({', '.join(shown(each.type) for each in written.values)})"
    casts = "You might need to add explicit type casts."
    if is_ambiguous:
        return failure("42725", f"function {call} is not unique", casts)
    if ABSENT_FUNCTIONS.fullmatch(name.name) and _is_built_in(name):
        return unsupported(f"the function {call}")
    hint = f"No function matches the given name and argument types. {casts}"
    extension = next((each.extension for each in OVERLOADS.all().get(name.name, ())), None)
    if extension and not is_known:
        hint = f'It comes with CREATE EXTENSION "{extension}".'
    elif not is_known and (match := nearest(name.name, OVERLOADS.all())) and match != name.name:
        hint = f"Did you mean {match}?"
    return failure("42883", f"function {call} does not exist", hint)


@compiles_in_postgres(nodes.Call)
def _call(node: nodes.Call, outer: Scope) -> Compiled:
    name, scope = node.name, as_query_scope(outer)
    if name.parts in (("nullif",), *((each,) for each in _CHOOSERS)):
        return _chooser(node, scope)
    overloads = overloads_named(name, scope)
    if aggregates := [each for each in overloads if each.kind == "aggregate"]:
        return _aggregate(node, aggregates, scope)
    if _is_built_in(name) and (window_function := WINDOW_FUNCTIONS.find(name.name)):
        return _window_function(node, window_function, scope)
    if not overloads and _shared(name, scope):
        return EXPRESSIONS[nodes.Call](node, scope)
    if not overloads and name.name in BUILT_INS and len(node.arguments) == 1:  # text(1) is a cast
        operand = compile_expression(node.arguments[0], scope)
        return conversions_of(scope).cast(operand, BUILT_INS[name.name].type)

    selection = scope.selection
    expansions_before = len(selection.expansions) if selection else 0
    overload, call = chosen(name, overloads, written_arguments(node, scope), scope)
    refuse_aggregate_syntax(node)
    if overload.kind == "procedure":
        raise failure("42809", f"{name} is a procedure", "To call a procedure, use CALL.")
    result: Compiled = overload.build(call)
    if result.type.family is Family.RECORD and not result.type.fields:
        hint = "Call it in FROM, with a list of its columns and their types."
        raise unsupported("a call, outside FROM, of a function that returns record", hint)
    if overload.kind == "scalar":
        return result
    if selection is None or selection.clause != SELECT_LIST or selection.enclosing_call:
        raise unsupported("a set-returning function here", "Put it in FROM or in the select list.")
    if len(selection.expansions) > expansions_before:
        raise unsupported("one set-returning function inside another", "Put the inner one in FROM.")
    selection.expansions.append(result.evaluate)
    return scope.read_slot(selection.expansion_slot, expansions_before, result.type)


def _chooser(node: nodes.Call, scope: Scope) -> Compiled:
    """These are not functions: they have no overloads, and evaluate only what they need."""
    refuse_aggregate_syntax(node)
    name, conversions = node.name.name, conversions_of(scope)
    operands = [compile_expression(each, scope) for each in node.arguments]
    if not operands or (name == "nullif" and len(operands) != 2):
        raise failure("42601", f"the wrong number of arguments for {name}")
    if name != "nullif":
        function = SCALARS.find(name)
        assert function is not None
        operands = conversions.unify(operands, name.upper())
        try:
            return function.compile(operands, scope.rules)
        except SqlError as error:  # a type with no order is a mistake only if the plan keeps this
            if error.sqlstate != NO_ORDERING:
                raise
            return _failing(error, operands[0].type)
    types = conversions.comparison_types("=", *(each.type for each in operands))
    value, other = map(conversions.convert, operands, types)
    if is_null(value) or is_null(other):
        return value
    equal = comparer("=", value.type, other.type, scope.rules)
    return call_with_nulls(
        lambda one, two: None if equal(one, two) else one, value.type, value, other
    )


def _failing(error: SqlError, kind: SqlType) -> Compiled:
    def fail(frame: Frame) -> Value:
        raise failure(error.sqlstate, error.message, error.hint)

    return Compiled(kind, Failing(error, fail))


def _aggregate(node: nodes.Call, overloads: Sequence[Overload], scope: QueryScope) -> Compiled:
    if node.star != (node.name.name == "count" and not node.arguments):
        state = "42883" if node.star else "42809"
        raise failure(state, "count(*) is the only aggregate that takes no argument")

    def build(rules: Rules, *arguments: Compiled) -> Aggregation:
        overload, call = chosen(node.name, overloads, Written(arguments), scope)
        aggregation: Aggregation = overload.build(call)
        return aggregation

    function = Function(node.name.name.upper(), "", build, 1, build)
    if node.over is None:
        return compile_aggregate(node, function, scope)

    def over() -> Windowing:
        aggregation = compile_aggregation(node, function, scope)
        collect, reduce = filtered(node, aggregation.argument.evaluate, aggregation.reduce, scope)
        if node.filter is not None:
            aggregation = Aggregation(aggregation.type, Compiled(aggregation.type, collect), reduce)
        return aggregate_over(aggregation)

    return compile_window(node, over, scope)


def _window_function(
    node: nodes.Call, function: Function[Windowing], scope: QueryScope
) -> Compiled:
    if node.over is None or node.filter is not None:
        raise failure(
            "42809", f"window function {node.name} requires an OVER clause, and no FILTER"
        )

    def build() -> Windowing:
        arguments = [compile_expression(each, scope) for each in node.arguments]
        if function.name in ("LAG", "LEAD") and len(arguments) == 3:
            if isinstance(shared_type([each.type for each in arguments[::2]]), tuple):
                raise _no_function(node.name, Written(arguments), is_ambiguous=False, is_known=True)
            arguments[::2] = conversions_of(scope).unify(arguments[::2], function.name)
        elif function.name != "NTILE" and arguments and is_unknown(arguments[0].type):
            raise failure("42804", "could not determine polymorphic type: input has type unknown")
        windowing = function.compile(
            [
                each._replace(type=settled(each.type)) if not at else each
                for at, each in enumerate(arguments)
            ],
            scope.rules,
        )
        if function.name in _PICKERS and is_pure(node.arguments[0], scope):
            windowing = failing_only_if_picked(windowing)
        return windowing._replace(
            type=INT if function.name == "NTILE" else windowing.type, takes_frame=True
        )

    return compile_window(node, build, scope)


def _function_table(node: nodes.FunctionTable, scope: QueryScope, reading: Reading) -> Relation:
    call = node.call
    assert isinstance(call, nodes.Call)
    overloads = overloads_named(call.name, scope)
    if not overloads and _shared(call.name, scope):
        return SOURCES[nodes.FunctionTable](node, scope, reading)
    calls = [call]
    if call.name.parts == ("unnest",) and len(call.arguments) > 1:  # side by side
        calls = [replace(call, arguments=(each,)) for each in call.arguments]
    sources = [_values_of(each, node, overloads, scope) for each in calls]

    columns: list[Column] = []
    for source in sources:
        lone = node.alias if node.alias and len(sources) == 1 else call.name.name
        lone = _output_name(call, scope) or lone
        is_row = source.type.family is Family.RECORD
        columns += [
            Column(*each) for each in (source.type.fields if is_row else [(lone, source.type)])
        ]
    if node.with_ordinality:
        columns.append(Column("ordinality", BIGINT))
    widths = [
        len(each.type.fields) if each.type.family is Family.RECORD else None for each in sources
    ]

    def rows(frame: Frame) -> Iterator[Row]:
        for number, values in enumerate(
            zip_longest(*(each.evaluate(frame) for each in sources)), 1
        ):
            row: list[Value] = []
            for value, width in zip(values, widths, strict=True):
                row += [value] if width is None else value or [None] * width
            yield (*row, number) if node.with_ordinality else tuple(row)

    return unindexed(
        renamed(columns, node.columns, node.alias or call.name.name, node, scope), rows
    )


def _output_name(call: nodes.Call, scope: Scope) -> str | None:
    """The name of a function's only OUT parameter, which an alias does not replace."""
    if "_array_elements" in call.name.name and call.name.name in OVERLOADS.all():
        return "value"
    for function in functions_named(call.name, scope):
        outputs = [
            each for each in function.definition.parameters if each.mode not in ("IN", "VARIADIC")
        ]
        if len(outputs) == 1:
            return outputs[0].name
    return None


def _values_of(
    node: nodes.Call, table: nodes.FunctionTable, overloads: Sequence[Overload], scope: QueryScope
) -> Compiled:
    """Evaluates to the call's values: those of its rows, or its one."""
    is_plain = overloads and all(each.kind in ("scalar", "rows") for each in overloads)
    if not is_plain:
        return _as_one_row(compile_expression(node, scope))
    refuse_aggregate_syntax(node)
    overload, call = chosen(node.name, overloads, written_arguments(node, scope), scope)
    is_shapeless = call.returns.family is Family.RECORD and not call.returns.fields
    if is_shapeless != bool(table.json_columns):
        message = "a column definition list is for functions that return record, and each needs one"
        raise compile_error(table, UNNUMBERED, message, "42601")
    if is_shapeless:
        named = conversions_of(scope).named
        call = call._replace(
            returns=record((each.name, named(each.type)) for each in table.json_columns)
        )
    result: Compiled = overload.build(call)
    return result if overload.kind == "rows" else _as_one_row(result)


def _as_one_row(value: Compiled) -> Compiled:
    return Compiled(settled(value.type), lambda frame: [value.evaluate(frame)])


POSTGRES_SOURCES.add(nodes.FunctionTable, _function_table)
