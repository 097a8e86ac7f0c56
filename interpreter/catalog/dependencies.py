"""What the text of a routine or a view refers to, and what SCHEMABINDING makes of that."""

from collections.abc import Sequence

from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog import shapes
from dialogsql.interpreter.catalog.names import is_temporary
from dialogsql.interpreter.catalog.routines import Routine, View, options_of
from dialogsql.interpreter.catalog.system_views import find_view
from dialogsql.interpreter.runtime.scopes import Scope


def referenced_names(module: SchemaObject) -> list[nodes.Name]:
    """Each once, in the order written. Temporary tables and system objects do not count."""
    definition = getattr(module, "definition", None)
    parts = list(nodes.walk(definition)) if isinstance(definition, nodes.Statement) else []
    local = {"inserted", "deleted"} if module.type_code == "TR" else set()
    local.update(each.name.lower() for each in parts if isinstance(each, nodes.CommonTable))
    aliases = {
        each.alias.lower() for each in parts if isinstance(each, nodes.NamedTable) and each.alias
    }
    by_alias = {
        each.target.name
        for each in parts
        if isinstance(each, nodes.Update | nodes.Delete)
        and str(each.target.name).lower() in aliases
    }
    found: dict[str, nodes.Name] = {}
    for name in (name for part in parts for name in _names_in(part)):
        if not isinstance(name, nodes.Name) or name in by_alias or is_temporary(name):
            continue
        is_system = (name.schema or "").lower() == "sys" or find_view(name) is not None
        if not is_system and str(name).lower() not in local:
            found.setdefault(str(name).lower(), name)
    return list(found.values())


def _names_in(node: nodes.Node) -> Sequence[nodes.Name | nodes.Variable]:
    match node:
        case nodes.NamedTable():
            return [node.name]
        case nodes.Output(into=nodes.Name() as table):
            return [table]
        case nodes.Receive() | nodes.GetConversationGroup():
            return [node.queue]
        case nodes.Execute():
            return [node.procedure]
        case nodes.Call() if node.name.schema is not None:
            return [node.name]
        case nodes.NextValue():
            return [node.sequence]
        case nodes.Truncate():
            return node.tables
    return []


def is_bound(module: SchemaObject) -> bool:
    return "SCHEMABINDING" in options_of(module)


def _bound_keys(module: SchemaObject) -> list[str]:
    return [str(name).lower() for name in referenced_names(module)] if is_bound(module) else []


def bound_to(found: SchemaObject, scope: Scope) -> list[SchemaObject]:
    """The routines and views that use this object WITH SCHEMABINDING."""
    return found.database.objects.having(scope.transaction, _bound_keys, found.key.lower())


def refuse_if_bound(found: SchemaObject | None, verb: str, scope: Scope) -> None:
    for user in bound_to(found, scope) if found else ():
        assert found is not None
        message = f'cannot {verb} {found.noun} "{found.name}": {_binding(user)}'
        raise SqlError(3729, message, sqlstate="2BP01", hint="Drop that first.")


def bound_to_column(table: SchemaObject, column: str, scope: Scope) -> list[SchemaObject]:
    return [
        user
        for user in bound_to(table, scope)
        if isinstance(user, Routine | View)
        and column.lower() in (each.name.lower() for each in shapes.columns_used(user.definition))
    ]


def refuse_bound_column(table: SchemaObject, column: str, scope: Scope) -> None:
    for user in bound_to_column(table, column, scope):
        message = f'cannot change column "{column}": {_binding(user)}'
        raise SqlError(5074, message, sqlstate="2BP01", hint="Drop that first.")


def _binding(user: SchemaObject) -> str:
    return f'{user.noun} "{user.name}" uses it WITH SCHEMABINDING'
