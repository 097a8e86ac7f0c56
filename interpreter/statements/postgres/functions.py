"""CREATE FUNCTION and PROCEDURE in the `postgres` dialect, and CALL."""

from collections.abc import Sequence
from itertools import pairwise

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.errors import ParseError
from dialogsql.grammar.plpgsql import refuse_unsupported
from dialogsql.interpreter.catalog.names import define_object, home_of
from dialogsql.interpreter.catalog.routines import PostgresFunction, functions_named
from dialogsql.interpreter.compiler.plpgsql.variables import compile_store
from dialogsql.interpreter.compiler.postgres.calls import chosen, overloads_named, written_arguments
from dialogsql.interpreter.compiler.postgres.routines import (
    function_scope,
    heading_of,
    is_input,
    is_output,
)
from dialogsql.interpreter.dml.postgres_triggers import TRIGGER_VARIABLES
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import HANDLERS, Action, statement
from dialogsql.interpreter.runtime.parsing import parse_text
from dialogsql.interpreter.runtime.places import bad_definition, located, syntax_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.steps import compile_step
from dialogsql.interpreter.statements.postgres import temporary
from dialogsql.interpreter.statements.postgres.body_checks import checked_body
from dialogsql.interpreter.statements.postgres.inner_sql import (
    CHANGES,
    gives_rows,
    main_part,
    result_converter,
)
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.postgres.resolution import is_pseudo
from dialogsql.interpreter.values.postgres.types import oid_of, shown
from dialogsql.interpreter.values.types import VOID, Column, SqlType


def input_types(function: PostgresFunction, scope: Scope) -> list[SqlType]:
    """These tell it from the other functions of its name."""
    pairs = zip(
        function.definition.parameters, heading_of(function, scope.session).types, strict=True
    )
    return [kind for parameter, kind in pairs if is_input(parameter)]


def signature_of(function: PostgresFunction, scope: Scope) -> str:
    return f"{function.name}({','.join(map(shown, input_types(function, scope)))})"


def have_same_types(one: Sequence[SqlType], other: Sequence[SqlType]) -> bool:
    return [(oid_of(each), is_pseudo(each) and each.name) for each in one] == [
        (oid_of(each), is_pseudo(each) and each.name) for each in other
    ]


@statement(
    nodes.CreateRoutine,
    lambda node, session: "CREATE PROCEDURE" if node.definition.is_procedure else "CREATE FUNCTION",
)
def create_routine(written: nodes.CreateRoutine, scope: Scope) -> Action:
    return lambda frame: _create(written.definition, scope)


def _create(node: nodes.CreatePostgresFunction, scope: Scope) -> None:
    settings = scope.session.settings
    temporary.prepare_schema(node.name, scope)
    function = PostgresFunction(*home_of(node.name, scope))
    function.definition, function.dialect = node, POSTGRES
    function.heading_path = scope.schemas_in_path()
    function.settings = [
        (name, settings.read(name) if value is None else value) for name, value in node.settings
    ]
    with settings.during(function.settings):  # to check them
        heading = heading_of(function, scope.session)
    _check_parameters(node, function, heading.types)
    inputs = input_types(function, scope)
    function.set_signature(
        ",".join(each.name if is_pseudo(each) else str(oid_of(each)) for each in inputs)
    )
    function.block = (
        _sql_body(node, heading.returns)
        if node.language == "sql"
        else _body(function, heading.returns)
    )

    namesakes = functions_named(nodes.Name(node.span, (function.schema, function.name)), scope)
    for old in namesakes:
        if have_same_types(input_types(old, scope), inputs):
            function.key = old.key
            _check_replacement(old, function, scope)
    define_object(function, "CREATE OR ALTER", scope)
    if settings.read("check_function_bodies") == "on" and not any(map(is_pseudo, heading.types)):
        with settings.during(function.settings):
            _check_body(function, scope)


def _check_parameters(
    node: nodes.CreatePostgresFunction, function: PostgresFunction, types: Sequence[SqlType]
) -> None:
    inputs = [each for each in node.parameters if is_input(each)]
    outputs = [each for each in node.parameters if is_output(each)]
    if function.is_for_triggers and (node.parameters or node.language == "sql"):
        message = "a trigger function has no declared arguments, and cannot be in SQL"
        raise bad_definition(node.name, UNNUMBERED, message, "42P13")
    for group in (inputs, outputs):
        names = [each.name for each in group if each.name]
        if len(set(names)) < len(names):
            raise bad_definition(
                node.name, UNNUMBERED, "a parameter's name is used more than once", "42P13"
            )
    for earlier, later in pairwise(inputs):
        if earlier.mode == "VARIADIC" or (earlier.value and not later.value):
            message = "after a parameter with a default each must have one, and VARIADIC comes last"
            raise bad_definition(later, UNNUMBERED, message, "42P13")
    for parameter, kind in zip(node.parameters, types, strict=True):
        if parameter.mode == "VARIADIC" and not (kind.element or kind.name.endswith("array")):
            raise bad_definition(
                parameter, UNNUMBERED, "VARIADIC parameter must be an array", "42P13"
            )


