"""The part of the door that only SQL Server's clients need, and that start-up need not load.

They call a procedure by name, with values in place of SQL, and ask for query notifications.

Each value becomes a variable of an empty batch, and the call an EXEC that passes those variables.
"""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.grammar.quoting import name_parts
from dialogsql.grammar.source import Source, Span
from dialogsql.interpreter.batches import Batch
from dialogsql.interpreter.catalog.names import find_object
from dialogsql.interpreter.catalog.routines import Procedure
from dialogsql.interpreter.catalog.user_types import TableType, find_user_type
from dialogsql.interpreter.connection import Connection
from dialogsql.interpreter.dml.inserting import Inserter
from dialogsql.interpreter.dml.targets import named_target
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.server import Server
from dialogsql.interpreter.subscriptions.requests import NotificationRequest as NotificationRequest
from dialogsql.interpreter.subscriptions.requests import Subscriber
from dialogsql.interpreter.values.types import Row, SqlType, Value

_PARAMETER_NAME = re.compile(r"@[\w@#$]*")


class Argument(NamedTuple):
    parameter: str  # with its @, or empty for the next in order
    type: SqlType
    value: Value
    is_output: bool = False
    is_default: bool = False


class TableArgument(NamedTuple):
    parameter: str
    schema: str
    type_name: str  # if it is empty, the procedure's parameter tells
    types: Sequence[SqlType | None]  # None for a column that takes its default, and has no values
    rows: Sequence[Row]


class RemoteCalls:
    """Call its methods in the connection's own task."""

    def __init__(self, server: Server, connection: Connection) -> None:
        self._session = server.sessions[connection.client.pid]
        self._subscriber = Subscriber(self._session)

    def call_procedure(self, name: str, arguments: Sequence[Argument | TableArgument]) -> None:
        """`Returned` has the status and the OUTPUT values."""
        scope, frame = Scope(self._session), Frame(self._session)
        call = _bind_call(name, arguments, scope, frame)
        Batch(scope, frame, False, lambda statement: None).run([call])

    def subscribing(self, request: NotificationRequest | None) -> AbstractContextManager[None]:
        """Each statement that runs inside this subscribes to a query notification."""
        return nullcontext() if request is None else self._subscriber.subscribing(request)


def _bind_call(
    name: str, arguments: Sequence[Argument | TableArgument], scope: Scope, frame: Frame
) -> nodes.Execute:
    span = Span(Source(name), 0, len(name))
    procedure = nodes.Name(span, tuple(name_parts(name) or [name]))
    passed = []
    for position, argument in enumerate(arguments):
        written = argument.parameter
        if written and not _PARAMETER_NAME.fullmatch(written):
            raise SqlError(8145, f'"{written}" is no name of a parameter', sqlstate="42883")
        parameter = nodes.Variable(span, written, written.lower()) if written else None
        key = f"@argument#{position + 1}"
        variable = nodes.Variable(span, key, key)
        if isinstance(argument, TableArgument):
            table_type = _type_of(argument, position, procedure, scope)
            _bind_table(variable, table_type, argument, scope, frame)
            passed.append(nodes.Argument(span, parameter, variable))
        elif argument.is_default and not argument.is_output:
            passed.append(nodes.Argument(span, parameter, nodes.Default(span)))
        else:
            scope.variables[key], frame.values[key] = argument.type, argument.value
            passed.append(nodes.Argument(span, parameter, variable, argument.is_output))
    return nodes.Execute(span, procedure, tuple(passed))


def _type_of(table: TableArgument, position: int, name: nodes.Name, scope: Scope) -> TableType:
    found = None
    if table.type_name:
        written = nodes.TypeName(name.span, table.type_name.lower(), (), table.schema or None)
        found = find_user_type(written, scope)
    elif isinstance(procedure := find_object(name, scope), Procedure):
        for place, each in enumerate(procedure.parameters):
            if (
                each.variable.key == table.parameter.lower()
                if table.parameter
                else place == position
            ):
                found = find_user_type(each.type, Scope(scope.session, procedure))
    if not isinstance(found, TableType):
        message = f'argument {position + 1} is a table, and "{table.type_name}" is no table type'
        raise SqlError(2715, message, sqlstate="42704")
    return found


def _bind_table(
    variable: nodes.Variable, kind: TableType, table: TableArgument, scope: Scope, frame: Frame
) -> None:
    columns = kind.definition.columns
    if len(table.types) != len(columns):
        message = f'type "{kind.name}" has {len(columns)} columns, and {len(table.types)} were sent'
        raise SqlError(500, message, sqlstate="42804")
    scope.table_variables[variable.key] = kind.definition
    names = [column.name for column, sent in zip(columns, table.types, strict=True) if sent]
    target = named_target(nodes.NamedTable(variable.span, variable), scope)
    inserter = Inserter(target, names or None, variable)
    convert = inserter.converter([each for each in table.types if each])
    inserter.insert(frame, map(convert, table.rows))
