-- Related dialogs and MOVE: one lock for all the dialogs of one job
--
-- An order needs both the warehouse and the bank. Their replies should go
-- to one reader at a time.
CREATE QUEUE shop_q;
CREATE QUEUE partners_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE partners_q ([DEFAULT]);
CREATE SERVICE Bank ON QUEUE partners_q ([DEFAULT]);
CREATE SERVICE Courier ON QUEUE partners_q ([DEFAULT]);

DECLARE @stock uniqueidentifier, @payment uniqueidentifier,
        @parcel uniqueidentifier;

-- A dialog gets a new group, unless it is begun as related to another.
BEGIN DIALOG @stock FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
BEGIN DIALOG @payment FROM SERVICE Shop TO SERVICE 'Bank'
    WITH RELATED_CONVERSATION = @stock, ENCRYPTION = OFF;

-- This one belongs to the same order, but we forgot to say so.
BEGIN DIALOG @parcel FROM SERVICE Shop TO SERVICE 'Courier'
    WITH ENCRYPTION = OFF;

-- One SEND may go to several dialogs.
SEND ON CONVERSATION (@stock, @payment, @parcel) ('order 7');

-- Groups are private to one side. The shop has two, and the partners have
-- one each.
SELECT is_initiator, COUNT(DISTINCT conversation_group_id) AS groups
FROM sys.conversation_endpoints
GROUP BY is_initiator ORDER BY is_initiator DESC;

-- Each partner answers.
DECLARE @partner uniqueidentifier, @name varchar(20);
WHILE EXISTS (SELECT * FROM partners_q)
BEGIN
    RECEIVE TOP (1) @partner = conversation_handle, @name = service_name
        FROM partners_q;
    SEND ON CONVERSATION @partner (@name + ' agrees');
END;

-- One RECEIVE returns one group. Three replies wait, and it takes the two
-- that are related.
BEGIN TRANSACTION;
RECEIVE CAST(message_body AS varchar(30)) AS reply FROM shop_q;

-- Put them back, to try again.
ROLLBACK;

-- MOVE puts a dialog into another group of its service, with the messages
-- that wait for it.
DECLARE @order uniqueidentifier =
    (SELECT conversation_group_id FROM sys.conversation_endpoints
     WHERE conversation_handle = @stock);
MOVE CONVERSATION @parcel TO @order;

-- Now one reader gets all three, under one lock.
RECEIVE CAST(message_body AS varchar(30)) AS reply FROM shop_q;
\diagram
