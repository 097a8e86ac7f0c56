"""Views of what routines take and what their text refers to."""

from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.interpreter.builtins.system_views.objects import (
    DESCRIPTION,
    OBJECT_FIELDS,
    by_object_id,
    by_object_name,
    objects_of,
)
from dialogsql.interpreter.catalog.dependencies import is_bound, referenced_names
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.catalog.routines import (
    Procedure,
    Routine,
    ScalarFunction,
    UserFunction,
    View,
    definition_of,
    execute_as,
    options_of,
)
from dialogsql.interpreter.catalog.system_views import Field, Viewer, define_view
from dialogsql.interpreter.catalog.triggers import ddl_triggers
from dialogsql.interpreter.catalog.user_types import TableType, find_user_type, sql_type
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.sizes import bytes_in, precision_of, system_type
from dialogsql.interpreter.values.types import (
    BIT,
    INT,
    NVARCHAR_MAX,
    SMALLINT,
    SQL_VARIANT,
    SYSNAME,
    TINYINT,
    SqlType,
    nvarchar,
)

_modules = objects_of("P", "V", "FN", "IF", "TF", "TR")
_TABLE_TYPE_ID = 243


class _ParameterRow(NamedTuple):
    routine: Routine
    number: int  # 0 is what a scalar function returns
    name: str
    type: SqlType | None  # None for a table or a cursor
    user_type_id: int | None
    is_output: bool = True
    is_readonly: bool = False
    is_cursor: bool = False

    @property
    def system_type_id(self) -> int:
        return _TABLE_TYPE_ID if self.type is None else system_type(self.type).type_id


def _parameters(viewer: Viewer) -> Iterator[_ParameterRow]:
    for routine in _modules(viewer):
        if not isinstance(routine, Procedure | UserFunction):
            continue
        if isinstance(routine, ScalarFunction):
            yield _ParameterRow(routine, 0, "", routine.returns, None)
        scope = Scope(viewer.session, routine, routine.dialect)
        given = (each for each in routine.parameters if isinstance(each, nodes.ParameterDefinition))
        for number, each in enumerate(given, 1):
            defined, is_cursor = find_user_type(each.type, scope), each.type.name == "cursor"
            is_value = not (is_cursor or isinstance(defined, TableType))
            sysname_id = 256 if each.type.name == "sysname" else None
            yield _ParameterRow(
                routine,
                number,
                each.variable.name,
                sql_type(each.type, scope) if is_value else None,
                defined.object_id if defined else sysname_id,
                each.output,
                each.readonly,
                is_cursor,
            )


_PARAMETER_FIELDS: dict[str, Field] = {
    "object_id": (INT, lambda row: row.routine.object_id, by_object_id),
    "name": (SYSNAME, lambda row: row.name),
    "parameter_id": (INT, lambda row: row.number),
    "system_type_id": (TINYINT, lambda row: row.system_type_id),
    "user_type_id": (INT, lambda row: row.user_type_id or row.system_type_id),
    "max_length": (SMALLINT, lambda row: bytes_in(row.type) if row.type else -1),
    "precision": (TINYINT, lambda row: precision_of(row.type) if row.type else 0),
    "scale": (TINYINT, lambda row: (row.type and row.type.scale) or 0),
    "is_output": (BIT, lambda row: row.is_output),
    "is_cursor_ref": (BIT, lambda row: row.is_cursor),
    "has_default_value": (BIT, 0),  # SQL Server keeps defaults only for CLR routines
    "is_xml_document": (BIT, 0),
    "default_value": (SQL_VARIANT, None),
    "xml_collection_id": (INT, 0),
    "is_readonly": (BIT, lambda row: row.is_readonly),
    "is_nullable": (BIT, 1),
}
define_view("sys.parameters", _parameters, **_PARAMETER_FIELDS)
define_view("sys.all_parameters", _parameters, **_PARAMETER_FIELDS)
define_view(
    "INFORMATION_SCHEMA.PARAMETERS",
    _parameters,
    SPECIFIC_CATALOG=(SYSNAME, lambda row: row.routine.database.name),
    SPECIFIC_SCHEMA=(SYSNAME, lambda row: row.routine.schema),
    SPECIFIC_NAME=(SYSNAME, lambda row: row.routine.name, by_object_name),
    ORDINAL_POSITION=_PARAMETER_FIELDS["parameter_id"],
    PARAMETER_MODE=(
        nvarchar(10),
        lambda row: "OUT" if row.number == 0 else "INOUT" if row.is_output else "IN",
    ),
    IS_RESULT=(nvarchar(10), lambda row: "NO" if row.number else "YES"),
    PARAMETER_NAME=_PARAMETER_FIELDS["name"],
    DATA_TYPE=(SYSNAME, lambda row: row.type.name if row.type else "table type"),
    CHARACTER_MAXIMUM_LENGTH=(INT, lambda row: row.type and row.type.length),
)


