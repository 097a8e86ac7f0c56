"""Statements that are accepted and do nothing, and those that are refused by name.

Of a user, a certificate or the like only the name is kept, so that guards and DROP work.
"""

from dialogsql.engine.catalog import Namespace
from dialogsql.engine.databases import Label
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import command
from dialogsql.interpreter.scopes import Scope

_SERVER_KINDS = ("LOGIN", "ENDPOINT", "CREDENTIAL", "SERVER ROLE")
_DATABASE_KINDS = (
    "USER",
    "ROLE",
    "CERTIFICATE",
    "SYMMETRIC KEY",
    "ASYMMETRIC KEY",
    "REMOTE SERVICE BINDING",
)


@command(nodes.Unsupported)
def refuse(node: nodes.Unsupported, scope: Scope, frame: Frame) -> None:
    raise unsupported(node.feature)


@command(nodes.NoEffect, lambda node, session: f"{node.verb} {node.kind}".strip())
def accept(node: nodes.NoEffect, scope: Scope, frame: Frame) -> None:
    if node.verb not in ("CREATE", "DROP"):
        return
    if node.kind == "MASTER KEY":
        _set_master_key(node.verb == "CREATE", scope)
    elif node.name is not None and node.kind in _SERVER_KINDS:
        _keep_name(node, node.name.name, scope.session.engine.labels, scope)
    elif node.name is not None and node.kind in _DATABASE_KINDS:
        _keep_name(node, node.name.name, scope.database.labels, scope)


def _keep_name(node: nodes.NoEffect, name: str, labels: Namespace[Label], scope: Scope) -> None:
    key = f"{node.kind} {name}"
    exists = labels.lock(scope.transaction, key) is not None
    subject = f'{node.kind.lower()} "{name}"'
    if node.verb == "CREATE":
        if exists:
            number = 15025 if node.kind in _SERVER_KINDS else 15023
            raise SqlError(number, f"{subject} already exists", sqlstate="42710")
        labels.put(scope.transaction, key, Label(node.kind, name, next(labels.ids)))
    elif exists:
        labels.put(scope.transaction, key, None)
    elif not node.if_exists:
        raise SqlError(15151, f"{subject} does not exist", sqlstate="42704")


def _set_master_key(wanted: bool, scope: Scope) -> None:
    """Its one effect is that, under --strict, encrypted dialogs are delivered."""
    database = scope.database
    if database.options.get(scope.transaction).has_master_key == wanted:
        number, state = (15578, "already has a") if wanted else (15151, "has no")
        raise SqlError(number, f'database "{database.name}" {state} master key', sqlstate="55000")
    scope.session.engine.broker.administration.alter_database(
        scope.transaction, database, lambda old: old._replace(has_master_key=wanted)
    )
