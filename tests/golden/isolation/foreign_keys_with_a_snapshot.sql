-- flags: -qAt --dialect postgres
CREATE TABLE orders (id int PRIMARY KEY);
CREATE TABLE lines (order_id int REFERENCES orders ON DELETE CASCADE);
INSERT INTO orders VALUES (1), (2);
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM orders;
SAVEPOINT again;
\session other
INSERT INTO orders VALUES (3);
DELETE FROM orders WHERE id = 2;
INSERT INTO lines VALUES (1);
BEGIN;
INSERT INTO orders VALUES (4);
\session main
INSERT INTO lines VALUES (3); -- the snapshot hides its parent
ROLLBACK TO again;
INSERT INTO lines VALUES (2); -- its parent has gone since
ROLLBACK TO again;
DELETE FROM orders WHERE id = 1; -- it has a child that the snapshot hides
ROLLBACK;
INSERT INTO lines VALUES (4); -- nobody waits for a parent that is not committed
\session other
COMMIT;
