-- Commands that only look do not sit out a wait, so the message still comes in time.
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
\session reader
WAITFOR (RECEIVE CAST(message_body AS varchar(9)) FROM q), TIMEOUT 5000;
\why
\dq
\state
PRINT 'after the wait';
GO
\session main
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('in time');
GO
-- Where the script waits anyway, they show how things stand afterwards.
BEGIN TRAN;
DECLARE @h uniqueidentifier = (SELECT conversation_handle FROM sys.conversation_endpoints WHERE is_initiator = 1);
BEGIN CONVERSATION TIMER (@h) TIMEOUT = 1;
COMMIT;
WAITFOR DELAY '00:00:02';
\dq
