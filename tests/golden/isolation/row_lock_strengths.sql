-- FOR KEY SHARE gets along with an update, but not with a delete. SKIP LOCKED passes rows over.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
INSERT t VALUES (3, 30);
BEGIN;
UPDATE t SET n = 11 WHERE id = 1;
DELETE FROM t WHERE id = 2;
\session other
SELECT id FROM t ORDER BY id FOR KEY SHARE SKIP LOCKED;
SELECT id FROM t ORDER BY id FOR SHARE SKIP LOCKED;
SELECT id FROM t WHERE id = 1 FOR UPDATE NOWAIT;
