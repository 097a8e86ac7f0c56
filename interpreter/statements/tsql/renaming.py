"""sp_rename. As in SQL Server, routines and views that use the old name keep their text."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple, TypeGuard, TypeVar

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import SqlError, SqlWarning, unsupported
from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.engine.transactions import OnCommit
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import name_parts
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.catalog.dependencies import bound_to, bound_to_column
from dialogsql.interpreter.catalog.names import find_object, name_from_text, object_by_id
from dialogsql.interpreter.catalog.shapes import columns_used
from dialogsql.interpreter.catalog.system_procedures import procedure
from dialogsql.interpreter.catalog.tables import ConstraintName, Table
from dialogsql.interpreter.catalog.triggers import PostgresTrigger, triggers_of
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.statements.common.alteration import Alteration, locked_table
from dialogsql.interpreter.statements.common.creation import children_of
from dialogsql.interpreter.statements.common.ddl_events import DdlEvent, prepare_announcement
from dialogsql.interpreter.values.types import NVARCHAR_MAX, SYSNAME

Renamed = TypeVar("Renamed", bound=SchemaObject)

_CAUTION = SqlWarning("scripts and routines that use the old name may now fail", level="NOTICE")
_KINDS = ("OBJECT", "COLUMN", "INDEX", "USERDATATYPE", "DATABASE", "STATISTICS")


class _Found(NamedTuple):
    kind: str
    owner: SchemaObject  # the object itself, or the table of a column or an index
    name: str


@procedure(2, objname=NVARCHAR_MAX, newname=SYSNAME, objtype=SYSNAME)
def sp_rename(
    session: Session, objname: str | None, newname: str | None, objtype: str | None = None
) -> None:
    kind = objtype and objtype.upper()
    if kind not in (None, *_KINDS):
        raise _error(15249, f"'{objtype}' is not a kind of thing that sp_rename takes")
    if kind in ("USERDATATYPE", "DATABASE", "STATISTICS"):
        raise unsupported(f"sp_rename of the kind {kind}")
    if not newname or newname.startswith("#"):
        raise _error(15224, "the new name cannot be empty or temporary")
    scope = Scope(session)
    found = _find(objname or "", kind, scope)
    savepoint = scope.transaction.savepoint()
    try:
        _RENAMERS[found.kind](found, newname, scope)
        _announce(found, newname, scope)
    except SqlError:
        scope.transaction.rollback_to(savepoint)
        raise
    session.warn(_CAUTION)


def _error(number: int, message: str) -> SqlError:
    return SqlError(number, message, sqlstate="22023", severity=11)


def _find(text: str, kind: str | None, scope: Scope) -> _Found:
    *table_parts, last = name_parts(text) or [""]
    span = Span(Source(text), 0, len(text))
    table = find_object(nodes.Name(span, tuple(table_parts)), scope) if table_parts else None
    if isinstance(table, Table) and table.database is scope.database:
        if kind in (None, "COLUMN") and (position := table.shape.find(last)) is not None:
            return _Found("COLUMN", table, table.shape.columns[position].name)
        for key in table.shape.keys if kind in (None, "INDEX") else ():
            if key.name.lower() == last.lower():
                return _Found("INDEX", table, key.name)
    name = name_from_text(text)
    found = find_object(name, scope, follow_synonym=False) if name else None
    if kind in (None, "OBJECT") and found and found.database is scope.database:
        return _Found("OBJECT", found, found.name)
    what = (kind or "object").lower()
    message = f'there is no {what} "{text}" in database "{scope.database.name}"'
    raise _error(15225 if kind is None else 15248, message)


def _locked(table: SchemaObject, scope: Scope) -> Table:
    text = Source(table.name)
    name = nodes.Name(Span(text, 0, 0), (table.database.name, table.schema, table.name))
    return locked_table(name, scope, 15225)


def _taken(name: str) -> SqlError:
    return _error(15335, f'the name "{name}" is already in use')


def _enforced(name: str, user: str) -> SqlError:
    return SqlError(15336, f'"{name}" cannot be renamed, since {user} uses it', sqlstate="2BP01")


def _rename_object(found: _Found, new: str, scope: Scope) -> None:
    old = found.owner
    if old.is_built_in or old.name.startswith("#"):
        raise _error(15225, f'"{old.name}" is built in or temporary, so it cannot be renamed')
    for user in bound_to(old, scope):
        raise _enforced(old.name, f'{user.noun} "{user.name}"')
    if isinstance(old, Table):
        _rename_table(_locked(old, scope), new, scope)
    elif isinstance(old, ConstraintName):
        table = object_by_id(old.database.objects, old.parent_id, scope.transaction)
        assert table is not None
        _rename_index(_Found("INDEX", table, old.name), new, scope)
    else:
        _move(old, new, scope)


def _move(old: Renamed, new: str, scope: Scope) -> Renamed:
    """Put the object under its new name. A queue stays the same one, since dialogs point to it."""
    objects, transaction = old.database.objects, scope.transaction
    key = qualified(old.schema, new)
    if objects.lock(transaction, key) not in (None, old):
        raise _taken(new)
    objects.put(transaction, old.key, None)
    renamed = old if isinstance(old, Queue) else copy(old)
    before = {"name": old.name, "key": old.key}
    transaction.changes.append(OnCommit(lambda: None, lambda: vars(renamed).update(before)))
    renamed.name, renamed.key = new, key
    objects.put(transaction, key, renamed)
    return renamed


def _rename_table(old: Table, new: str, scope: Scope) -> None:
    children = [_locked(each, scope) for each in children_of(old, scope)]
    triggers = triggers_of(old, scope.transaction)
    if any(isinstance(each, PostgresTrigger) for each in triggers):
        raise unsupported("renaming a table that has a PostgreSQL trigger")
    table = _move(old, new, scope)
    for trigger in triggers:
        moved = copy(trigger)
        moved.table_key = table.key
        table.database.objects.put(scope.transaction, moved.key, moved)

    def repointed(constraint: nodes.Constraint) -> nodes.Constraint:
        if not _references(constraint, old):
            return constraint
        return replace(constraint, table=replace(constraint.table, parts=(old.schema, new)))

    for each in (table, *children):
        alteration = Alteration(each, scope)
        alteration.constraints = [*map(repointed, alteration.constraints)]
        alteration.apply()


def _references(constraint: nodes.Constraint, table: Table) -> TypeGuard[nodes.ForeignKey]:
    parts = (table.schema, table.name)
    return isinstance(constraint, nodes.ForeignKey) and constraint.table.parts == parts


def _rename_column(found: _Found, new: str, scope: Scope) -> None:
    table, old = _locked(found.owner, scope), found.name
    if table.shape.find(new) not in (None, table.shape.find(old)):
        raise _taken(new)
    _refuse_if_in_expression(table, old, scope)

    def respelled(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(new if each.lower() == old.lower() else each for each in names)

    def changed(rule: Any, *, is_own: bool) -> Any:
        if _references(rule, table):
            rule = replace(rule, referenced=respelled(rule.referenced))
        if is_own and isinstance(rule, nodes.DefaultConstraint):
            return replace(rule, column=respelled([rule.column])[0])
        if is_own and isinstance(rule, nodes.CreateIndex):
            rule = replace(rule, included=respelled(rule.included))
        has_columns = is_own and hasattr(rule, "columns")
        return replace(rule, columns=respelled(rule.columns)) if has_columns else rule

    for each in (table, *(_locked(child, scope) for child in children_of(table, scope))):
        alteration, is_own = Alteration(each, scope), each is table
        alteration.constraints = [changed(rule, is_own=is_own) for rule in alteration.constraints]
        if is_own:
            alteration.indexes = [changed(rule, is_own=True) for rule in alteration.indexes]
            alteration.columns = [
                replace(column, name=respelled([column.name])[0]) for column in alteration.columns
            ]
            alteration.old_names[new] = old
        alteration.apply()


def _refuse_if_in_expression(table: Table, column: str, scope: Scope) -> None:
    shape = table.shape
    users: list[tuple[str, nodes.Node | None]] = [
        *((f'column "{each.name}"', each.computed) for each in shape.columns),
        *((f'index "{each.name}"', each.where) for each in shape.indexes),
        *((f'constraint "{each.name}"', each) for each in shape.definition.constraints),
    ]
    for user, expression in users:
        if expression and column.lower() in (
            each.name.lower() for each in columns_used(expression)
        ):
            raise _enforced(column, user)
    for module in bound_to_column(table, column, scope):
        raise _enforced(column, f'{module.noun} "{module.name}"')


def _rename_index(found: _Found, new: str, scope: Scope) -> None:
    """Also any constraint, since a key's index has the key's name."""
    table, old = _locked(found.owner, scope), found.name
    if any(key.name.lower() == new.lower() != old.lower() for key in table.shape.keys):
        raise _taken(new)
    holder = table.database.objects.get(scope.transaction, qualified(table.schema, old))
    if isinstance(holder, ConstraintName) and holder.parent_id == table.object_id:
        _move(holder, new, scope)
    alteration = Alteration(table, scope)
    alteration.indexes = [replace(i, name=new) if i.name == old else i for i in alteration.indexes]
    alteration.constraints = [
        replace(each, name=new) if each.name == old else each for each in alteration.constraints
    ]
    if old.lower() in alteration.disabled:
        alteration.disabled = alteration.disabled - {old.lower()} | {new.lower()}
    alteration.apply()


_RENAMERS = {"OBJECT": _rename_object, "COLUMN": _rename_column, "INDEX": _rename_index}


def _announce(found: _Found, new: str, scope: Scope) -> None:
    statement, owner = scope.session.running.statement, found.owner
    if scope.session.server.state.watch_ddl is None or statement is None:
        return
    is_part = found.kind != "OBJECT"
    details = {
        "UserName": "dbo",
        "DatabaseName": owner.database.name,
        "SchemaName": owner.schema,
        "ObjectName": found.name,
        "ObjectType": found.kind if is_part else owner.noun.upper(),
        "TargetObjectName": owner.name if is_part else "",
        "TargetObjectType": "TABLE" if is_part else "",
        "NewObjectName": new,
    }
    prepare_announcement(DdlEvent("RENAME", owner.database, details), statement.span.text, scope)()
