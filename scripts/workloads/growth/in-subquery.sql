-- n: 400
-- :n updates find their row by key IN (a one-row subquery). Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
DECLARE @i int = 0;
DECLARE @batch TABLE (id int);
WHILE @i < :n
BEGIN
    SET @i += 1;
    INSERT @batch VALUES (@i);
    UPDATE orders SET qty = 2 WHERE id IN (SELECT id FROM @batch);
    DELETE @batch;
END;
SELECT COUNT(*) FROM orders WHERE qty = 2;
