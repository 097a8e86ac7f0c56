-- A first dialog: a request, a reply, and an end on each side
--
-- Services talk in dialogs. A service is only an address: its messages
-- wait in its queue.
CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;

-- The service that is called lists the contracts it accepts. [DEFAULT]
-- allows any body, both ways.
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q ([DEFAULT]);

-- A dialog has two ends, and each side knows it by a handle of its own.
DECLARE @shop uniqueidentifier, @warehouse uniqueidentifier,
        @text varchar(100);

-- The shop begins it. Nothing travels yet, and the target's name is not
-- even checked.
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;

-- A message reaches the far queue when its transaction commits. Here that
-- is at once.
SEND ON CONVERSATION @shop ('Is there any tea?');

-- A queue can be read like a table, which removes nothing. A body is
-- bytes, so cast it.
SELECT service_name, CAST(message_body AS varchar(100)) AS body
FROM warehouse_q;

-- RECEIVE does remove it, and gives the warehouse its own handle for the
-- dialog.
RECEIVE TOP (1) @warehouse = conversation_handle, @text = message_body
    FROM warehouse_q;
PRINT 'The warehouse read: ' + @text;

-- A reply needs no address: the handle is enough.
SEND ON CONVERSATION @warehouse ('Yes, 12 boxes.');

-- The warehouse has no more to say. Ending its side sends an EndDialog
-- message after the reply.
END CONVERSATION @warehouse;

-- The shop gets both, exactly once and in order.
RECEIVE message_type_name, CAST(message_body AS varchar(100)) AS body
    FROM shop_q;

-- The broker never ends a dialog for you. The shop's side stays until the
-- shop ends it.
SELECT far_service, state_desc
FROM sys.conversation_endpoints ORDER BY is_initiator DESC;
END CONVERSATION @shop;

-- Each service and each session has a lane, and time runs down the page.
\diagram
