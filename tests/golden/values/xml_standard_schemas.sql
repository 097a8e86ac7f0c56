-- A schema may import sqltypes and the xml namespace, and their rules hold.
CREATE XML SCHEMA COLLECTION c AS N'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:sql="http://schemas.microsoft.com/sqlserver/2004/sqltypes">
  <xs:import namespace="http://schemas.microsoft.com/sqlserver/2004/sqltypes"
    schemaLocation="http://schemas.microsoft.com/sqlserver/2004/sqltypes/sqltypes.xsd"/>
  <xs:import namespace="http://www.w3.org/XML/1998/namespace"/>
  <xs:element name="a"><xs:complexType>
    <xs:attribute ref="xml:lang"/>
    <xs:attribute name="n" type="sql:tinyint"/>
    <xs:attribute name="id" type="sql:uniqueidentifier"/>
    <xs:attribute name="s"><xs:simpleType>
      <xs:restriction base="sql:nvarchar" sql:localeId="1033"><xs:maxLength value="2"/></xs:restriction>
    </xs:simpleType></xs:attribute>
  </xs:complexType></xs:element>
</xs:schema>';
GO
SELECT CAST('<a xml:lang="pt-BR" n="255" s="ab" id="6F9619FF-8B86-D011-B42D-00C04FC964FF"/><a/>' AS xml(c));
GO
SELECT CAST('<a n="256"/>' AS xml(c));
GO
SELECT CAST('<a s="abc"/>' AS xml(c));
GO
SELECT CAST('<a xml:lang="not one"/>' AS xml(c));
GO
SELECT CAST('<b/>' AS xml(c));
GO
SELECT CAST('<a/><a/>' AS xml(DOCUMENT c));
GO
CREATE XML SCHEMA COLLECTION d AS
    '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="a" type="integr"/></schema>';
