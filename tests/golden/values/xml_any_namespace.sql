-- A namespace is any text: in a body, a path, a constructor, FOR XML and a schema.
CREATE XML SCHEMA COLLECTION loja AS N'<schema xmlns="http://www.w3.org/2001/XMLSchema"
    targetNamespace="urn:loja:operações"><element name="total" type="int"/></schema>';
CREATE MESSAGE TYPE pedido VALIDATION = VALID_XML WITH SCHEMA COLLECTION loja;
CREATE CONTRACT venda (pedido SENT BY INITIATOR);
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q (venda);
GO
DECLARE @h uniqueidentifier, @x xml;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' ON CONTRACT venda WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h MESSAGE TYPE pedido (N'<total xmlns="urn:loja:operações">12</total>');
RECEIVE TOP (1) @x = message_body FROM q;
WITH XMLNAMESPACES (N'urn:loja:operações' AS o)
SELECT @x.value('(/o:total)[1]', 'int'), @x.exist('/total'), @x.query('<o:sum>{data(/o:total)}</o:sum>');
SET @x.modify(N'declare namespace n = "my name space"; insert attribute n:a {1} into (/*)[1]');
SELECT @x;
WITH XMLNAMESPACES (DEFAULT N'urn:注文') SELECT 1 AS n FOR XML PATH('r'), TYPE;
DECLARE @typed xml(loja) = N'<total xmlns="urn:loja:operações">many</total>';
