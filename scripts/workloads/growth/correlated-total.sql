-- n: 500
-- Each of :n orders sums its lines in a subquery and finds its last one with APPLY. Prints :n.
CREATE TABLE orders (id int PRIMARY KEY, qty int);
INSERT orders SELECT value, 1 FROM GENERATE_SERIES(1, :n);
CREATE TABLE lines (order_id int, line int, qty int, PRIMARY KEY (order_id, line));
INSERT lines SELECT value, 1, 1 FROM GENERATE_SERIES(1, :n);
SELECT COUNT(*) FROM orders AS o
CROSS APPLY (SELECT TOP (1) line FROM lines WHERE order_id = o.id ORDER BY line DESC) AS newest
WHERE (SELECT SUM(qty) FROM lines WHERE order_id = o.id) = newest.line;
