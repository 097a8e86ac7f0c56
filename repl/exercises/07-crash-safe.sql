-- Lose nothing when a reader dies
--> exercise: crash-safe
--> explore: crash
--
-- The procedure book_sale works, unless its session dies halfway. Change it
-- so that each sale is booked exactly once, wherever a reader may die.
--
-- It goes with:  dialogsql --lesson crash
-- To mark it:    dialogsql --exercise crash-safe.sql

CREATE QUEUE till_q;
CREATE QUEUE sales_q;
CREATE SERVICE Till ON QUEUE till_q;
CREATE SERVICE Sales ON QUEUE sales_q ([DEFAULT]);
CREATE TABLE sales (amount int);
GO

--> answer
CREATE PROCEDURE book_sale AS
    DECLARE @amount int;
    RECEIVE TOP (1) @amount = message_body FROM sales_q;
    IF @amount IS NOT NULL
        INSERT INTO sales VALUES (@amount);
--> end of answer
GO

DECLARE @till uniqueidentifier;
BEGIN DIALOG @till FROM SERVICE Till TO SERVICE 'Sales' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @till (5);
SEND ON CONVERSATION @till (70);
ALTER QUEUE sales_q WITH ACTIVATION (STATUS = ON, PROCEDURE_NAME = book_sale,
    MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
GO
\sleep 1m
IF (SELECT COUNT(DISTINCT amount) FROM sales WHERE amount IN (5, 70)) < 2
    THROW 50000, 'a sale was never booked', 1;
IF (SELECT COUNT(*) FROM sales) > 2
    THROW 50000, 'a sale was booked twice', 1;
