-- FOR XML and FOR JSON escape values, leave NULLs out, and nest subqueries.
CREATE TABLE item (id int, name nvarchar(20), price decimal(5, 2));
INSERT item VALUES (1, N'tea & "jam"', 1.5), (2, N'bread', NULL);
SELECT id AS [@id], name, price AS [cost/net] FROM item FOR XML PATH('item'), ROOT('items');
SELECT id, price FROM item FOR XML RAW;
SELECT id FROM item FOR XML AUTO, ELEMENTS;
SELECT (SELECT id FROM item FOR XML PATH(''), TYPE) AS ids FOR XML PATH('all');
SELECT STUFF((SELECT ', ' + name FROM item FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)'), 1, 2, '');
SELECT id, name AS [about.name], price FROM item FOR JSON PATH;
SELECT 1 AS n, (SELECT id FROM item FOR JSON PATH) AS items FOR JSON PATH, WITHOUT_ARRAY_WRAPPER;
