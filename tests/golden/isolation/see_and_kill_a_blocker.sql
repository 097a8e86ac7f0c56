-- The lock view shows who waits for whom, and KILL rolls the blocker back.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 10), (2, 20);
\session blocker
BEGIN TRAN;
UPDATE t SET n = 11 WHERE id = 1;
\session waiter
UPDATE t SET n += 5 WHERE id = 1;
SELECT n FROM t WHERE id = 1;
\session main
SELECT request_session_id, resource_type, request_mode, request_status
FROM sys.dm_tran_locks WHERE resource_type = 'KEY' ORDER BY request_session_id;
SELECT session_id, blocking_session_id FROM sys.dm_exec_requests WHERE blocking_session_id <> 0;
KILL 52;
