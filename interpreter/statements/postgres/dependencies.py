"""What depends on what. DROP fails if something does, or with CASCADE drops that too.

Definitions keep names, so a dependency is found by looking each name up again.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from dialogsql.engine.errors import SqlError, SqlWarning
from dialogsql.engine.schema_objects import SchemaObject, qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.foreign_keys import Link, links_to
from dialogsql.interpreter.catalog.names import find_object, remove_object
from dialogsql.interpreter.catalog.postgres_types import DefinedType, name_in, row_type_of
from dialogsql.interpreter.catalog.routines import PostgresFunction, View, functions_named
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.shapes import columns_used
from dialogsql.interpreter.catalog.tables import Table, owned_by
from dialogsql.interpreter.catalog.triggers import PostgresTrigger, triggers_of
from dialogsql.interpreter.compiler.postgres.routines import heading_of
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common import creation
from dialogsql.interpreter.statements.common.alteration import Alteration, lock_for_ddl
from dialogsql.interpreter.values.types import SqlType


class Dependent(NamedTuple):
    description: str
    drop: Callable[[], None]
    owner: SchemaObject  # which it is, or is a part of


def settle(what: str, dependents: Sequence[Dependent], scope: Scope, *, cascades: bool) -> None:
    """Comes before dropping `what`."""
    if dependents and not cascades:
        raise SqlError(
            3726,
            f"cannot drop {what} because other objects depend on it",
            sqlstate="2BP01",
            detail="\n".join(f"{each.description} depends on {what}" for each in dependents),
            hint="Use DROP ... CASCADE to drop the dependent objects too.",
        )
    for each in dependents:
        scope.session.warn(
            SqlWarning(f"drop cascades to {each.description}", "00000", level="NOTICE")
        )
        each.drop()


def whole(found: SchemaObject, scope: Scope) -> Dependent:
    description = f"{found.noun} {found.name}"
    if isinstance(found, PostgresTrigger):
        description += f" on table {found.table(scope.transaction).name}"
    return Dependent(description, partial(drop, found, scope, cascades=True), found)


def current(found: SchemaObject, scope: Scope) -> SchemaObject | None:
    """Its latest version, locked, unless an earlier step of a cascade has dropped it."""
    namespace = found.database.types if isinstance(found, DefinedType) else found.database.objects
    return namespace.lock(scope.transaction, found.key)


def drop(
    old: SchemaObject, scope: Scope, *, cascades: bool, along_with: Sequence[SchemaObject] = ()
) -> None:
    """`along_with` are dropped by the same statement, so that they may depend on each other."""
    latest = old.database.objects.get(scope.transaction, old.key)
    if isinstance(old, Table) and isinstance(latest, Table):
        lock_for_ddl(latest, scope)
    if (found := current(old, scope)) is None:
        return
    dependents = [each for each in dependents_of(found, scope) if each.owner.key != found.key]
    going = {each.key for each in along_with}
    if any(each.owner.key not in going for each in dependents):
        settle(f"{found.noun} {found.name}", dependents, scope, cascades=cascades)
    else:
        for each in dependents:
            each.drop()

    found = current(found, scope)
    if isinstance(found, Table):
        creation.drop_table(found, scope)
    elif isinstance(found, DefinedType):
        found.database.types.put(scope.transaction, found.key, None)
    elif found is not None:
        remove_object(found, scope)


def dependents_of(found: SchemaObject, scope: Scope) -> Iterator[Dependent]:
    everything = found.database.objects.all(scope.transaction)
    yield from (
        whole(each, scope)
        for each in everything
        if isinstance(each, View) and _names(each.definition, each, found, scope)
    )
    if isinstance(found, Table):
        yield from (_foreign_key(link, scope) for link in links_to(found, scope.transaction))
    if isinstance(found, Table | View | DefinedType):
        yield from _users_of_type(
            found.type if isinstance(found, DefinedType) else row_type_of(found), found, scope
        )
    if isinstance(found, PostgresFunction | SequenceObject):
        for each in everything:
            if isinstance(each, PostgresTrigger) and each.function_key == found.key:
                yield whole(each, scope)
            for part in _parts(each) if isinstance(each, Table) else ():
                if isinstance(each, Table) and _names(part, each, found, scope):
                    yield Dependent(
                        f"{part.name} on table {each.name}",
                        partial(drop_part, each, part.name or "", scope),
                        each,
                    )


def _parts(table: Table) -> list[nodes.Constraint | nodes.CreateIndex]:
    return [*table.shape.definition.constraints, *table.shape.indexes]


def _names(definition: nodes.Node, owner: SchemaObject, found: SchemaObject, outer: Scope) -> bool:
    """Whether something in the definition names the object."""
    scope = Scope(outer.session, owner, outer.dialect)
    for node in nodes.walk(definition):
        match node:
            case nodes.NamedTable(name=nodes.Name() as name) | nodes.NextValue(sequence=name):
                named = [find_object(name, scope)]
            case nodes.Call(name=nodes.Name(name="nextval"), arguments=[argument]):
                texts = [
                    each.value for each in nodes.walk(argument) if isinstance(each, nodes.Literal)
                ]
                named = [
                    find_object(name_in(text), scope) for text in texts if isinstance(text, str)
                ]
            case nodes.Call():
                named = [*functions_named(node.name, scope)]
            case _:
                continue
        if len(named) == 1 and named[0] is not None and named[0].key == found.key:
            return True
    return False


def _foreign_key(link: Link, scope: Scope) -> Dependent:
    child, name = link.child.table, link.child.key.name
    return Dependent(
        f"constraint {name} on table {child.name}", partial(drop_part, child, name, scope), child
    )


def _users_of_type(kind: SqlType, found: SchemaObject, scope: Scope) -> Iterator[Dependent]:
    own = kind.domain or kind.defined

    def is_it(other: SqlType) -> bool:
        other = other.element or other
        return own in (other.domain, other.defined)

    for each in (
        *found.database.objects.all(scope.transaction),
        *found.database.types.all(scope.transaction),
    ):
        if isinstance(each, Table):
            for column in (column for column in each.shape.columns if is_it(column.type)):
                dropper = partial(drop_column, each, column.name, scope, cascades=True)
                yield Dependent(f"column {column.name} of table {each.name}", dropper, each)
        elif isinstance(each, PostgresFunction):
            types, returns = heading_of(each, scope.session)
            if any(map(is_it, (*types, returns))):
                yield whole(each, scope)
        elif isinstance(each, DefinedType):
            parts = [each.base] if each.base else [field for _, field in each.type.fields]
            if any(map(is_it, parts)):
                yield whole(each, scope)


def _mentions(node: nodes.Node, column: str) -> bool:
    if isinstance(node, nodes.DefaultConstraint):
        return node.column == column
    return column in (*getattr(node, "columns", ()), *(each.name for each in columns_used(node)))


def users_of_column(table: Table, column: str, scope: Scope) -> list[SchemaObject]:
    """The views and the triggers that read it."""
    views = [
        each
        for each in table.database.objects.all(scope.transaction)
        if isinstance(each, View)
        and _names(each.definition, each, table, scope)
        and (
            _mentions(each.definition.query, column)
            or any(column == own.name for own in each.columns)
        )
    ]
    triggers = triggers_of(table, scope.transaction)
    return [
        *views,
        *(
            each
            for each in triggers
            if isinstance(each, PostgresTrigger) and _mentions(each.definition, column)
        ),
    ]


def drop_part(old: Table, name: str, scope: Scope) -> None:
    """A constraint, a default or an index."""
    if not isinstance(table := current(old, scope), Table):
        return
    lock_for_ddl(table, scope)
    alteration = Alteration(table, scope)
    alteration.constraints = [each for each in alteration.constraints if each.name != name]
    alteration.indexes = [each for each in alteration.indexes if each.name != name]
    holder = table.database.objects.get(scope.transaction, qualified(table.schema, name))
    if holder is not None and holder.parent_id == table.object_id:
        remove_object(holder, scope)
    alteration.apply()


def drop_constraint(
    table: Table, part: nodes.Constraint | nodes.CreateIndex, scope: Scope, *, cascades: bool
) -> None:
    links = [
        link for link in links_to(table, scope.transaction) if link.parent.key.name == part.name
    ]
    what = f"constraint {part.name} on table {table.name}"
    settle(what, [_foreign_key(link, scope) for link in links], scope, cascades=cascades)
    drop_part(table, part.name or "", scope)


def drop_column(old: Table, name: str, scope: Scope, *, cascades: bool) -> None:
    """The table's own constraints and indexes go with it."""
    if not isinstance(table := current(old, scope), Table) or table.shape.find(name) is None:
        return
    dependents = [whole(each, scope) for each in users_of_column(table, name, scope)]
    dependents += [
        Dependent(
            f"column {each.name} of table {table.name}",
            partial(drop_column, table, each.name, scope, cascades=True),
            table,
        )
        for each in table.shape.columns
        if each.computed and _mentions(each.computed, name)
    ]
    settle(f"column {name} of table {table.name}", dependents, scope, cascades=cascades)
    for part in _parts(table):
        if _mentions(part, name) and isinstance(latest := current(table, scope), Table):
            drop_constraint(latest, part, scope, cascades=cascades)
    for each in owned_by(table, scope.transaction):
        if isinstance(each, SequenceObject) and each.column == name:
            remove_object(each, scope)
    if isinstance(latest := current(table, scope), Table):
        lock_for_ddl(latest, scope)
        alteration = Alteration(latest, scope)
        alteration.columns = [each for each in alteration.columns if each.name != name]
        alteration.apply()
