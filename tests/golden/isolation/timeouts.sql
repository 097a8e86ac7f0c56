-- PostgreSQL's two timeouts each end a wait, with an error of their own.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
BEGIN;
LOCK TABLE t IN EXCLUSIVE MODE;
\session other
SELECT count(*) FROM t;
SET lock_timeout = '1s';
DELETE FROM t;
SET lock_timeout = 0;
SET statement_timeout = '2s';
DELETE FROM t;
