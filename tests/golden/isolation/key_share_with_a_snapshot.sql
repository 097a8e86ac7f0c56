-- flags: -qAt --dialect postgres
-- FOR KEY SHARE minds only a change that it would have held up: of the key, or under FOR UPDATE.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT INTO t VALUES (1, 0), (2, 0), (3, 0);
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT count(*) FROM t;
SAVEPOINT again;
\session other
BEGIN;
UPDATE t SET n = 1 WHERE id = 1;
UPDATE t SET id = 20 WHERE id = 2;
SELECT id FROM t WHERE id = 3 FOR UPDATE;
UPDATE t SET n = 1 WHERE id = 3;
COMMIT;
\session main
SELECT id, n FROM t WHERE id = 1 FOR KEY SHARE;
SELECT id, n FROM t WHERE id = 2 FOR KEY SHARE;
ROLLBACK TO again;
SELECT id, n FROM t WHERE id = 3 FOR KEY SHARE;
ROLLBACK;
