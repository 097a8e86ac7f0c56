-- :n messages on dialogs of ten are queued, and then drained by the loop that is asked for:
-- -v reader=exists, plain or none. Prints :n.
CREATE QUEUE sender_q;
CREATE QUEUE worker_q;
CREATE SERVICE sender ON QUEUE sender_q;
CREATE SERVICE worker ON QUEUE worker_q ([DEFAULT]);
GO
DECLARE @h uniqueidentifier, @i int = 0, @got int = 0;
WHILE @i < :n
BEGIN
    IF @i % 10 = 0 BEGIN DIALOG @h FROM SERVICE sender TO SERVICE 'worker' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h ('work');
    SET @i += 1;
END;
IF :'reader' = 'exists'
    WHILE EXISTS (SELECT * FROM worker_q)
    BEGIN
        RECEIVE TOP (1) @h = conversation_handle FROM worker_q;
        SET @got += 1;
    END;
ELSE IF :'reader' = 'plain'
    WHILE 1 = 1
    BEGIN
        RECEIVE TOP (1) @h = conversation_handle FROM worker_q;
        IF @@ROWCOUNT = 0 BREAK;
        SET @got += 1;
    END;
ELSE
    SET @got = @i;
PRINT @got;
