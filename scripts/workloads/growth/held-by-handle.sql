-- n: 200
-- After each of :n sends to a missing service, sys.transmission_queue is read by handle. Prints :n.
CREATE QUEUE sender_q;
CREATE QUEUE worker_q;
CREATE SERVICE sender ON QUEUE sender_q;
CREATE SERVICE worker ON QUEUE worker_q ([DEFAULT]);
GO
DECLARE @i int = 0, @found int = 0, @h uniqueidentifier;
WHILE @i < :n
BEGIN
    SET @i += 1;
    BEGIN DIALOG @h FROM SERVICE sender TO SERVICE 'nobody' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h ('work');
    IF EXISTS (SELECT * FROM sys.transmission_queue WHERE conversation_handle = @h) SET @found += 1;
END;
PRINT @found;
