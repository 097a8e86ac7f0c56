-- A dialog or a notification: what is left when the reader was away
--
-- The same news will go out both ways.
CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q ([DEFAULT]);
DECLARE @shop uniqueidentifier;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;

\session worker
LISTEN orders;

-- Both obey the same commit. While the worker is connected, they look
-- alike.
\session main
BEGIN TRANSACTION;
SEND ON CONVERSATION @shop ('order 1');
NOTIFY orders, 'order 1';
COMMIT;

\session worker
RECEIVE CAST(message_body AS varchar(20)) AS body FROM warehouse_q;

-- The worker loses its connection, and its LISTEN with it.
\session main
\session close worker

-- Another order comes meanwhile. A notification that nobody hears is no
-- error.
BEGIN TRANSACTION;
SEND ON CONVERSATION @shop ('order 2');
NOTIFY orders, 'order 2';
COMMIT;

-- The worker is back, and listens again. Nothing is replayed.
\session worker
LISTEN orders;

-- The message has waited. It would also come back if the worker failed
-- and rolled back.
RECEIVE CAST(message_body AS varchar(20)) AS body FROM warehouse_q;

-- A message is stored, for one reader. A notification is a nudge, for all
-- who listen right now. With NOTIFY, keep the work in a table, and read
-- that table after every LISTEN.
\diagram
