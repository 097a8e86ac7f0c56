-- n: 400
-- A trigger joins `inserted` to a keyed table of :n rows, for each of :n inserts. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
CREATE TABLE sales (order_id int);
GO
CREATE TRIGGER count_sale ON sales AFTER INSERT AS
    UPDATE o SET qty += 1 FROM orders AS o JOIN inserted AS i ON i.order_id = o.id;
GO
DECLARE @i int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    INSERT sales VALUES (@i);
END;
SELECT COUNT(*) FROM orders WHERE qty = 2;
