import pytest

from dialogsql.engine.broker.contracts import MessageType, Validation
from dialogsql.engine.broker.schema_collections import SchemaCollection
from dialogsql.engine.broker.system_names import SystemNames
from dialogsql.engine.broker.validation import validate
from dialogsql.engine.broker.xml_bodies import parse_fragment
from dialogsql.engine.errors import SqlError

WELL_FORMED = MessageType("doc", 1, Validation.WELL_FORMED_XML)
XSD = 'xmlns:xs="http://www.w3.org/2001/XMLSchema"'


@pytest.mark.parametrize(
    "body",
    [
        None,
        "<é/>".encode(),
        "<é/>".encode("utf-8-sig"),
        "<é/>".encode("utf-16"),
        "<é/>".encode("utf-16-le"),
        '<?xml version="1.0" encoding="windows-1252"?><é/>'.encode("cp1252"),
        b"<a/><b/>",
        b"bare text",
    ],
)
def test_well_formed(body):
    assert validate(WELL_FORMED, body) is None


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"<a>", "<a> is not closed"),
        (b"</a>", "</a> closes nothing"),
        (b"<a>&undefined;</a>", "undefined"),
        (b'<!DOCTYPE a [<!ENTITY x "y">]><a>&x;</a>', "DTD"),
        ("<é/>".encode("cp1252"), "not text in UTF-8"),
        (b"<a>" * 129 + b"</a>" * 129, "more than 128 deep"),
    ],
)
def test_malformed(body, reason):
    refusal = validate(WELL_FORMED, body)
    assert refusal.code == -9615
    assert reason in refusal.reason


def test_schemas_of_a_collection_may_import_each_other(rig):
    collection = SchemaCollection(rig.database, "dbo", "orders")
    collection.load(
        f'<xs:schema {XSD} xmlns:u="urn:units"><xs:import namespace="urn:units"/>'
        '<xs:element name="qty" type="u:count"/></xs:schema>'
        f'<xs:schema {XSD} targetNamespace="urn:units"><xs:simpleType name="count">'
        '<xs:restriction base="xs:int"/></xs:simpleType></xs:schema>'
    )
    assert collection.fault_in(parse_fragment("<qty>1</qty><qty>2</qty>")) is None
    assert "many" in collection.fault_in(parse_fragment("<qty>many</qty>"))


def test_a_schema_never_reads_a_file(rig, tmp_path):
    outside = tmp_path / "outside.xsd"
    outside.write_text(f'<xs:schema {XSD}><xs:complexType name="t"/></xs:schema>')
    with pytest.raises(SqlError, match="not valid"):
        SchemaCollection(rig.database, "dbo", "c").load(
            f'<xs:schema {XSD}><xs:include schemaLocation="{outside.as_uri()}"/>'
            '<xs:element name="a" type="t"/></xs:schema>'
        )


def test_an_error_description_stays_text():
    description = "</Description> & <b> 'it' \"is\"\r\n"
    error = parse_fragment(SystemNames(manual=False).error_body(7, description))[0]
    assert [child.text for child in error] == ["7", description]
