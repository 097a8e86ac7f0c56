-- n: 500
-- :n parents are deleted one by one, each taking its child along an indexed foreign key. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
CREATE TABLE lines (
    order_id int REFERENCES orders ON DELETE CASCADE, line int, PRIMARY KEY (order_id, line)
);
INSERT lines SELECT id, 1 FROM orders;
DECLARE @i int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    DELETE orders WHERE id = @i;
END;
SELECT @i - COUNT(*) FROM lines;
