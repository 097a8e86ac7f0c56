-- A blocked session goes on by itself, can be cancelled, and never hangs the script.
CREATE TABLE t (n int);
INSERT t VALUES (1);
BEGIN TRAN;
UPDATE t SET n = 2;
\session patient
UPDATE t SET n = n + 1;
SELECT n FROM t;
GO
\session hasty
DELETE t;
\session main
\sessions
\locks
\cancel hasty
COMMIT;
CREATE QUEUE empty;
WAITFOR (RECEIVE * FROM empty);
