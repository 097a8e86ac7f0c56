-- Reads never wait. A writer waits for a row or a key, then works on what was committed.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 0), (2, 0);
BEGIN TRAN;
UPDATE t SET n += 1 WHERE id = 1;
INSERT t VALUES (3, 0);
\session b
SELECT * FROM t;
UPDATE t SET n += 5 WHERE id = 2;
DECLARE @runs int = 0;
UPDATE t SET n += 10, @runs += 1 WHERE id = 1;
PRINT CONCAT('assigned ', @runs, ' time');
\session c
BEGIN TRY INSERT t VALUES (3, 99); END TRY BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH;
\session main
PRINT 'committing';
COMMIT;
GO
SELECT * FROM t;
