-- dialogsql.events says what happened, and what became of each thing that a transaction did.
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
LISTEN news;
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
BEGIN TRAN;
SEND ON CONVERSATION @h ('kept');
SAVE TRAN here;
SEND ON CONVERSATION @h (42);
ROLLBACK TRAN here;
NOTIFY news, 'hi';
COMMIT;
BEGIN TRAN;
RECEIVE @h = conversation_handle FROM q;
END CONVERSATION @h WITH ERROR = 7 DESCRIPTION = 'no';
SELECT * FROM dialogsql.events;
ROLLBACK;
\dialect postgres
SELECT count(*) FROM dialogsql.events WHERE status = 'rolled back';