def _body(function: PostgresFunction, returns: SqlType) -> nodes.Steps:
    node = function.definition
    given = [f"${number}" for number in range(1, len(node.parameters) + 1)]
    given += [
        prefix + each.name.lower()
        for each in node.parameters
        for prefix in ("", f"{function.name}.")
    ]
    if function.is_for_triggers:
        return checked_body(
            node.body, [*TRIGGER_VARIABLES, "old", "new"], POSTGRES, gives_value=True
        )
    gives_value = not (returns is VOID or node.returns_set or any(map(is_output, node.parameters)))
    return checked_body(
        node.body, given, POSTGRES, gives_value=gives_value, returns_set=node.returns_set
    )


def _sql_body(node: nodes.CreatePostgresFunction, returns: SqlType) -> nodes.Steps:
    """The same steps as PL/pgSQL's: the last statement's rows are the result."""
    statements = list(
        parse_text(node.body, None, POSTGRES) if node.statements is None else node.statements
    )
    steps: list[nodes.Statement] = [
        nodes.Embedded(each.span, each, discards_rows=True) for each in statements
    ]
    if returns is not VOID:
        if not statements or not gives_rows(statements[-1]):
            message = "a function's final statement must be SELECT, or a change with RETURNING"
            raise bad_definition(node.name, UNNUMBERED, message, "42P13")
        steps[-1] = nodes.ReturnQuery(statements[-1].span, statements[-1])
    block = nodes.Steps(
        node.span, (), (*steps, nodes.ReturnValue(node.span, None)), variable_conflict="use_column"
    )
    try:
        refuse_unsupported(block)
    except ParseError as cause:
        raise syntax_error(cause) from None
    return block


def _check_body(function: PostgresFunction, outer: Scope) -> None:
    """In PL/pgSQL that is only the types of the variables. In SQL it is every query."""
    heading = heading_of(function, outer.session)
    scope, _ = function_scope(function, heading.types, outer.session)
    scope.returns, scope.variable_conflict = heading.returns, function.block.variable_conflict
    if function.definition.language != "sql":
        if not function.is_for_triggers:
            compile_step(function.block, scope)
        return
    for step in function.block.statements:
        inner = getattr(step, "statement", step)
        if not isinstance(main_part(inner), (nodes.Query, *CHANGES)):
            return  # it may create what the next one names
        scope.results = []
        with located(inner):
            HANDLERS[type(inner)].compile(inner, scope)
            if isinstance(step, nodes.ReturnQuery):
                result_converter(scope.results[-1], scope, is_sql=True)


def _check_replacement(old: PostgresFunction, new: PostgresFunction, scope: Scope) -> None:
    def result_of(function: PostgresFunction) -> object:
        returns = heading_of(function, scope.session).returns
        fields = [] if returns.defined else [(name, oid_of(kind)) for name, kind in returns.fields]
        return oid_of(returns), fields, function.definition.returns_set, function.is_for_triggers

    node = new.definition
    names = [
        [each.name for each in function.definition.parameters if is_input(each)]
        for function in (old, new)
    ]
    if not node.replaces:
        state, message = "42723", f'function "{new.name}" already exists with same argument types'
    elif old.definition.is_procedure != node.is_procedure:
        state, message = "42809", "cannot change routine kind"
    elif result_of(old) != result_of(new):
        state, message = "42P13", "cannot change return type of existing function"
    elif any(before and before != after for before, after in zip(*names, strict=True)):
        state, message = "42P13", "cannot change name of input parameter"
    else:
        return
    error = bad_definition(node.name, UNNUMBERED, message, state)
    error.hint = f"Use DROP FUNCTION {signature_of(old, scope)} first." if node.replaces else None
    raise error


@statement(nodes.CallProcedure, "CALL")
def call_procedure(node: nodes.CallProcedure, scope: Scope) -> Action:
    name = node.call.name
    with located(node.call):
        overload, call = chosen(
            name, overloads_named(name, scope), written_arguments(node.call, scope), scope
        )
        if overload.kind != "procedure":
            hint = "To call a function, use SELECT."
            raise SqlError(UNNUMBERED, f"{name} is not a procedure", sqlstate="42809", hint=hint)
    result = overload.build(call)
    columns = [Column(*field) for field in result.type.fields]
    if not columns:
        return lambda frame: len(result.evaluate(frame))  # a void value is empty
    if scope.returns is None:
        write = scope.result_writer(columns)
        return lambda frame: write([result.evaluate(frame)])

    # In a body, each OUT parameter goes back to the variable that was passed for it.
    passed = dict(zip(overload.names, node.call.arguments, strict=False))
    passed |= {
        each.name: each.value
        for each in node.call.arguments
        if isinstance(each, nodes.NamedArgument)
    }
    stores = []
    for column in columns:
        variable = passed.get(column.name)
        if not isinstance(variable, nodes.Column) or variable.parts[0].lower() not in scope.locals:
            message = f'the argument for OUT parameter "{column.name}" is not a variable'
            raise SqlError(UNNUMBERED, message, sqlstate="42601")
        stores.append(compile_store(nodes.Name(variable.span, variable.parts), column.type, scope))

    def run(frame: Frame) -> None:
        for store, value in zip(stores, result.evaluate(frame), strict=True):
            store(frame, value)

    return run
