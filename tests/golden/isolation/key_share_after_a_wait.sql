-- flags: -qAt --dialect postgres
-- The UPDATE did not stand in the way of FOR KEY SHARE, which so gives the row as it first saw it.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT INTO t VALUES (1, 0);
BEGIN;
UPDATE t SET n = 1;
SELECT n FROM t FOR UPDATE;
\session other
SELECT n FROM t FOR KEY SHARE;
\session main
COMMIT;
