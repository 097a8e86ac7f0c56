-- Timers: a message to yourself, for when no answer comes
--
-- A dialog waits for ever unless you say otherwise.
CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q ([DEFAULT]);

DECLARE @shop uniqueidentifier, @warehouse uniqueidentifier,
        @start datetime2 = SYSUTCDATETIME();

-- There are two clocks. LIFETIME limits the whole dialog, here to ten
-- minutes.
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH LIFETIME = 600, ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('3 boxes of tea');

-- A timer belongs to one side, which has only one: the second of these
-- replaces the first.
BEGIN CONVERSATION TIMER (@shop) TIMEOUT = 10;
BEGIN CONVERSATION TIMER (@shop) TIMEOUT = 60;

-- Nobody is at the warehouse, so the timer is what ends this wait. When
-- all are waiting, dialogsql moves its clock on, and the minute costs
-- nothing.
WAITFOR (RECEIVE message_type_name,
             DATEDIFF(second, @start, message_enqueue_time) AS seconds
         FROM shop_q);

-- A timer fires once, tells only its own side, and changes nothing. The
-- shop may ask again.
SELECT state_desc FROM sys.conversation_endpoints
WHERE conversation_handle = @shop;
SEND ON CONVERSATION @shop ('Hello? Still waiting.');

-- The lifetime is final. When it runs out, both sides get an Error.
WAITFOR (RECEIVE message_type_name,
             DATEDIFF(second, @start, message_enqueue_time) AS seconds
         FROM shop_q);
SELECT far_service, state_desc
FROM sys.conversation_endpoints ORDER BY is_initiator DESC;

-- Even then, each side must end its own half.
END CONVERSATION @shop;
RECEIVE @warehouse = conversation_handle FROM warehouse_q;
END CONVERSATION @warehouse;
\diagram
