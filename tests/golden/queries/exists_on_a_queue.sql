-- EXISTS on a whole queue sees what a SELECT would: not what its own transaction has received.
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
BEGIN TRANSACTION;
SEND ON CONVERSATION @h ('one');
IF NOT EXISTS (SELECT * FROM q) PRINT 'empty before the commit';
COMMIT;
IF EXISTS (SELECT TOP (1) 1 FROM q) PRINT 'one after it';
IF NOT EXISTS (SELECT TOP (0) 1 FROM q) PRINT 'none in TOP (0)';
IF NOT EXISTS (SELECT * FROM q WHERE 1 = 0) PRINT 'none that passes';
BEGIN TRANSACTION;
RECEIVE @h = conversation_handle FROM q;
IF NOT EXISTS (SELECT * FROM q) PRINT 'empty for the reader';
\session other
IF EXISTS (SELECT * FROM q) PRINT 'one for the others';
