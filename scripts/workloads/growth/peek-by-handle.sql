-- n: 150
-- The reader of :n dialogs asks whether the queue holds more for the same handle. Prints :n.
CREATE QUEUE sender_q;
CREATE QUEUE worker_q;
CREATE SERVICE sender ON QUEUE sender_q;
CREATE SERVICE worker ON QUEUE worker_q ([DEFAULT]);
GO
DECLARE @h uniqueidentifier, @i int = 0;
WHILE @i < :n
BEGIN
    BEGIN DIALOG @h FROM SERVICE sender TO SERVICE 'worker' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h ('work');
    SET @i += 1;
END;
GO
DECLARE @i int = 0, @found int = 0, @h uniqueidentifier;
WHILE @i < :n
BEGIN
    SET @i += 1;
    RECEIVE TOP (1) @h = conversation_handle FROM worker_q;
    IF NOT EXISTS (SELECT * FROM worker_q WHERE conversation_handle = @h) SET @found += 1;
END;
PRINT @found;
