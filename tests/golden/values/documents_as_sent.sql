-- flags: -qA --dialect tsql
-- A statement's FOR XML or FOR JSON text has SQL Server's column name, and comes in pieces.
SELECT 1 AS n FOR XML PATH;
SELECT 1 AS n WHERE 1 = 0 FOR JSON PATH;
SELECT 1 AS n FOR XML PATH, TYPE;
CREATE TABLE pieces (piece nvarchar(max));
INSERT pieces EXEC ('SELECT REPLICATE(''x'', 4100) AS n FOR JSON PATH');
SELECT LEN(piece) AS length FROM pieces;
SELECT LEN((SELECT REPLICATE('x', 4100) AS n FOR JSON PATH)) AS subquery;
