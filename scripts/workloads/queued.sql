-- :n messages of 40 bytes, left in the queue. Prints :n.
CREATE QUEUE sender_q;
CREATE QUEUE worker_q;
CREATE SERVICE sender ON QUEUE sender_q;
CREATE SERVICE worker ON QUEUE worker_q ([DEFAULT]);
GO
DECLARE @h uniqueidentifier, @i int = 0;
BEGIN DIALOG @h FROM SERVICE sender TO SERVICE 'worker' WITH ENCRYPTION = OFF;
WHILE @i < :n
BEGIN
    SEND ON CONVERSATION @h (CAST(@i AS char(40)));
    SET @i += 1;
END;
PRINT @i;
