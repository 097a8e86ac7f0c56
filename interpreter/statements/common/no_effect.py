"""Statements that are accepted and do nothing, and those that are refused by name.

Of a user, a certificate or the like only the name is kept, so that guards and DROP work.
"""

import re
from itertools import takewhile
from typing import Any

from dialogsql.engine.catalog import Namespace
from dialogsql.engine.databases import Label
from dialogsql.engine.errors import SqlError, unsupported
from dialogsql.grammar import nodes, scanner
from dialogsql.interpreter.catalog.access import signature_key
from dialogsql.interpreter.catalog.gaps import is_system_name
from dialogsql.interpreter.catalog.names import find_object, hint_for, name_from_text
from dialogsql.interpreter.runtime.departures import ignore, wants_tsql
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.parsing import TRY_POSTGRES, only_postgres_reads
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.statements.common.modules import NO_PERMISSIONS
from dialogsql.interpreter.values.dialect import AUTO

_SERVER_KINDS = ("LOGIN", "ENDPOINT", "CREDENTIAL", "SERVER ROLE")
_ON_SOMETHING = ("INDEX", "STATISTICS", "AUTHORIZATION")
_PART = r"""(?:\[(?:[^]]|]])*+]|"(?:[^"]|"")*+"|[\w#@$]++)"""
_SUBJECT = rf"(?i) ON (?:(?P<kind>[\w ]+?) :: )?(?P<name>{_PART}(?: \. {_PART})*+)(?! ::)"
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
    is_elsewhere = scope.dialect is AUTO and only_postgres_reads(node.span.text)
    raise unsupported(node.feature, TRY_POSTGRES if is_elsewhere else None)


@command(nodes.NoEffect, lambda node, session: f"{node.verb} {node.kind}".strip())
def accept(node: nodes.NoEffect, scope: Scope, frame: Frame) -> None:
    _warn_if_it_matters(node, scope.session)
    if wants_tsql(scope.dialect, scope.session):
        _check_subject(node, scope)
    if node.kind.endswith("SIGNATURE"):
        _sign(node, scope)
    elif node.verb == "RECONFIGURE":
        state = scope.session.server.state
        state.in_use = dict(state.configured)
    elif node.kind == "TABLE" and node.name is not None and find_object(node.name, scope) is None:
        message = f'table "{node.name}" does not exist'
        raise SqlError(4902, message, sqlstate="42P01", hint=hint_for(node.name, scope))
    if node.verb not in ("CREATE", "DROP"):
        return
    if node.kind == "MASTER KEY":
        _set_master_key(node.verb == "CREATE", scope)
    elif node.name is not None and node.kind in _SERVER_KINDS:
        _keep_name(node, node.name.name, scope.session.engine.labels, scope)
    elif node.name is not None and node.kind in _DATABASE_KINDS:
        _keep_name(node, node.name.name, scope.database.labels, scope)


def _warn_if_it_matters(node: nodes.NoEffect, session: Session) -> None:
    text = " ".join(node.words).upper()
    if node.verb == "EXECUTE AS":
        ignore("EXECUTE AS a user", NO_PERMISSIONS, session)
    elif node.kind == "INDEX" and re.search(r" DISABLE$|IGNORE_DUP_KEY = ON", text):
        ignore("this ALTER INDEX", "The index is kept as it was.", session)
    elif node.kind == "TABLE" and (given := re.match(r"SET \( (\w+) = ON\b", text)):
        ignore(f"a table's {given[1]}", "It is an ordinary table.", session)
    elif node.verb == "ALTER" and node.name is not None and re.search(r"\bNAME =", text):
        ignore(f"renaming a {node.kind.lower()}", "It keeps its old name.", session)


def _check_subject(node: nodes.NoEffect, scope: Scope) -> None:
    """What a permission, an index or a change of owner is ON must exist."""
    is_on_something = node.verb in ("GRANT", "DENY", "REVOKE") or node.kind in _ON_SOMETHING
    words = " ".join(token.text for token in scanner.scan(node.span.text))
    found = re.search(_SUBJECT, words) if is_on_something else None
    name = None if found is None else name_from_text(found["name"])
    if (
        found is None
        or name is None
        or is_system_name(name)
        or name.name.startswith(("sp_", "xp_"))
    ):
        return
    broker, kind = scope.database.broker, (found["kind"] or "object").lower()
    namespaces: dict[str, Namespace[Any]] = {
        "service": broker.services,
        "contract": broker.contracts,
        "message type": broker.message_types,
        "route": broker.routes,
        "database": scope.session.engine.databases,
    }
    if kind == "object":
        exists = find_object(name, scope) is not None
    else:
        exists = kind not in namespaces or bool(namespaces[kind].get(scope.transaction, name.name))
    if not exists:
        number = 1088 if node.kind == "INDEX" else 15151
        scope.reject_as_tsql(node, number, f'{kind} "{name}" does not exist')


def _sign(node: nodes.NoEffect, scope: Scope) -> None:
    """ADD SIGNATURE TO [OBJECT::]module BY ... lets an activated procedure leave its database."""
    written = "".join(takewhile(lambda word: word.upper() != "BY", node.words[1:]))
    name = name_from_text(written.rpartition("::")[2])
    module = None if name is None else find_object(name, scope)
    if module is None:
        raise SqlError(15151, f'there is no "{written}" to sign', sqlstate="42704")
    labels = module.database.labels
    label = Label("SIGNATURE", module.name, module.object_id) if node.verb == "ADD" else None
    labels.put(scope.transaction, signature_key(module), label)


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
