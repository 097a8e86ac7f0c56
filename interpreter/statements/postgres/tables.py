"""CREATE TABLE, INDEX and SEQUENCE in the `postgres` dialect.

A serial or an identity column is a column whose default comes from a sequence that the table owns.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count

from dialogsql.engine.errors import UNNUMBERED, SqlError, unsupported
from dialogsql.engine.schema_objects import qualified
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import joined_name
from dialogsql.interpreter.catalog.names import add_object, find_object, home_of, require_object
from dialogsql.interpreter.catalog.postgres_types import conversions_of, find_defined_type
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.catalog.tables import IndexName, Table
from dialogsql.interpreter.catalog.user_types import ResolvedType
from dialogsql.interpreter.compiler.queries.compiler import compile_query
from dialogsql.interpreter.compiler.queries.headings import heading
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.places import bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common import creation
from dialogsql.interpreter.statements.common.alteration import Alteration, locked_table
from dialogsql.interpreter.statements.common.sequences import define_sequence
from dialogsql.interpreter.statements.common.table_definitions import skip_existing
from dialogsql.interpreter.statements.postgres import temporary
from dialogsql.interpreter.values.postgres.resolution import is_pseudo
from dialogsql.interpreter.values.types import Column, Family, settled_columns

NO_TABLE = 4902
_SERIALS = {"smallserial": "int2", "serial2": "int2", "serial": "int4", "serial4": "int4"}
_SERIALS |= {"bigserial": "int8", "serial8": "int8"}


def _exists_at_home(name: nodes.Name, scope: Scope) -> bool:
    database, schema, own = home_of(name, scope)
    return database.objects.lock(scope.transaction, qualified(schema, own)) is not None


def _kind(node: nodes.CreatePostgresTable, session: object) -> str:
    if isinstance(node.definition, nodes.TableDefinition):
        return "CREATE TABLE"
    return "SELECT INTO" if node.has_data else "CREATE TABLE AS"


@command(nodes.CreatePostgresTable, _kind)
def create_table(node: nodes.CreatePostgresTable, scope: Scope, frame: Frame) -> int:
    name = replace(node.name, parts=("pg_temp", node.name.name)) if node.is_temporary else node.name
    if node.on_commit and name.schema != "pg_temp":
        raise bad_definition(node, UNNUMBERED, "ON COMMIT can only be used on temporary tables")
    if node.on_commit == "DELETE ROWS":
        raise unsupported("ON COMMIT DELETE ROWS")
    temporary.prepare_schema(name, scope)
    if _exists_at_home(name, scope):
        if not node.if_not_exists:
            raise bad_definition(name, 2714, f'relation "{name.name}" already exists', "42P07")
        skip_existing(f'relation "{name.name}"', scope)
        return 0
    if (namesake := find_defined_type(name, scope)) and namesake.schema == home_of(
        name, scope
    ).schema:
        raise bad_definition(name, 2714, f'type "{name.name}" already exists', "42710")

    added = 0
    if isinstance(written := node.definition, nodes.Query):
        columns, rows = compile_query(written, scope)
        found = rows(frame) if node.has_data else []
        _create(name, _definition_for(columns, written), (), scope, frame)
        store = require_object(name, scope, Table).storage.store
        store.load(
            tuple(row[: len(columns)]) for row in scope.session.engine.scheduler.paced(found)
        )
        added = len(found)
    else:
        _create(name, written, node.likes, scope, frame)
    if node.on_commit == "DROP":
        temporary.drop_at_commit(require_object(name, scope, Table), scope)
    return added


def _definition_for(columns: Sequence[Column], query: nodes.Query) -> nodes.TableDefinition:
    span = query.span
    defined = (
        nodes.ColumnDefinition(
            span, each.name, ResolvedType(span, each.type.name, resolved=each.type)
        )
        for each in settled_columns(columns)
    )
    return nodes.TableDefinition(span, tuple(defined), ())


def _create(
    name: nodes.Name,
    written: nodes.TableDefinition,
    likes: Sequence[nodes.LikeTable],
    scope: Scope,
    frame: Frame,
) -> None:
    columns, constraints = list(written.columns), list(written.constraints)
    indexes: list[nodes.CreateIndex] = []
    for like in reversed(likes):
        shape = require_object(like.table, scope, Table).shape
        columns[like.position : like.position] = _like_columns(shape, like)
        constraints += _like_constraints(shape, like)
        indexes += shape.indexes if "INDEXES" in like.included else ()
    table = creation.new_table(name, scope)
    definition = with_types(
        replace(written, columns=tuple(columns), constraints=tuple(constraints)),
        table,
        scope,
        frame,
    )
    creation.define(table, replace(definition, constraints=()), scope, added=definition.constraints)
    for index in indexes:
        _add_index(replace(index, name="", table=name), scope)


def _like_columns(shape: Shape, like: nodes.LikeTable) -> list[nodes.ColumnDefinition]:
    return [
        nodes.ColumnDefinition(
            like.span,
            column.name,
            ResolvedType(like.span, column.type.name, resolved=column.type),
            None if column.nullable else False,
            computed=column.computed if "GENERATED" in like.included else None,
            generation=replace(
                own, sequence=replace(own.sequence, name=nodes.Name(like.span, ("",)))
            )
            if (own := written.generation) and "IDENTITY" in like.included
            else None,
        )
        for column, written in zip(shape.columns, shape.definition.columns, strict=True)
    ]


def _like_constraints(shape: Shape, like: nodes.LikeTable) -> list[nodes.Constraint]:
    identities = [each.name for each in shape.definition.columns if each.generation]
    copied: list[nodes.Constraint] = []
    for each in shape.definition.constraints:
        match each:
            case nodes.DefaultConstraint() if (
                "DEFAULTS" in like.included and each.column not in identities
            ):
                copied.append(replace(each, name=None))
            case nodes.KeyConstraint() if "INDEXES" in like.included:
                copied.append(replace(each, name=None))
            case nodes.CheckConstraint() if "CONSTRAINTS" in like.included:
                copied.append(each)
    return copied


def with_types(
    written: nodes.TableDefinition, table: Table, scope: Scope, frame: Frame
) -> nodes.TableDefinition:
    """Settle what each type's name means now, and give each column the default of its type."""
    columns, constraints = [], list(written.constraints)
    for column in written.columns:
        assert column.type is not None
        is_serial = column.type.name in _SERIALS and column.type.schema is None
        kind = replace(column.type, name=_SERIALS[column.type.name]) if is_serial else column.type
        column = replace(column, type=resolved_type(kind, column.name, scope))
        has_default = any(
            isinstance(each, nodes.DefaultConstraint) and each.column == column.name
            for each in constraints
        )
        if is_serial or column.generation:
            if has_default or column.nullable:
                message = (
                    f'column "{column.name}" has a sequence, so it has no other default and no NULL'
                )
                raise bad_definition(column, UNNUMBERED, message, "42601")
            constraints.append(sequence_default(column, table, scope, frame))
            column = replace(column, nullable=False)
        elif not has_default and (default := default_of_domain(kind, scope)):
            constraints.append(
                nodes.DefaultConstraint(column.span, None, column.name, default, True)
            )
        columns.append(column)
    return replace(written, columns=tuple(columns), constraints=tuple(constraints))


