-- sp_getapplock waits, times out, and ends with its transaction or its session.
DECLARE @status int;
BEGIN TRAN;
EXEC @status = sp_getapplock 'job', 'Exclusive';
EXEC sp_getapplock @Resource = 'lasting', @LockMode = 'Exclusive', @LockOwner = 'Session';
PRINT @status;
\session other
DECLARE @status int;
BEGIN TRAN;
EXEC @status = sp_getapplock 'job', 'Exclusive', @LockTimeout = 0;
PRINT @status;
EXEC @status = sp_getapplock 'job', 'Exclusive';
PRINT @status;
EXEC @status = sp_getapplock 'lasting', 'Exclusive';
PRINT 'has both';
\session main
COMMIT;
\echo releasing
EXEC sp_releaseapplock 'lasting', 'Session';
