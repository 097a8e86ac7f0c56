-- n: 150
-- The reader of :n dialogs joins sys.conversation_endpoints to sys.services for each. Prints :n.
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
    SELECT @found += COUNT(*)
    FROM sys.services AS s JOIN sys.conversation_endpoints AS e ON e.service_id = s.service_id
    WHERE e.conversation_handle = @h;
END;
PRINT @found;
