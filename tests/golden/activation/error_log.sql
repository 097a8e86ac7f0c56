-- What an activated procedure prints or fails with goes to the error log.
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
GO
CREATE PROCEDURE reader AS RECEIVE * FROM q; PRINT 'got one';
GO
ALTER QUEUE q WITH ACTIVATION (STATUS = ON, PROCEDURE_NAME = reader, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('x');
GO
RAISERROR ('by hand', 1, 1) WITH LOG;
CREATE TABLE #log (at datetime, who nvarchar(64), text nvarchar(4000));
INSERT #log EXEC sp_readerrorlog 0, 1, 'activated proc';
SELECT who, text FROM #log;
EXEC sp_cycle_errorlog;
EXEC sp_readerrorlog;
EXEC xp_readerrorlog 1, 1, N'hand';
EXEC sp_readerrorlog 5;
