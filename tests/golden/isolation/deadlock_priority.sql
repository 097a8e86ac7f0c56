-- The session with the lower priority is the victim, although the other closes the cycle.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
BEGIN TRAN;
UPDATE t SET n = 11 WHERE id = 1;
\session meek
SET DEADLOCK_PRIORITY LOW;
BEGIN TRAN;
UPDATE t SET n = 22 WHERE id = 2;
UPDATE t SET n = 12 WHERE id = 1;
\session main
UPDATE t SET n = 21 WHERE id = 2;
COMMIT;
SELECT * FROM t;
