-- n: 400
-- :n short ranges of a primary key are read with BETWEEN. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
DECLARE @i int = 0, @found int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    SELECT @found += MAX(qty) FROM orders WHERE id BETWEEN @i AND @i + 3;
END;
PRINT @found;
