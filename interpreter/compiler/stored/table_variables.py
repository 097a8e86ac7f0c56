"""Table variables. Each statement on one is all or nothing, but no ROLLBACK undoes it.

A variable's storage is made when it is first used, and lives in `Frame.tables`.
"""

from dialogsql.engine.locks import LockManager
from dialogsql.engine.observers import Events
from dialogsql.engine.rows import Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.catalog.tables import Storage, new_storage
from dialogsql.interpreter.compiler.stored.definitions import shape_of
from dialogsql.interpreter.compiler.stored.row_rules import RowRules
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Column


def check_variable_definition(name: str, definition: nodes.TableDefinition, scope: Scope) -> None:
    for constraint in definition.constraints:
        if isinstance(constraint, nodes.ForeignKey):
            raise bad_definition(constraint, 156, "a table variable cannot have a foreign key")
    RowRules(shape_of(name, definition, scope), scope)


def storage_of(key: str, shape: Shape, frame: Frame) -> Storage:
    storage: Storage | None = frame.tables.get(key)
    if storage is None:
        engine = frame.session.engine
        unobserved = Events()
        locks = LockManager(engine.scheduler, engine.clock, unobserved)
        storage = new_storage(shape, Transaction(frame.session.client, locks, unobserved))
        frame.tables[key] = storage
    return storage


def pass_table(caller: Frame, argument: str, callee: Frame, parameter: str) -> None:
    """A table-valued parameter is READONLY, so both frames can share the rows."""
    if argument in caller.tables:
        callee.tables[parameter] = caller.tables[argument]


def table_variable_rows(frame: Frame, key: str) -> list[Values]:
    storage: Storage | None = frame.tables.get(key)
    return [] if storage is None else storage.store.values(storage.private)


def table_variable_columns(definition: nodes.TableDefinition, scope: Scope) -> list[Column]:
    return shape_of("table", definition, scope).result_columns
