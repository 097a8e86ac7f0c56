-- :n look-ups by key, then an equality join of :n rows with :n on columns with no key. Prints :n.
CREATE TABLE parts (id int PRIMARY KEY, code int);
CREATE TABLE orders (code int);
GO
INSERT INTO parts SELECT value, -value FROM GENERATE_SERIES(1, :n);
DECLARE @i int = 1;
WHILE @i <= :n
BEGIN
    INSERT INTO orders SELECT code FROM parts WHERE id = @i;
    SET @i += 1;
END;
SELECT COUNT(*) FROM orders JOIN parts ON parts.code = orders.code;
