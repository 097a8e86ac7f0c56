"""An XML schema collection: several schemas that may refer to each other, and to nothing else."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dialogsql.engine.broker.standard_schemas import STANDARD_SCHEMAS
from dialogsql.engine.broker.system_names import xml_text
from dialogsql.engine.broker.xml_bodies import MalformedXml, parse_fragment, safe_parser
from dialogsql.engine.broker.xml_faults import schema_fault
from dialogsql.engine.errors import SqlError
from dialogsql.engine.schema_objects import SchemaObject

if TYPE_CHECKING:
    from lxml.etree import XMLSchema, _Element

_XSD = "http://www.w3.org/2001/XMLSchema"


class SchemaCollection(SchemaObject):
    type_code = "XS"
    type_description = "XML_SCHEMA_COLLECTION"
    noun = "XML schema collection"

    text: str
    _validator: XMLSchema

    def load(self, text: str) -> None:
        from lxml import etree

        try:
            self._validator = _compile(list(parse_fragment(text).iterchildren("*")))
        except (MalformedXml, etree.XMLSchemaParseError) as error:
            message = f'the schemas of "{self.name}" are not valid'
            raise SqlError(
                2378, message, sqlstate="2200M", detail=schema_fault(str(error))
            ) from None
        self.text = text

    def latest(self) -> SchemaCollection:
        """ALTER may have added schemas since this version was named."""
        return self.database.broker.schema_collections.get(None, self.key) or self

    def fault_in(self, fragment: _Element) -> str | None:
        if "".join([fragment.text or "", *(child.tail or "" for child in fragment)]).strip():
            return "there is text outside any element"
        for element in fragment.iterchildren("*"):
            if not self._validator.validate(element):
                return schema_fault(self._validator.error_log[0].message)
        return None


def _compile(schemas: list[_Element]) -> XMLSchema:
    """libxml2 wants one schema, so write one that pulls in the others by made-up addresses."""
    from lxml import etree

    if not schemas or any(schema.tag != f"{{{_XSD}}}schema" for schema in schemas):
        raise MalformedXml(f"expected one or more <schema> elements in the namespace {_XSD}")
    imported = {
        each.get("namespace") for s in schemas for each in s.iterchildren(f"{{{_XSD}}}import")
    }
    imported -= {schema.get("targetNamespace") for schema in schemas}
    for namespace, content in STANDARD_SCHEMAS.items():
        if namespace in imported:
            schemas = [*schemas, parse_fragment(_schema(namespace, content))[0]]
    namespaces = [schema.get("targetNamespace", "") for schema in schemas]
    addresses = {namespace: f"namespace:{n}" for n, namespace in enumerate(namespaces)}
    documents: dict[str, str] = {}
    for number, schema in enumerate(schemas):
        _confine(schema, addresses)
        documents[f"schema:{number}"] = etree.tostring(schema, encoding=str, with_tail=False)
    imports = ""
    for namespace, address in addresses.items():
        members = (n for n, each in enumerate(namespaces) if each == namespace)
        includes = "".join(f'<include schemaLocation="schema:{n}"/>' for n in members)
        documents[address] = _schema(namespace, includes)
        attribute = f'namespace="{xml_text(namespace)}"' if namespace else ""
        imports += f'<import {attribute} schemaLocation="{address}"/>'

    class CollectionOnly(etree.Resolver):
        def resolve(self, address: Any, public_id: Any, context: Any, /) -> Any:
            return self.resolve_string(documents.get(address, "<none/>"), context)

    parser = safe_parser()
    parser.resolvers.add(CollectionOnly())
    return etree.XMLSchema(etree.fromstring(_schema("urn:dialogsql:collection", imports), parser))


def _confine(schema: _Element, addresses: dict[str, str]) -> None:
    """Point the schema's imports into the collection, never at a file or a URL."""
    for reference in list(schema.iterchildren(f"{{{_XSD}}}include", f"{{{_XSD}}}redefine")):
        schema.remove(reference)
    for reference in schema.iterchildren(f"{{{_XSD}}}import"):
        reference.attrib.pop("schemaLocation", None)
        if address := addresses.get(reference.get("namespace", "")):
            reference.set("schemaLocation", address)


def _schema(namespace: str, content: str) -> str:
    target = f'targetNamespace="{xml_text(namespace)}"' if namespace else ""
    return f'<schema xmlns="{_XSD}" {target}>{content}</schema>'
