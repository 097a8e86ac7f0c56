-- Keep two readers off one order
--> exercise: one-group
--> explore
--
-- An order asks both the warehouse and the bank. Two readers count the
-- replies in the order's row, and sometimes a reply goes uncounted.
--
-- Do not touch the reader. Change the procedure place_order so that the two
-- replies can never be handled at the same time. Different orders must not
-- have to wait for each other.
--
-- It goes with:  dialogsql --lesson related-dialogs
-- To mark it:    dialogsql --exercise one-group.sql

CREATE QUEUE shop_q;
CREATE QUEUE partners_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE partners_q ([DEFAULT]);
CREATE SERVICE Bank ON QUEUE partners_q ([DEFAULT]);
CREATE TABLE orders (replies int);
INSERT INTO orders VALUES (0);
GO
CREATE PROCEDURE count_reply AS
    DECLARE @dialog uniqueidentifier, @replies int;
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle FROM shop_q;
    IF @dialog IS NOT NULL
    BEGIN
        SELECT @replies = replies FROM orders;
        UPDATE orders SET replies = @replies + 1;
    END;
    COMMIT;
GO

--> answer
CREATE PROCEDURE place_order AS
    DECLARE @stock uniqueidentifier, @payment uniqueidentifier;
    BEGIN DIALOG @stock FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    BEGIN DIALOG @payment FROM SERVICE Shop TO SERVICE 'Bank'
        WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION (@stock, @payment) ('order 7');
--> end of answer
GO

EXEC place_order;
IF (SELECT COUNT(DISTINCT service_name) FROM partners_q) < 2
    THROW 50000, 'the warehouse and the bank must both be asked', 1;

-- Both partners reply, and then the shop's readers start.
DECLARE @partner uniqueidentifier;
RECEIVE @partner = conversation_handle FROM partners_q;
SEND ON CONVERSATION @partner ('yes');
RECEIVE @partner = conversation_handle FROM partners_q;
SEND ON CONVERSATION @partner ('yes');
ALTER QUEUE shop_q WITH ACTIVATION (STATUS = ON, PROCEDURE_NAME = count_reply,
    MAX_QUEUE_READERS = 2, EXECUTE AS OWNER);
GO
\sleep 1m
IF (SELECT replies FROM orders) <> 2
    THROW 50000, 'two replies came, but the order has not counted two', 1;
IF (SELECT COUNT(DISTINCT group_name) FROM dialogsql.events
    WHERE event = 'received' AND service_name = 'Shop') > 1
    THROW 50000,
        'the dialogs are in two groups, so readers can take one reply each', 1;
EXEC place_order;
IF (SELECT COUNT(DISTINCT conversation_group_id)
    FROM sys.conversation_endpoints WHERE is_initiator = 1) < 2
    THROW 50000, 'two orders share a group, so one waits for the other', 1;
