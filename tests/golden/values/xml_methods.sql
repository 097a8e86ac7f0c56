-- The xml methods, with namespaces, rows from nodes(), and values bound from SQL.
DECLARE @x xml = N'<order id="7" xmlns:p="urn:p"><line n="1">tea</line><line n="2">jam</line><p:note>soon</p:note></order>';
DECLARE @item varchar(9) = 'jam';
SELECT @x.value('(/order/@id)[1]', 'int'), @x.exist('/order/line[. = sql:variable("@item")]');
SELECT l.c.value('@n', 'int'), l.c.value('.', 'varchar(9)'), l.c.value('../@id', 'int')
FROM @x.nodes('/order/line') AS l(c);
WITH XMLNAMESPACES ('urn:p' AS q) SELECT @x.value('(//q:note)[1]', 'varchar(9)');
SELECT @x.query('/order/line[1]').value('.', 'varchar(9)'), @x.query('//line[2]');
SELECT @x.value('(//line[@n = sql:column("t.n")])[1]', 'varchar(9)') FROM (VALUES (2), (1)) AS t(n);
