-- flags: -qAt --dialect postgres
-- A read with LIMIT depends on a hidden new row only if it would have come to that row.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT INTO t VALUES (1, 0), (2, 0);
\session other
BEGIN ISOLATION LEVEL SERIALIZABLE;
INSERT INTO t VALUES (3, 0);
SELECT n FROM t WHERE id = 2;
\session main
BEGIN ISOLATION LEVEL SERIALIZABLE;
UPDATE t SET n = 1 WHERE id = 2;
\session other
COMMIT;
\session main
SELECT id FROM t ORDER BY id LIMIT 1;
SELECT id FROM t ORDER BY id DESC LIMIT 1;
ROLLBACK;
