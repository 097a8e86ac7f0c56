-- UPDLOCK with SERIALIZABLE locks a key that is not there, so two upserts take turns.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
BEGIN TRAN;
UPDATE t WITH (UPDLOCK, SERIALIZABLE) SET n += 1 WHERE id = 3;
\session other
BEGIN TRAN;
UPDATE t WITH (UPDLOCK, SERIALIZABLE) SET n += 1 WHERE id = 3;
IF @@ROWCOUNT = 0 INSERT t VALUES (3, 1);
COMMIT;
\session main
INSERT t VALUES (3, 1);
COMMIT;
GO
SELECT n FROM t WHERE id = 3;
