-- A shop asks a warehouse for tea, and tells a dashboard the answer.
-- Watch it:  dialogsql --trace scripts/hello.sql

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
\session main

-- The shop asks, and sets a timer in case no answer comes.
DECLARE @shop uniqueidentifier, @warehouse uniqueidentifier, @text varchar(100);
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    ON CONTRACT Ordering WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop MESSAGE TYPE Request ('3 boxes of tea');
BEGIN CONVERSATION TIMER (@shop) TIMEOUT = 30;

-- Nobody has answered, so the timer comes first. A script skips the wait.
WAITFOR (RECEIVE TOP (1) @shop = conversation_handle FROM shop_q);
PRINT 'Shop: no answer after 30 seconds';

-- The request is still there. The warehouse takes it and replies in one transaction.
BEGIN TRANSACTION;
RECEIVE TOP (1) @warehouse = conversation_handle, @text = message_body FROM warehouse_q;
SEND ON CONVERSATION @warehouse MESSAGE TYPE Reply ('shipped ' + @text);
END CONVERSATION @warehouse;
COMMIT;

-- The shop reads the reply, tells whoever listens, and ends its side too.
BEGIN TRANSACTION;
RECEIVE TOP (1) @text = message_body FROM shop_q;
PRINT 'Shop: ' + @text;
NOTIFY orders, 'shipped';
RECEIVE TOP (1) @shop = conversation_handle FROM shop_q;  -- the warehouse's EndDialog
END CONVERSATION @shop;
COMMIT;
