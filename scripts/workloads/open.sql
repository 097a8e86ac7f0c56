-- :n dialogs, left open at both ends with their queues empty. Prints :n.
CREATE QUEUE sender_q;
CREATE QUEUE worker_q;
CREATE SERVICE sender ON QUEUE sender_q;
CREATE SERVICE worker ON QUEUE worker_q ([DEFAULT]);
GO
DECLARE @h uniqueidentifier, @opened int = 0;
WHILE @opened < :n
BEGIN
    BEGIN DIALOG @h FROM SERVICE sender TO SERVICE 'worker' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h ('hello');
    RECEIVE TOP (1) @h = conversation_handle FROM worker_q;
    SET @opened += @@ROWCOUNT;
END;
PRINT @opened;
