-- A shop asks a warehouse for tea, and tells a dashboard the answer.
-- To see every event:  dialogsql --trace scripts/hello.sql
-- To step through it:  dialogsql --diagram hello.html scripts/hello.sql

-- Leave out the tag that follows each statement, such as CREATE QUEUE.
\set QUIET on

-- A service is an address. Its messages wait in its queue.
CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE MESSAGE TYPE Request;
CREATE MESSAGE TYPE Reply;
CREATE CONTRACT Ordering (Request SENT BY INITIATOR, Reply SENT BY TARGET);
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q (Ordering);

\session dashboard
LISTEN orders;
PRINT 'A dashboard listens for news of orders.';
\session main

-- A dialog is a conversation between two services.
DECLARE @shop uniqueidentifier, @warehouse uniqueidentifier, @text varchar(100);
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    ON CONTRACT Ordering WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop MESSAGE TYPE Request ('3 boxes of tea');
BEGIN CONVERSATION TIMER (@shop) TIMEOUT = 30;
PRINT 'The shop asks the warehouse for tea, and sets a timer for 30 seconds.';

-- Nobody has answered, so the timer comes first. A script skips the wait.
WAITFOR (RECEIVE TOP (1) @shop = conversation_handle FROM shop_q);
PRINT 'The timer fires, because nobody is at the warehouse. The request is safe:';
SELECT 'warehouse_q' AS queue, CAST(message_body AS varchar(100)) AS body FROM warehouse_q;

-- The warehouse takes it and replies in one transaction.
BEGIN TRANSACTION;
RECEIVE TOP (1) @warehouse = conversation_handle, @text = message_body FROM warehouse_q;
SEND ON CONVERSATION @warehouse MESSAGE TYPE Reply ('shipped ' + @text);
END CONVERSATION @warehouse;
COMMIT;
PRINT 'The warehouse opens, takes the request and replies, all in one transaction.';

BEGIN TRANSACTION;
RECEIVE TOP (1) @text = message_body FROM shop_q;
PRINT 'The shop reads the reply: "' + @text + '".';
NOTIFY orders, 'shipped';
RECEIVE TOP (1) @shop = conversation_handle FROM shop_q;  -- the warehouse's EndDialog
END CONVERSATION @shop;
PRINT 'It ends the dialog and notifies. Only when it commits does the dashboard hear:';
COMMIT;
