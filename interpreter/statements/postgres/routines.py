"""CREATE FUNCTION, CREATE TRIGGER and DO, in PostgreSQL's forms.

In T-SQL many errors end the batch. After one in these statements, the script goes on.
"""

from dialogsql.engine.errors import unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import define_object, folded, home_of
from dialogsql.interpreter.catalog.routines import PostgresFunction, find_postgres_function
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger
from dialogsql.interpreter.compiler.plpgsql.calls import function_scope, parameter_names
from dialogsql.interpreter.compiler.plpgsql.running import compile_runnable
from dialogsql.interpreter.compiler.plpgsql.variables import UNSHAPED, body_scope, declared_type
from dialogsql.interpreter.dml.postgres_triggers import TRIGGER_VARIABLES, compile_when
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.recovery import failing_one_statement
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.steps import compile_step
from dialogsql.interpreter.statements.common.triggers import table_for_trigger
from dialogsql.interpreter.statements.postgres.body_checks import checked_body, mistake
from dialogsql.interpreter.values.types import VOID, SqlType

_BUILT_IN_FOR_TRIGGERS = (
    "tsvector_update_trigger",
    "suppress_redundant_updates_trigger",
    "moddatetime",
    "triggered_change_notification",
)


@command(nodes.Do)
@failing_one_statement()
def do(node: nodes.Do, scope: Scope, frame: Frame) -> None:
    block = checked_body(node.body, (), scope.dialect, gives_value=False)
    runnable = compile_runnable(block, body_scope(scope.session, None, scope.dialect, {}), VOID)
    runnable.run(runnable.new_frame())


@command(nodes.CreatePostgresFunction, "CREATE FUNCTION")
@failing_one_statement()
def create_function(node: nodes.CreatePostgresFunction, scope: Scope, frame: Frame) -> None:
    function = PostgresFunction(*home_of(node.name, scope))
    function.definition = node
    given = parameter_names(node)
    if function.is_for_triggers:
        if node.parameters:
            message = "trigger functions cannot have declared arguments"
            raise mistake(node.parameters[0], message, "42P13", "Read them from TG_ARGV.")
        given = [*TRIGGER_VARIABLES, "old", "new"]
    elif declared_type(node.returns, scope) is UNSHAPED:
        raise at(node.returns.span, unsupported("a function that returns record"))
    function.block = checked_body(
        node.body, given, scope.dialect, gives_value=node.returns.name != "void"
    )
    inner = function_scope(function, scope)
    if not function.is_for_triggers:
        compile_step(function.block, inner)  # to check the types of its variables
    if namesake := find_postgres_function(node.name, scope):
        function.key = namesake.key if namesake.schema == function.schema else function.key
    existing = function.database.objects.lock(scope.transaction, function.key)
    if isinstance(existing, PostgresFunction):
        _check_replacement(existing, function, scope)
    define_object(function, "CREATE OR ALTER", scope)


def _check_replacement(old: PostgresFunction, new: PostgresFunction, scope: Scope) -> None:
    node = new.definition
    drop_first = f"Use DROP FUNCTION {node.name} first."
    if _parameter_types(old, scope) != _parameter_types(new, scope):
        feature = f'a second function "{node.name}" with other parameters (overloading)'
        raise at(node.name.span, unsupported(feature, drop_first))
    if not node.replaces:
        message = f'function "{folded(node.name)}" already exists with same argument types'
        raise mistake(node.name, message, "42723", "Write CREATE OR REPLACE FUNCTION.")
    if _result_type(old, scope) != _result_type(new, scope):
        message = "cannot change return type of existing function"
        raise mistake(node.returns, message, "42P13", drop_first)


def _parameter_types(function: PostgresFunction, scope: Scope) -> list[str]:
    written = [each.type for each in function.definition.parameters if each.type]
    return [declared_type(each, scope).name for each in written]


def _result_type(function: PostgresFunction, scope: Scope) -> SqlType | None:
    return None if function.is_for_triggers else declared_type(function.definition.returns, scope)


@command(nodes.CreatePostgresTrigger, "CREATE TRIGGER")
@failing_one_statement()
def create_trigger(node: nodes.CreatePostgresTrigger, scope: Scope, frame: Frame) -> None:
    table = table_for_trigger(node.table, scope)
    _check_trigger(node, table, scope)
    trigger = PostgresTrigger(node, table, _trigger_function(node.function, scope).key)
    trigger.dialect = scope.dialect
    if table.database.objects.lock(scope.transaction, trigger.key) and not node.replaces:
        message = f'trigger "{trigger.name}" for relation "{folded(node.table)}" already exists'
        raise mistake(node.name, message, "42710", "Write CREATE OR REPLACE TRIGGER.")
    define_object(trigger, "CREATE OR ALTER", scope)


def _trigger_function(name: nodes.Name, scope: Scope) -> PostgresFunction:
    function = find_postgres_function(name, scope)
    if function is None and name.name in _BUILT_IN_FOR_TRIGGERS:
        raise at(name.span, unsupported(f"the function {name.name}()"))
    if function is None or function.definition.parameters:
        hint = "Make it first, with no parameters and RETURNS trigger."
        raise mistake(name, f"function {name}() does not exist", "42883", hint)
    if not function.is_for_triggers:
        raise mistake(name, f"function {name} must return type trigger", "42P17")
    return function


def _check_trigger(node: nodes.CreatePostgresTrigger, table: Table, scope: Scope) -> None:
    if "TRUNCATE" in node.events and node.for_each_row:
        raise mistake(node, "TRUNCATE FOR EACH ROW triggers are not supported", "0A000")
    for column in node.columns:
        table.shape.position(column, node)
    if node.old_table or node.new_table:
        _check_transition_tables(node)
    if node.when is not None:
        _check_when(node, node.when)
        compile_when(node.when, table, scope.session, scope.dialect)


def _check_transition_tables(node: nodes.CreatePostgresTrigger) -> None:
    if node.timing != "AFTER":
        raise mistake(node, "only an AFTER trigger can have transition tables", "42P17")
    if len(node.events) > 1 or node.columns or "TRUNCATE" in node.events:
        message = "transition tables need exactly one of INSERT, UPDATE and DELETE, and no columns"
        raise mistake(node, message, "0A000")
    if (node.old_table and "INSERT" in node.events) or (node.new_table and "DELETE" in node.events):
        raise mistake(node, "an INSERT has no OLD TABLE, and a DELETE no NEW TABLE", "42P17")


def _check_when(node: nodes.CreatePostgresTrigger, condition: nodes.Expression) -> None:
    for part in nodes.walk(condition):
        if isinstance(part, nodes.Query):
            raise mistake(part, "cannot use subquery in trigger WHEN condition", "0A000")
        if not isinstance(part, nodes.Column | nodes.AllColumns):
            continue
        row = part.parts[0].upper()
        lacking = {"OLD": "INSERT", "NEW": "DELETE"}.get(row)
        if lacking and not node.for_each_row:
            message = "statement trigger's WHEN condition cannot reference column values"
            raise mistake(part, message, "42P17")
        if lacking in node.events:
            message = f"{lacking} trigger's WHEN condition cannot reference {row} values"
            raise mistake(part, message, "42P17")
