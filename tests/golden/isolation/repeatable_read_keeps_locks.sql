-- REPEATABLE READ holds up a change to a row that it has read, but not a new row.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
BEGIN TRAN;
SELECT SUM(n) FROM t;
\session writer
INSERT t VALUES (3, 30);
UPDATE t SET n = 11 WHERE id = 1;
PRINT 'updated';
\session main
SELECT SUM(n) FROM t;
COMMIT;
