-- n: 300
-- :n look-ups by key through a view that joins two tables of :n rows. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
CREATE TABLE lines (order_id int, line int, qty int, PRIMARY KEY (order_id, line));
INSERT lines SELECT value, 1, 1 FROM GENERATE_SERIES(1, :n);
GO
CREATE VIEW order_lines AS
SELECT o.id, l.qty FROM orders AS o JOIN lines AS l ON l.order_id = o.id;
GO
DECLARE @i int = 0, @found int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    SELECT @found += qty FROM order_lines WHERE id = @i;
END;
PRINT @found;