def resolved_type(written: nodes.TypeName, column: str, scope: Scope) -> ResolvedType:
    if isinstance(written, ResolvedType):
        return written
    kind = conversions_of(scope).named(written)
    if is_pseudo(kind) or kind.name in ("record", "unknown", "void"):
        raise bad_definition(written, UNNUMBERED, f'column "{column}" has pseudo-type {kind.name}')
    return ResolvedType(written.span, kind.name, resolved=kind)


def default_of_domain(written: nodes.TypeName, scope: Scope) -> nodes.Expression | None:
    name = nodes.Name(written.span, tuple(filter(None, (written.schema, written.name))))
    domain = find_defined_type(name, scope)
    return None if domain is None or written.is_array else domain.default


def _free_name(table: Table, parts: Sequence[str], ending: str, scope: Scope) -> str:
    names = (
        joined_name([table.name, *parts], f"{ending}{number}") for number in chain([""], count(1))
    )
    objects = table.database.objects
    return next(
        each
        for each in names
        if objects.get(scope.transaction, qualified(table.schema, each)) is None
    )


def sequence_default(
    column: nodes.ColumnDefinition, table: Table, scope: Scope, frame: Frame
) -> nodes.DefaultConstraint:
    span = column.span
    if (
        not isinstance(column.type, ResolvedType)
        or column.type.resolved.family is not Family.INTEGER
    ):
        raise bad_definition(
            column, UNNUMBERED, "identity column type must be smallint, integer, or bigint", "22023"
        )
    options = (
        column.generation.sequence
        if column.generation
        else nodes.CreateSequence(span, "CREATE", nodes.Name(span, ("",)))
    )
    name = nodes.Name(
        span, (table.schema, options.name.name or _free_name(table, [column.name], "seq", scope))
    )
    sequence = _define_sequence(replace(options, name=name, type=column.type), scope, frame)
    sequence.parent_id, sequence.column = table.object_id, column.name
    table.database.objects.reindex(sequence.key)
    return nodes.DefaultConstraint(span, None, column.name, nodes.NextValue(span, name), True)


