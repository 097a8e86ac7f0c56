-- flags: -qAt --dialect postgres
-- A cycle that runs through a place in line has no victim: that request goes out of turn.
CREATE TABLE orders (id int);
CREATE TABLE stock (id int);
\session reader
BEGIN;
SELECT count(*) FROM orders;
\session migration
TRUNCATE orders;
\session clerk
BEGIN;
LOCK TABLE stock;
SELECT 'the clerk passes the migration', count(*) FROM orders;
\session reader
SELECT 'the reader goes on', count(*) FROM stock;
COMMIT;
\session clerk
COMMIT;
