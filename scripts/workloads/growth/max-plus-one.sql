-- n: 500
-- Each of :n inserts takes its key from MAX(id) + 1. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY);
DECLARE @i int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    INSERT orders SELECT ISNULL(MAX(id), 0) + 1 FROM orders;
END;
SELECT MAX(id) FROM orders;
