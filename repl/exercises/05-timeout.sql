-- Give up waiting for a reply
--> exercise: timeout
--
-- Write the procedure ask. It begins a dialog from Shop to Warehouse, and
-- sends 'tea'. If no reply has come after 30 seconds, a message must reach
-- shop_q to say so. The dialog must stay usable after that, and the procedure
-- itself must not wait.
--
-- It goes with:  dialogsql --lesson timers
-- To mark it:    dialogsql --exercise timeout.sql

CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q ([DEFAULT]);
GO

--> answer
CREATE PROCEDURE ask AS
    DECLARE @dialog uniqueidentifier;
--> end of answer
GO

DECLARE @start datetime2 = SYSUTCDATETIME();
EXEC ask;
IF DATEDIFF(second, @start, SYSUTCDATETIME()) > 1
    THROW 50000, 'the procedure waited, instead of returning at once', 1;
IF NOT EXISTS (SELECT * FROM warehouse_q)
    THROW 50000, 'the warehouse got no request', 1;
IF NOT EXISTS (SELECT * FROM dialogsql.events WHERE event = 'delivered'
               AND service_name = 'Warehouse' AND body = 'tea')
    THROW 50000, 'the warehouse got no request for ''tea''', 1;
WAITFOR DELAY '00:00:28';
IF EXISTS (SELECT * FROM shop_q)
    THROW 50000, 'the shop got a message before the 30 seconds were over', 1;
WAITFOR DELAY '00:00:03';
IF NOT EXISTS (SELECT * FROM shop_q)
    THROW 50000, 'after 30 seconds, nothing has reached shop_q', 1;
IF EXISTS (SELECT * FROM sys.conversation_endpoints WHERE state <> 'CO')
    THROW 50000, 'the shop was told, but the dialog is no longer usable', 1;
