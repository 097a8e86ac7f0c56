"""CREATE, ALTER and DROP FUNCTION.

A T-SQL function changes nothing outside itself: it sends nothing, receives nothing, and writes
only to its own table variables. That is checked when it is made, as SQL Server checks it.
"""

from collections.abc import Iterator, Sequence

from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import (
    define_object,
    find_object,
    home_of,
    is_temporary,
    object_to_drop,
    remove_object,
)
from dialogsql.interpreter.catalog.routines import (
    InlineFunction,
    PostgresFunction,
    ScalarFunction,
    TableFunction,
    UserFunction,
    find_postgres_function,
)
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger
from dialogsql.interpreter.catalog.user_types import sql_type
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.compiler.early_binding import check_routine
from dialogsql.interpreter.compiler.queries.table_functions import compile_inline_body
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.compiler.stored.table_variables import table_variable_columns
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, keywords_of, mode_kind
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.alteration import locked_table
from dialogsql.interpreter.statements.common.modules import prepare_module
from dialogsql.interpreter.statements.common.views import require_names

Definition = nodes.CreateScalarFunction | nodes.CreateInlineFunction | nodes.CreateTableFunction

_FUNCTIONS_WITH_EFFECTS = ("NEWID", "NEWSEQUENTIALID", "RAND", "PG_NOTIFY")
_HARMLESS_STATEMENTS = (
    nodes.Declare,
    nodes.DeclareTable,
    nodes.SetVariable,
    nodes.Return,
    nodes.Break,
    nodes.Continue,
    nodes.Label,
    nodes.Goto,
    nodes.DeclareCursor,
    nodes.CursorAction,
    nodes.Fetch,
    nodes.Unsupported,  # which refuses itself, by name
)


@command(nodes.CreateScalarFunction, mode_kind("FUNCTION"))
def _create_scalar(node: nodes.CreateScalarFunction, scope: Scope, frame: Frame) -> None:
    function = ScalarFunction(*home_of(node.name, scope))
    function.returns = sql_type(node.returns, scope)
    function.parameters, function.body = node.parameters, node.body
    _check_body(node)
    _define(function, node, scope)


@command(nodes.CreateInlineFunction, mode_kind("FUNCTION"))
def _create_inline(node: nodes.CreateInlineFunction, scope: Scope, frame: Frame) -> None:
    function = InlineFunction(*home_of(node.name, scope))
    function.parameters = node.parameters
    _define(function, node, scope)
    _, result = compile_inline_body(function, QueryScope(scope))
    require_names(result.columns, node.query, 4514)


@command(nodes.CreateTableFunction, mode_kind("FUNCTION"))
def _create_multi_statement(node: nodes.CreateTableFunction, scope: Scope, frame: Frame) -> None:
    function = TableFunction(*home_of(node.name, scope))
    result = nodes.DeclareTable(node.span, node.variable, node.definition)
    function.parameters, function.body = (*node.parameters, result), node.body
    _check_body(node)
    _define(function, node, scope)
    table_variable_columns(node.definition, scope)  # to check them


