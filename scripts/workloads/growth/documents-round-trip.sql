-- n: 2000
-- :n rows go to XML and to JSON, and are shredded again. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
DECLARE @x xml = (SELECT id, qty FROM orders FOR XML PATH('item'), ROOT('order'), TYPE);
DECLARE @j nvarchar(max) = (
    SELECT i.value('(qty)[1]', 'int') AS qty FROM @x.nodes('/order/item') AS t (i) FOR JSON PATH
);
SELECT SUM(qty) FROM OPENJSON(@j) WITH (qty int);
