-- n: 300
-- :n look-ups by the grouping key of a derived table. Prints :n.
CREATE TABLE lines (order_id int, line int, qty int, PRIMARY KEY (order_id, line));
INSERT lines SELECT value, 1, 1 FROM GENERATE_SERIES(1, :n);
DECLARE @i int = 0, @found int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    SELECT @found += total
    FROM (SELECT order_id, SUM(qty) AS total FROM lines GROUP BY order_id) AS totals
    WHERE order_id = @i;
END;
PRINT @found;
