"""The two schemas that every collection may import without holding them."""

XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
SQL_TYPES_NAMESPACE = "http://schemas.microsoft.com/sqlserver/2004/sqltypes"

_XML_ATTRIBUTES = """
<attribute name="lang"><simpleType><union memberTypes="language">
  <simpleType><restriction base="string"><length value="0"/></restriction></simpleType>
</union></simpleType></attribute>
<attribute name="space"><simpleType><restriction base="NCName">
  <enumeration value="default"/><enumeration value="preserve"/>
</restriction></simpleType></attribute>
<attribute name="base" type="anyURI"/>
<attribute name="id" type="ID"/>
<attributeGroup name="specialAttrs">
  <attribute ref="xml:lang"/><attribute ref="xml:space"/><attribute ref="xml:base"/>
</attributeGroup>
"""
_ANY_XML = """
<complexType name="xml" mixed="true"><sequence>
  <any minOccurs="0" maxOccurs="unbounded" processContents="skip"/>
</sequence></complexType>
"""
_GUID = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


def _simple(names: str, base: str, **facets: str) -> str:
    rules = "".join(f'<{facet} value="{value}"/>' for facet, value in facets.items())
    restriction = f'<restriction base="{base}">{rules}</restriction>'
    return "".join(
        f'<simpleType name="{name}">{restriction}</simpleType>' for name in names.split()
    )


def _range(name: str, base: str, lowest: str, highest: str, **facets: str) -> str:
    return _simple(name, base, minInclusive=lowest, maxInclusive=highest, **facets)


_SQL_TYPES = [
    _simple("char nchar varchar nvarchar text ntext", "string"),
    _simple("binary varbinary image", "base64Binary"),
    _simple("timestamp", "base64Binary", maxLength="8"),
    _simple("decimal numeric", "decimal"),
    _simple("bigint timestampNumeric", "long"),
    _simple("int", "int"),
    _simple("smallint", "short"),
    _simple("tinyint", "unsignedByte"),
    _simple("bit", "boolean"),
    _simple("float", "double"),
    _simple("real", "float"),
    _simple("date", "date"),
    _simple("time", "time"),
    _simple("datetime2 datetimeoffset", "dateTime"),
    _simple("dbobject", "anyURI"),
    _simple("uniqueidentifier", "string", pattern=rf"{_GUID}|\{{{_GUID}\}}"),
    _range("datetime", "dateTime", "1753-01-01T00:00:00", "9999-12-31T23:59:59.997"),
    _range("smalldatetime", "dateTime", "1900-01-01T00:00:00", "2079-06-06T23:59:00"),
    _range("money", "decimal", "-922337203685477.5808", "922337203685477.5807", fractionDigits="4"),
    _range("smallmoney", "decimal", "-214748.3648", "214748.3647", fractionDigits="4"),
    _ANY_XML,
]

# The content of each, by its namespace.
STANDARD_SCHEMAS = {XML_NAMESPACE: _XML_ATTRIBUTES, SQL_TYPES_NAMESPACE: "".join(_SQL_TYPES)}