def _define_sequence(node: nodes.CreateSequence, scope: Scope, frame: Frame) -> SequenceObject:
    if node.mode == "CREATE" and (node.increment or 1) > 0 and node.minimum is None:
        node = replace(node, minimum=1)
    elif node.mode == "CREATE" and (node.increment or 1) < 0 and node.maximum is None:
        node = replace(node, maximum=-1)
    define_sequence(node, scope, frame)
    return require_object(node.name, scope, SequenceObject)


@command(nodes.CreatePostgresSequence, lambda node, session: f"{node.sequence.mode} SEQUENCE")
def create_sequence(node: nodes.CreatePostgresSequence, scope: Scope, frame: Frame) -> None:
    written = node.sequence
    if written.mode == "CREATE":
        temporary.prepare_schema(written.name, scope)
        home = home_of(written.name, scope)
        if written.if_not_exists and _exists_at_home(written.name, scope):
            skip_existing(f'relation "{home.name}"', scope)
            return
        written = replace(written, name=replace(written.name, parts=(home.schema, home.name)))
    elif node.if_exists and find_object(written.name, scope) is None:
        return
    sequence = _define_sequence(written, scope, frame)
    if node.owner is not None and len(node.owner.parts) == 1:  # OWNED BY NONE
        sequence.parent_id = 0
    elif node.owner is not None:
        table = require_object(replace(node.owner, parts=node.owner.parts[:-1]), scope, Table)
        sequence.parent_id = table.object_id
        sequence.column = table.shape.columns[
            table.shape.position(node.owner.name, node.owner)
        ].name
        table.database.objects.reindex(sequence.key)


def require_no_transaction(what: str, scope: Scope) -> None:
    if not scope.session.control.autocommits:
        raise SqlError(
            UNNUMBERED, f"{what} cannot run inside a transaction block", sqlstate="25001"
        )


@command(nodes.CreatePostgresIndex, "CREATE INDEX")
def create_index(node: nodes.CreatePostgresIndex, scope: Scope, frame: Frame) -> None:
    if node.concurrently:
        require_no_transaction("CREATE INDEX CONCURRENTLY", scope)
    _add_index(node.index, scope)


def _add_index(index: nodes.CreateIndex, scope: Scope) -> None:
    table = locked_table(index.table, scope, NO_TABLE, lets_read=True)
    parts = [
        *index.columns,
        *(heading(each).replace("?column?", "expr") for each in index.expressions),
    ]
    holder = IndexName(
        table.database, table.schema, index.name or _free_name(table, parts, "idx", scope)
    )
    holder.parent_id = table.object_id
    if table.database.objects.lock(scope.transaction, holder.key):
        if not index.if_not_exists:
            raise bad_definition(index, 1913, f'relation "{holder.name}" already exists', "42P07")
        skip_existing(f'relation "{holder.name}"', scope)
        return
    add_object(holder, scope)
    alteration = Alteration(table, scope)
    alteration.indexes.append(replace(index, name=holder.name))
    alteration.apply()
