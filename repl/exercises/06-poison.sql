-- Survive a poison message
--> exercise: poison
--
-- The procedure book_sale reads amounts, which are sent as text. One that is
-- not a number makes it roll back again and again, until the queue is turned
-- off.
--
-- Change it so that the other sales are booked, and the till that sent the
-- bad one gets an Error on that dialog.
--
-- It goes with:  dialogsql --lesson activation
-- To mark it:    dialogsql --exercise poison.sql

CREATE QUEUE till_q;
CREATE QUEUE sales_q;
CREATE SERVICE Till ON QUEUE till_q;
CREATE SERVICE Sales ON QUEUE sales_q ([DEFAULT]);
CREATE TABLE sales (amount int);
GO

--> answer
CREATE PROCEDURE book_sale AS
    DECLARE @dialog uniqueidentifier, @text varchar(20);
    BEGIN TRY
        BEGIN TRANSACTION;
        RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
            FROM sales_q;
        IF @dialog IS NOT NULL
            INSERT INTO sales VALUES (CAST(@text AS int));
        COMMIT;
    END TRY
    BEGIN CATCH
        ROLLBACK;
    END CATCH;
--> end of answer
GO

ALTER QUEUE sales_q WITH ACTIVATION (STATUS = ON, PROCEDURE_NAME = book_sale,
    MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
DECLARE @good uniqueidentifier, @bad uniqueidentifier;
BEGIN DIALOG @good FROM SERVICE Till TO SERVICE 'Sales' WITH ENCRYPTION = OFF;
BEGIN DIALOG @bad FROM SERVICE Till TO SERVICE 'Sales' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @good ('5');
SEND ON CONVERSATION @bad ('ten');
SEND ON CONVERSATION @good ('70');
WAITFOR DELAY '00:01:00';

IF EXISTS (SELECT * FROM dialogsql.events WHERE event = 'poisoned')
    THROW 50000, 'the bad message turned the queue off', 1;
IF NOT EXISTS (SELECT 1 FROM sales HAVING COUNT(*) = 2 AND SUM(amount) = 75)
    THROW 50000, 'the table sales should hold 5 and 70, and nothing else', 1;
IF NOT EXISTS (SELECT * FROM till_q WHERE conversation_handle = @bad
               AND message_type_name LIKE '%/Error')
    THROW 50000, 'the till got no Error for its bad message', 1;
IF EXISTS (SELECT * FROM till_q WHERE conversation_handle = @good
           AND message_type_name LIKE '%/Error')
    THROW 50000, 'the till got an Error for its good sales too', 1;
