-- PostgreSQL's SERIALIZABLE refuses the second of two transactions that each read the other's row.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
BEGIN ISOLATION LEVEL SERIALIZABLE;
UPDATE t SET n = (SELECT n FROM t WHERE id = 2) WHERE id = 1;
\session other
BEGIN ISOLATION LEVEL SERIALIZABLE;
UPDATE t SET n = (SELECT n FROM t WHERE id = 1) WHERE id = 2;
COMMIT;
\session main
COMMIT;
SELECT * FROM t;
