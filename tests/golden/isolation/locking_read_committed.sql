-- With READ_COMMITTED_SNAPSHOT OFF, a read waits for the writer.
ALTER DATABASE master SET READ_COMMITTED_SNAPSHOT OFF;
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
BEGIN TRAN;
UPDATE t SET n = 11 WHERE id = 1;
\session reader
SELECT n FROM t WHERE id = 2;
SELECT n FROM t WHERE id = 1;
\session main
PRINT 'committing';
COMMIT;
