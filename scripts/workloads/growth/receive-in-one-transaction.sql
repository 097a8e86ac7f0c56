-- n: 1000
-- One transaction receives from and ends :n dialogs, so it holds :n group locks. Prints :n.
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
BEGIN TRAN;
DECLARE @i int = 0, @found int = 0, @h uniqueidentifier;
WHILE @i < :n
BEGIN
    SET @i += 1;
    RECEIVE TOP (1) @h = conversation_handle FROM worker_q;
    SET @found += @@ROWCOUNT;
    END CONVERSATION @h;
END;
COMMIT;
PRINT @found;
