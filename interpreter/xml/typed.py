"""Typed xml: `xml(collection)` takes only values that fit an XML schema collection."""

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.schema_objects import qualified
from dialogsql.grammar import nodes
from dialogsql.interpreter.names import home_of
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.types import XML, TypedXml
from dialogsql.interpreter.xml.document import Xml

# SQL Server's numbers, by the words of libxml2's complaint.
_NUMBERS = {"No matching global declaration": 6913, "is not a valid value": 6926}
_OTHER_FAULT = 6965


def typed_xml(name: nodes.Name, scope: Scope) -> TypedXml:
    home = home_of(name, scope)
    collections = home.database.broker.schema_collections
    declared = collections.get(scope.transaction, qualified(home.schema, home.name))
    if declared is None:
        raise compile_error(name, 6314, f'XML schema collection "{name}" does not exist', "42704")

    def validate(value: Xml) -> Xml:
        if fault := declared.latest().fault_in(value.root):
            number = next((n for words, n in _NUMBERS.items() if words in fault), _OTHER_FAULT)
            message = f'the XML does not fit schema collection "{declared.name}"'
            raise SqlError(number, message, sqlstate="2200M", detail=fault, aborts=Aborts.BATCH)
        return value

    return TypedXml(XML.name, XML.family, validate=validate)
