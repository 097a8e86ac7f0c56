-- A crash: what is left when a reader dies in the middle
--
-- Two payments wait to be booked.
CREATE QUEUE shop_q;
CREATE QUEUE bank_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Bank ON QUEUE bank_q ([DEFAULT]);
CREATE TABLE ledger (amount int);
DECLARE @shop uniqueidentifier;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Bank'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop (5);
SEND ON CONVERSATION @shop (70);

-- This reader has no transaction, so its RECEIVE commits by itself. The 5
-- is now only in a variable.
\session hasty
DECLARE @amount int;
RECEIVE TOP (1) @amount = message_body FROM bank_q;

-- It loses its connection before it can book anything.
\session main
\session close hasty

-- The 5 is in neither the queue nor the ledger. It is gone for good.
\peek bank_q

-- The next reader takes the 70 and books it in one transaction.
\session careful
DECLARE @amount int;
BEGIN TRANSACTION;
RECEIVE TOP (1) @amount = message_body FROM bank_q;
INSERT INTO ledger VALUES (@amount);

-- It dies too, before its COMMIT. All that it did is rolled back.
\session main
\session close careful

-- So the 70 is back in the queue, and another reader can book it.
\peek bank_q
DECLARE @amount int;
BEGIN TRANSACTION;
RECEIVE TOP (1) @amount = message_body FROM bank_q;
INSERT INTO ledger VALUES (@amount);
COMMIT;

-- It was booked exactly once. To let the sessions of your own script die
-- before each of their statements in turn, run:
--     dialogsql --explore --faults crash yours.sql
SELECT amount FROM ledger;
\diagram
