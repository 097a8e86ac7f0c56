-- Errors, and the order of system messages
--
-- Three messages can reach any dialog: EndDialog, Error and DialogTimer.
-- EndDialog waits its turn. The other two go to the front.
CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q ([DEFAULT]);

DECLARE @shop uniqueidentifier, @warehouse uniqueidentifier;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('3 boxes of tea');
RECEIVE @warehouse = conversation_handle FROM warehouse_q;

-- Four things happen, in this order. First the warehouse reports twice.
SEND ON CONVERSATION @warehouse ('packed box 1');
SEND ON CONVERSATION @warehouse ('packed box 2');

-- Then a timer of the shop's runs out.
BEGIN CONVERSATION TIMER (@shop) TIMEOUT = 5;
WAITFOR DELAY '00:00:05';

-- Last, the warehouse gives up. This is how one service tells another of
-- a failure.
END CONVERSATION @warehouse WITH ERROR = 42 DESCRIPTION = 'out of tea';

-- The shop's side changed state when the Error arrived, before anyone
-- read it.
SELECT state_desc FROM sys.conversation_endpoints
WHERE conversation_handle = @shop;

-- So a SEND can fail because of a message that you have not seen yet.
BEGIN TRY
    SEND ON CONVERSATION @shop ('and some coffee');
END TRY
BEGIN CATCH
    PRINT CONCAT('SEND failed with error ', ERROR_NUMBER());
END CATCH;

-- An Error's body is XML. Your own codes are positive, and the broker's
-- are negative.
DECLARE @error xml = (SELECT message_body FROM shop_q
                      WHERE message_type_name LIKE '%/Error');
SELECT @error.value('(//*:Code)[1]', 'int') AS code,
       @error.value('(//*:Description)[1]', 'varchar(99)') AS description;

-- RECEIVE goes by sequence number, and not by arrival: a timer has -2 and
-- an Error -1.
RECEIVE queuing_order AS came, message_sequence_number AS seq,
        message_type_name
FROM shop_q;

-- A reader that ends the dialog as soon as it sees the Error loses the
-- reports behind it.
END CONVERSATION @shop;
\diagram
