-- Activation, and the poison message that stops a queue
--
-- A queue can start its own reader whenever there is something to read.
CREATE QUEUE till_q;
CREATE QUEUE sales_q;
CREATE SERVICE Till ON QUEUE till_q;
CREATE SERVICE Sales ON QUEUE sales_q ([DEFAULT]);
CREATE TABLE sales (amount int);
GO

-- This reader has a flaw that looks like good practice: if anything
-- fails, it rolls back.
CREATE PROCEDURE book_sale AS
BEGIN
    DECLARE @text varchar(20);
    BEGIN TRY
        BEGIN TRANSACTION;
        RECEIVE TOP (1) @text = message_body FROM sales_q;
        INSERT INTO sales VALUES (CAST(@text AS int));
        COMMIT;
    END TRY
    BEGIN CATCH
        ROLLBACK;
    END CATCH;
END;
GO

ALTER QUEUE sales_q WITH ACTIVATION (
    STATUS = ON, PROCEDURE_NAME = book_sale,
    MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
GO

-- Nobody calls the procedure. It runs in a session of its own, once the
-- message is committed.
DECLARE @till uniqueidentifier;
BEGIN DIALOG @till FROM SERVICE Till TO SERVICE 'Sales'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @till ('10');
WAITFOR DELAY '00:00:01';
SELECT amount FROM sales;

-- This one can never be booked. Each rollback puts it back, and the
-- reader starts again.
SEND ON CONVERSATION @till ('ten');
WAITFOR DELAY '00:00:01';

-- After five rollbacks in a row the broker turns the queue off, for every
-- sender.
SELECT is_receive_enabled FROM sys.service_queues WHERE name = 'sales_q';

-- A good sale, on another dialog, is now held. Its SEND succeeds all the
-- same.
BEGIN DIALOG @till FROM SERVICE Till TO SERVICE 'Sales'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @till ('20');
SELECT CAST(message_body AS varchar(20)) AS held
FROM sys.transmission_queue;
GO

-- The cure: a message that can never work is an answer to give. End its
-- dialog, and commit.
ALTER PROCEDURE book_sale AS
BEGIN
    DECLARE @handle uniqueidentifier, @text varchar(20);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @handle = conversation_handle, @text = message_body
        FROM sales_q;
    IF TRY_CAST(@text AS int) IS NOT NULL
        INSERT INTO sales VALUES (CAST(@text AS int));
    ELSE IF @text IS NOT NULL
        END CONVERSATION @handle
            WITH ERROR = 1 DESCRIPTION = 'not a number';
    ELSE IF @handle IS NOT NULL
        END CONVERSATION @handle;  -- the till has ended its side
    COMMIT;
END;
GO

-- Turn the queue on. The poison is answered, and the held sale goes
-- through.
ALTER QUEUE sales_q WITH STATUS = ON;
WAITFOR DELAY '00:00:01';
SELECT amount FROM sales ORDER BY amount;
\diagram
