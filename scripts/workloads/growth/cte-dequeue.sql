-- n: 400
-- :n rows are taken by DELETE through a common table with TOP (1) and ORDER BY. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
DECLARE @i int = 0, @found int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    WITH oldest AS (SELECT TOP (1) * FROM orders WITH (READPAST) ORDER BY id) DELETE FROM oldest;
    SET @found += @@ROWCOUNT;
END;
PRINT @found;