class _Dependency(NamedTuple):
    module: SchemaObject
    name: nodes.Name
    found: SchemaObject | None
    is_caller_dependent: bool


def _dependencies(viewer: Viewer) -> Iterator[_Dependency]:
    for module in _modules(viewer):
        assert isinstance(module, Routine | View)
        calls = (each for each in nodes.walk(module.definition) if isinstance(each, nodes.Execute))
        called = [each.procedure for each in calls]
        for name in referenced_names(module):
            # A procedure's bare name is resolved only as it is called, by the caller's schema.
            is_late = name in called and name.schema is None
            is_here = (
                name.database or module.database.name
            ).lower() == module.database.name.lower()
            found = None
            if is_here:
                found = find_object(name, Scope(viewer.session, module), follow_synonym=False)
            if found is not None or not (
                name in called and name.name.lower()[:3] in ("sp_", "xp_")
            ):
                yield _Dependency(module, name, None if is_late else found, is_late)


define_view(
    "sys.sql_expression_dependencies",
    _dependencies,
    referencing_id=(INT, lambda row: row.module.object_id, by_object_id),
    referencing_minor_id=(INT, 0),
    referencing_class=(TINYINT, 1),
    referencing_class_desc=(DESCRIPTION, "OBJECT_OR_COLUMN"),
    is_schema_bound_reference=(BIT, lambda row: is_bound(row.module)),
    referenced_class=(TINYINT, 1),
    referenced_class_desc=(DESCRIPTION, "OBJECT_OR_COLUMN"),
    referenced_server_name=(SYSNAME, None),
    referenced_database_name=(SYSNAME, lambda row: row.name.database),
    referenced_schema_name=(SYSNAME, lambda row: row.name.schema),
    referenced_entity_name=(SYSNAME, lambda row: row.name.name),
    referenced_id=(INT, lambda row: row.found and row.found.object_id),
    referenced_minor_id=(INT, 0),
    is_caller_dependent=(BIT, lambda row: row.is_caller_dependent),
    is_ambiguous=(BIT, 0),
)


def _all_modules(viewer: Viewer) -> list[SchemaObject]:
    return [*_modules(viewer), *ddl_triggers(viewer.database, "DATABASE", viewer.transaction)]


_MODULE_FIELDS: dict[str, Field] = {
    "object_id": OBJECT_FIELDS["object_id"],
    "definition": (NVARCHAR_MAX, definition_of),
    "uses_ansi_nulls": (BIT, 1),
    "uses_quoted_identifier": (BIT, lambda module: module.quoted_identifier),
    "is_schema_bound": (BIT, is_bound),
    "is_recompiled": (BIT, lambda module: "RECOMPILE" in options_of(module)),
    "execute_as_principal_id": (
        INT,
        lambda module: {None: None, "CALLER": None, "OWNER": -2}.get(execute_as(module), 1),
    ),
}
define_view("sys.sql_modules", _all_modules, **_MODULE_FIELDS)
define_view("sys.all_sql_modules", _all_modules, **_MODULE_FIELDS)
