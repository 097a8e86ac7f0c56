"""CREATE, ALTER and DROP XML SCHEMA COLLECTION."""

from dialogsql.engine.broker.definitions import refuse_if_used
from dialogsql.engine.broker.schema_collections import SchemaCollection
from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import home_of
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, mode_kind
from dialogsql.interpreter.runtime.places import at
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import XML


def lock_collection(name: nodes.Name, scope: Scope) -> SchemaCollection:
    home = home_of(name, scope)
    collections = home.database.broker.schema_collections
    collection = collections.lock(scope.transaction, qualified(home.schema, home.name))
    if collection is None:
        message = f'XML schema collection "{name}" does not exist'
        raise at(name.span, SqlError(15151, message, sqlstate="42704"))
    return collection


@command(nodes.CreateXmlSchemaCollection, mode_kind("XML SCHEMA COLLECTION"))
def define_collection(node: nodes.CreateXmlSchemaCollection, scope: Scope, frame: Frame) -> None:
    schemas = str(compile_as(node.schemas, XML, scope).evaluate(frame) or "")
    collection = SchemaCollection(*home_of(node.name, scope))
    collections = collection.database.broker.schema_collections
    if node.mode == "CREATE":
        collection.load(schemas)
        collections.create(scope.transaction, collection.key, collection)
        return
    earlier = lock_collection(node.name, scope)
    collection.object_id = earlier.object_id
    collection.load(earlier.text + schemas)
    collections.put(scope.transaction, collection.key, collection)


@drops("XML SCHEMA COLLECTION")
def drop_collection(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    collection = lock_collection(name, scope)
    directory = collection.database.broker
    users = (
        each.name
        for each in directory.message_types.all(scope.transaction)
        if each.collection is not None and each.collection.object_id == collection.object_id
    )
    refuse_if_used(collection.noun, collection.name, "message type", users)
    directory.schema_collections.put(scope.transaction, collection.key, None)
