"""What CREATE and ALTER do alike for a procedure, a function, a trigger and a view."""

from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog import dependencies
from dialogsql.interpreter.catalog.names import find_object, not_found
from dialogsql.interpreter.catalog.routines import Routine, View, execute_as, options_of
from dialogsql.interpreter.catalog.user_types import TableType, find_user_type
from dialogsql.interpreter.runtime.departures import ignore, wants_tsql
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope

NO_PERMISSIONS = "Permissions are not checked, and every session is dbo."


def prepare_module(module: Routine | View, node: nodes.Statement, scope: Scope) -> None:
    """Give the module its text and the settings that it keeps, and check its options."""
    setattr(module, "definition", node)  # noqa: B010 (each kind of module has its own kind of node)
    module.dialect = scope.dialect
    module.quoted_identifier = scope.session.options.quoted_identifier
    if execute_as(module) not in (None, "CALLER", "SELF", "OWNER", "'DBO'", "N'DBO'"):
        ignore("EXECUTE AS a user", NO_PERMISSIONS, scope.session)
    if "NATIVE_COMPILATION" in options_of(module):
        ignore("NATIVE_COMPILATION", "It runs as any other routine does.", scope.session)
    if wants_tsql(scope.dialect, scope.session):
        _check_read_only(node, scope)
    if getattr(node, "mode", "CREATE") != "CREATE":
        dependencies.refuse_if_bound(
            module.database.objects.get(scope.transaction, module.key), "alter", scope
        )
    if dependencies.is_bound(module):
        _check_binding(module, scope)


def _check_read_only(node: nodes.Statement, scope: Scope) -> None:
    for parameter in nodes.children(node):
        if isinstance(parameter, nodes.ParameterDefinition):
            is_table = isinstance(find_user_type(parameter.type, scope), TableType)
            if is_table != parameter.readonly:
                message = "a parameter must be READONLY if it is table-valued, and only then"
                scope.reject_as_tsql(parameter, 352 if is_table else 346, message)


def _check_binding(module: Routine | View, scope: Scope) -> None:
    for part in nodes.walk(module.definition):
        if isinstance(part, nodes.Star):
            message = "under SCHEMABINDING, each column must be named, not written *"
            raise compile_error(part, 1054, message, "42P16", severity=15)
    for name in dependencies.referenced_names(module):
        if len(name.parts) != 2:
            message = f'under SCHEMABINDING, "{name}" must be written as schema.name'
            raise compile_error(name, 4512, message, "42P16")
        found = find_object(name, scope)
        if found is None:
            raise not_found(name, scope, "object")
        if isinstance(found, Routine | View) and not dependencies.is_bound(found):
            message = f'{found.noun} "{found.name}" needs SCHEMABINDING too'
            raise compile_error(name, 4513, message, "42P16")
