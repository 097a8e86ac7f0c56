-- Answer a request, and end the dialog
--> exercise: reply
--
-- Write the procedure answer_one. It takes one request from warehouse_q, and
-- replies on the same dialog with 'sent ' and the request's text. Then it
-- ends the warehouse's side of that dialog. If the queue is empty, it does
-- nothing.
--
-- It goes with:  dialogsql --lesson first-dialog
-- To mark it:    dialogsql --exercise reply.sql

CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q ([DEFAULT]);
GO

--> answer
CREATE PROCEDURE answer_one AS
    DECLARE @dialog uniqueidentifier, @text varchar(50);
--> end of answer
GO

DECLARE @tea uniqueidentifier, @milk uniqueidentifier;
BEGIN DIALOG @tea FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
BEGIN DIALOG @milk FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @tea ('tea');
SEND ON CONVERSATION @milk ('milk');
EXEC answer_one;
IF (SELECT COUNT(*) FROM warehouse_q) <> 1
    THROW 50000, 'one call should take exactly one request from the queue', 1;
EXEC answer_one;
EXEC answer_one;
IF NOT EXISTS (SELECT * FROM shop_q WHERE conversation_handle = @tea
               AND message_body = CAST('sent tea' AS varbinary(50)))
OR NOT EXISTS (SELECT * FROM shop_q WHERE conversation_handle = @milk
               AND message_body = CAST('sent milk' AS varbinary(50)))
    THROW 50000, 'the shop did not get ''sent tea'' and ''sent milk''', 1;
IF (SELECT COUNT(*) FROM shop_q WHERE message_type_name LIKE '%/EndDialog') < 2
    THROW 50000, 'the shop was not told that the warehouse has ended', 1;
IF (SELECT COUNT(*) FROM shop_q WHERE message_type_name = 'DEFAULT') > 2
    THROW 50000, 'a request got more than one reply', 1;
