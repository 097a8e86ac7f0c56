-- Send a first message
--> exercise: first-message
--
-- Begin a dialog from the service Shop to the service Warehouse, and send the
-- text 'tea' on it. Leave the dialog open, so that the shop could get a
-- reply.
--
-- It goes with:  dialogsql --lesson first-dialog
-- To mark it:    dialogsql --exercise first-message.sql

CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q ([DEFAULT]);

--> answer
DECLARE @dialog uniqueidentifier;
--> end of answer
GO

IF NOT EXISTS (SELECT * FROM dialogsql.events WHERE event = 'sent')
    THROW 50000, 'no message was sent', 1;
IF NOT EXISTS (SELECT * FROM warehouse_q)
    THROW 50000, 'a message was sent, but it is not in warehouse_q', 1;
IF NOT EXISTS (SELECT * FROM dialogsql.events
               WHERE event = 'sent' AND service_name = 'Shop' AND body = 'tea')
    THROW 50000, 'the shop did not send the text ''tea''', 1;
IF EXISTS (SELECT * FROM dialogsql.events WHERE event = 'ended')
    THROW 50000, 'the dialog was ended, so no reply could reach the shop', 1;
IF (SELECT COUNT(*) FROM warehouse_q) > 1
    THROW 50000, 'the warehouse got more than one message', 1;
