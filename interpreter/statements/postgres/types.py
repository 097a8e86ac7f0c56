"""Enums, domains and composite types."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from dialogsql.engine.catalog import Settings
from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import joined_name
from dialogsql.interpreter.catalog.names import home_of
from dialogsql.interpreter.catalog.postgres_types import (
    DefinedType,
    conversions_of,
    find_defined_type,
    shortest_name,
)
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.compiler.stored.row_expressions import for_any_session
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command
from dialogsql.interpreter.runtime.output import Violation
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.table_definitions import skip_existing
from dialogsql.interpreter.statements.postgres.tables import default_of_domain
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.postgres.types import failure
from dialogsql.interpreter.values.types import TEXT, Column, Definition, Value, record


def _new_type(name: nodes.Name, scope: Scope) -> DefinedType:
    defined = DefinedType(*home_of(name, scope))
    defined.search_path = scope.schemas_in_path()
    database, transaction = defined.database, scope.transaction
    namesake = database.objects.get(transaction, defined.key)
    if database.types.lock(transaction, defined.key) or (
        namesake and namesake.noun in ("table", "view")
    ):
        raise failure("42710", f'type "{defined.name}" already exists')
    database.types.put(transaction, defined.key, defined)
    return defined


def _check_label(label: str, labels: Mapping[str, Fraction]) -> None:
    if label in labels:
        raise failure("42710", f'enum label "{label}" already exists')
    if len(label.encode(errors="replace")) > 63:
        raise failure("42602", f'invalid enum label "{label}"', "Labels must be 63 bytes or less.")


@command(nodes.CreateEnum, "CREATE TYPE")
def create_enum(node: nodes.CreateEnum, scope: Scope, frame: Frame) -> None:
    places: dict[str, Fraction] = {}
    for label in node.labels:
        _check_label(label, places)
        places[label] = Fraction(len(places) + 1)
    enum = _new_type(node.name, scope)
    enum.labels = labels = Settings[Mapping[str, Fraction]](f'type "{enum.name}"', places)
    definition = Definition(
        enum.object_id, shortest_name(enum, scope), labels=lambda: labels.pending
    )
    enum.type = replace(TEXT, name="enum", defined=definition)


@command(nodes.AddEnumValue, "ALTER TYPE")
def add_enum_value(node: nodes.AddEnumValue, scope: Scope, frame: Frame) -> None:
    if (enum := find_defined_type(node.name, scope)) is None:
        raise failure("42704", f'type "{node.name}" does not exist')
    if enum.labels is None:
        raise failure("42809", f"{node.name} is not an enum")

    def with_label(places: Mapping[str, Fraction]) -> Mapping[str, Fraction]:
        if node.if_not_exists and node.label in places:
            skip_existing(f'enum label "{node.label}"', scope, "42710")
            return places
        _check_label(node.label, places)
        if node.neighbour is None:
            return {**places, node.label: max(places.values(), default=Fraction(0)) + 1}
        if node.neighbour not in places:
            raise failure("22023", f'"{node.neighbour}" is not an existing enum label')
        near, way = places[node.neighbour], -1 if node.is_before else 1
        gaps = [gap for each in places.values() if (gap := (each - near) * way) > 0]
        return {**places, node.label: near + way * min(gaps, default=Fraction(2)) / 2}

    enum.labels.alter(scope.transaction, with_label)


@command(nodes.CreateComposite, "CREATE TYPE")
def create_composite(node: nodes.CreateComposite, scope: Scope, frame: Frame) -> None:
    fields = [(name, conversions_of(scope).named(written)) for name, written in node.fields]
    if len(dict(fields)) < len(fields):
        raise failure("42701", "a column is specified more than once")
    composite = _new_type(node.name, scope)
    definition = Definition(composite.object_id, shortest_name(composite, scope))
    composite.type = replace(record(fields), name="row", defined=definition)


@command(nodes.CreateDomain)
def create_domain(node: nodes.CreateDomain, scope: Scope, frame: Frame) -> None:
    base = conversions_of(scope).named(node.base)
    if node.default is not None:
        compile_as(node.default, base, scope)
    domain = _new_type(node.name, scope)
    domain.base, domain.type = base, base
    domain.default = node.default or default_of_domain(node.base, scope)
    name, own = shortest_name(domain, scope), Scope(scope.session, domain, POSTGRES)
    tests = [
        (
            each.name or joined_name([domain.name], f"check{number or ''}"),
            for_any_session(
                [each.condition], "", [Column("value", base)], own, are_conditions=True
            )[1],
        )
        for number, each in enumerate(node.checks)
    ]

    def check(value: Value) -> Value:
        if base.domain is not None:
            base.domain.check(value)
        if value is None and not node.nullable:
            raise failure("23502", f"domain {name} does not allow null values")
        for constraint, test in tests:
            if test((value,))[0] is False:
                message = f'value for domain {name} violates check constraint "{constraint}"'
                raise SqlError(547, message, sqlstate="23514", subject=Violation(constraint))
        return value

    domain.type = replace(base, domain=Definition(domain.object_id, name, check=check))
