-- NOLOCK sees a change that is then rolled back. A plain read does not.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
BEGIN TRAN;
UPDATE t SET n = 11 WHERE id = 1;
\session reader
SELECT n FROM t WITH (NOLOCK) WHERE id = 1;
SELECT n FROM t WHERE id = 1;
\session main
ROLLBACK;
