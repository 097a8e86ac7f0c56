-- An ALTER QUEUE that is open when the queue is poisoned does not turn it back on, however it ends.
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h;
\session admin
BEGIN TRAN;
ALTER QUEUE q WITH RETENTION = ON;
\session main
DECLARE @got uniqueidentifier;
BEGIN TRAN; RECEIVE @got = conversation_handle FROM q; ROLLBACK;
GO 5
\session admin
ROLLBACK;
ALTER QUEUE q WITH RETENTION = OFF;
SELECT is_receive_enabled, is_retention_enabled FROM sys.service_queues WHERE name = 'q';

ALTER QUEUE q WITH STATUS = ON;
BEGIN TRAN;
ALTER QUEUE q WITH RETENTION = ON;
\session main
DECLARE @got uniqueidentifier;
BEGIN TRAN; RECEIVE @got = conversation_handle FROM q; ROLLBACK;
GO 5
\session admin
COMMIT;
SELECT is_receive_enabled, is_retention_enabled FROM sys.service_queues WHERE name = 'q';
