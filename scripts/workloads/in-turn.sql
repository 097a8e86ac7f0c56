-- :n messages, each received before the next is sent. Prints :n.
CREATE QUEUE sender_q;
CREATE QUEUE worker_q;
CREATE SERVICE sender ON QUEUE sender_q;
CREATE SERVICE worker ON QUEUE worker_q ([DEFAULT]);
GO
DECLARE @h uniqueidentifier, @got int = 0, @body varchar(100);
BEGIN DIALOG @h FROM SERVICE sender TO SERVICE 'worker' WITH ENCRYPTION = OFF;
WHILE @got < :n
BEGIN
    SEND ON CONVERSATION @h ('message ' + CAST(@got AS varchar(10)));
    RECEIVE TOP (1) @body = message_body FROM worker_q;
    SET @got += @@ROWCOUNT;
END;
PRINT @got;