@drops("FUNCTION")
def _drop_function(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if postgres_function := find_postgres_function(name, scope):
        _drop_with_triggers(postgres_function, node, scope)
    elif node.if_exists and isinstance(find_object(name, scope), Table):
        return  # PostgreSQL's functions may share a table's name
    elif function := object_to_drop(name, scope, UserFunction, if_exists=node.if_exists):
        remove_object(function, scope)


def _drop_with_triggers(function: PostgresFunction, node: nodes.Drop, scope: Scope) -> None:
    objects = function.database.objects
    objects.lock(scope.transaction, function.key)
    for each in list(objects.all(scope.transaction)):
        if not isinstance(each, PostgresTrigger) or each.function_key != function.key:
            continue
        if not node.cascades:
            message = f"cannot drop function {function.name}() because other objects depend on it"
            detail = f"Trigger {each.key} calls it."
            hint = "Use DROP ... CASCADE to drop the dependent objects too."
            raise SqlError(3729, message, sqlstate="2BP01", detail=detail, hint=hint)
        locked_table(each.definition.table, scope, 3701)
        objects.lock(scope.transaction, each.key)
        remove_object(each, scope)
        notice = SqlWarning(f"drop cascades to trigger {each.name}", "00000", level="NOTICE")
        scope.session.warn(notice)
    remove_object(function, scope)


def _define(function: UserFunction, node: Definition, scope: Scope) -> None:
    for part in nodes.walk(node):
        match part:
            case nodes.ParameterDefinition(output=True):
                message = "a function cannot have an OUTPUT parameter"
                raise compile_error(part, 181, message, "42P13", severity=15)
            case nodes.Name() if is_temporary(part):
                message = "a function cannot be temporary, or use a temporary table"
                raise compile_error(part, 2772, message, "42P13", "Use a table variable.")
            case nodes.Call() if str(part.name).upper() in _FUNCTIONS_WITH_EFFECTS:
                raise _side_effect(part, str(part.name))
            case nodes.NextValue():
                raise _side_effect(part, "NEXT VALUE FOR")
    prepare_module(function, node, scope)
    function.signature = node.parameters
    body_of(function, scope.session)
    check_routine(function, scope.session)
    define_object(function, node.mode, scope)


def _check_body(node: nodes.CreateScalarFunction | nodes.CreateTableFunction) -> None:
    gives_value = isinstance(node, nodes.CreateScalarFunction)
    for statement in _simple_statements(node.body):
        _check_statement(statement)
        if isinstance(statement, nodes.Return) and gives_value and statement.value is None:
            raise compile_error(statement, 1075, "RETURN needs a value here", "42601", severity=15)
        if isinstance(statement, nodes.Return) and not gives_value and statement.value:
            message = "in a table function, RETURN takes no value"
            raise compile_error(statement, 178, message, "42601", severity=15)
    last: nodes.Statement = node.body[-1] if node.body else node
    while isinstance(last, nodes.Block) and last.statements:
        last = last.statements[-1]
    if not isinstance(last, nodes.Return):
        raise compile_error(last, 455, "a function's last statement must be RETURN", "2F005")


def _simple_statements(statements: Sequence[nodes.Statement]) -> Iterator[nodes.Statement]:
    for node in statements:
        match node:
            case nodes.Block():
                yield from _simple_statements(node.statements)
            case nodes.While():
                yield from _simple_statements([node.body])
            case nodes.If():
                yield from _simple_statements([branch.body for branch in node.branches])
                yield from _simple_statements([node.otherwise] if node.otherwise else [])
            case _:
                yield node


def _check_statement(node: nodes.Statement) -> None:
    match node:
        case nodes.Query(body=nodes.Select(items=(nodes.Assignment(), *_))):
            pass
        case nodes.Query(body=nodes.Select(into=nodes.Name())):
            raise _side_effect(node, "SELECT INTO")
        case nodes.Query():
            message = "a SELECT in a function cannot send rows to the client"
            raise compile_error(node, 444, message, "42P13", "Assign to variables instead.")
        case nodes.Insert(source=nodes.Execute() | nodes.ExecuteText()):
            raise _side_effect(node, "INSERT ... EXEC")
        case nodes.Insert() | nodes.Update() | nodes.Delete() | nodes.Merge():
            outputs_stay = all(isinstance(each.into, nodes.Variable) for each in node.outputs)
            if not _writes_to_variable(node) or not outputs_stay:
                raise _side_effect(node, f"this {keywords_of(node)}")
        case _ if not isinstance(node, _HARMLESS_STATEMENTS):
            raise _side_effect(node, keywords_of(node))


def _writes_to_variable(node: nodes.Insert | nodes.Update | nodes.Delete | nodes.Merge) -> bool:
    """The target may be named by an alias from the statement's FROM."""
    target = node.target.name
    if isinstance(target, nodes.Variable):
        return True
    source = None if isinstance(node, nodes.Insert | nodes.Merge) else node.source
    tables = (
        [source.first, *(j.source for j in source.joins)]
        if isinstance(source, nodes.Joined)
        else [source]
    )
    return any(
        isinstance(table, nodes.NamedTable)
        and isinstance(table.name, nodes.Variable)
        and (table.alias or "").lower() == str(target).lower()
        for table in tables
    )


def _side_effect(node: nodes.Node, what: str) -> SqlError:
    message = f"{what} has a side effect, which a function may not have"
    return compile_error(node, 443, message, "42P13", "Use a procedure.")
