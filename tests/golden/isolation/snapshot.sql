-- SNAPSHOT needs the database's leave, reads old rows, and may not write over a newer one.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
SET TRANSACTION ISOLATION LEVEL SNAPSHOT;
SELECT n FROM t WHERE id = 1;
GO
ALTER DATABASE master SET ALLOW_SNAPSHOT_ISOLATION ON;
BEGIN TRAN;
SELECT n FROM t WHERE id = 1;
\session writer
UPDATE t SET n = 11 WHERE id = 1;
\session main
SELECT n FROM t WHERE id = 1;
UPDATE t SET n += 1 WHERE id = 1;
GO
SELECT @@TRANCOUNT, n FROM t WHERE id = 1;
