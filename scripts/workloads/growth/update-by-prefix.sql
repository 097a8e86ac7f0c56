-- n: 400
-- :n updates by the first column of a two-column primary key. Prints :n.
CREATE TABLE lines (order_id int, line int, qty int, PRIMARY KEY (order_id, line));
INSERT lines SELECT value, 1, 1 FROM GENERATE_SERIES(1, :n);
DECLARE @i int = 0, @found int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    UPDATE lines SET qty += 1 WHERE order_id = @i;
    SET @found += @@ROWCOUNT;
END;
PRINT @found;
