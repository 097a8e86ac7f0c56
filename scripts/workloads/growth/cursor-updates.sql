-- n: 2000
-- A cursor walks :n rows and updates each by its key. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
DECLARE @id int;
DECLARE each_order CURSOR LOCAL FOR SELECT id FROM orders;
OPEN each_order;
FETCH NEXT FROM each_order INTO @id;
WHILE @@FETCH_STATUS = 0
BEGIN
    UPDATE orders SET qty = 2 WHERE id = @id;
    FETCH NEXT FROM each_order INTO @id;
END;
SELECT COUNT(*) FROM orders WHERE qty = 2;
