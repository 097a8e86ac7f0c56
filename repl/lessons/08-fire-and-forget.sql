-- Why not to fire and forget
--
-- BEGIN DIALOG, SEND, END CONVERSATION looks tidy. It also throws away
-- every error.
CREATE CONTRACT Ordering ([DEFAULT] SENT BY INITIATOR);
CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;

-- Here is a mistake that is easily made: the warehouse does not list the
-- contract.
CREATE SERVICE Warehouse ON QUEUE warehouse_q;

-- Fire, and forget. Every statement succeeds.
DECLARE @shop uniqueidentifier, @warehouse uniqueidentifier;
BEGIN TRANSACTION;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    ON CONTRACT Ordering WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('order 1');
END CONVERSATION @shop;
COMMIT;

-- The order is gone. Those hints are dialogsql's own: on SQL Server
-- nothing says so. The broker did send an Error, but to a side that had
-- ended, where nothing can be received.
SELECT (SELECT COUNT(*) FROM warehouse_q) AS delivered,
       (SELECT COUNT(*) FROM sys.transmission_queue) AS held,
       (SELECT COUNT(*) FROM shop_q) AS errors,
       (SELECT COUNT(*) FROM sys.conversation_endpoints) AS dialogs;

-- The same again, but the shop leaves its side open.
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    ON CONTRACT Ordering WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('order 2');

-- This time it learns that the order failed, and why.
RECEIVE CAST(message_body AS xml)
        .value('(//*:Description)[1]', 'varchar(200)') AS error
FROM shop_q;
END CONVERSATION @shop;

-- So it can be put right.
ALTER SERVICE Warehouse (ADD CONTRACT Ordering);
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    ON CONTRACT Ordering WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('order 2');

-- Let the target end first. Its EndDialog is the receipt, and the shop
-- ends when that comes.
RECEIVE @warehouse = conversation_handle FROM warehouse_q;
END CONVERSATION @warehouse;
RECEIVE message_type_name FROM shop_q;
END CONVERSATION @shop;
\diagram
