-- Write a reader that leaves nothing behind
--> exercise: tidy-reader
--
-- Write the procedure shop_reader, which activation will start. It takes one
-- message from shop_q. It stores a reply's text in the table replies. When
-- the dialog has ended or failed, it ends the shop's side too.
--
-- The names of those two system messages end in /EndDialog and /Error.
--
-- It goes with:  dialogsql --lesson errors
-- To mark it:    dialogsql --exercise tidy-reader.sql

CREATE QUEUE shop_q;
CREATE QUEUE warehouse_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Warehouse ON QUEUE warehouse_q ([DEFAULT]);
CREATE TABLE replies (body varchar(50));
GO

--> answer
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @text varchar(50);
--> end of answer
GO

ALTER QUEUE shop_q WITH ACTIVATION (STATUS = ON, PROCEDURE_NAME = shop_reader,
    MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
DECLARE @shop uniqueidentifier, @warehouse uniqueidentifier;

-- One order gets two replies and an end.
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('tea');
RECEIVE @warehouse = conversation_handle FROM warehouse_q;
SEND ON CONVERSATION @warehouse ('packed');
SEND ON CONVERSATION @warehouse ('shipped');
END CONVERSATION @warehouse;

-- Another fails.
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('gold');
RECEIVE @warehouse = conversation_handle FROM warehouse_q;
END CONVERSATION @warehouse WITH ERROR = 1 DESCRIPTION = 'none left';
WAITFOR DELAY '00:00:20';
GO
IF (SELECT COUNT(DISTINCT body) FROM replies
    WHERE body IN ('packed', 'shipped')) < 2
    THROW 50000, 'the replies ''packed'' and ''shipped'' are not stored', 1;
IF (SELECT COUNT(*) FROM replies) > 2
    THROW 50000, 'something that is not a reply was stored as one', 1;
IF EXISTS (SELECT * FROM sys.conversation_endpoints WHERE state = 'DI')
    THROW 50000, 'the shop did not end its side after an EndDialog', 1;
IF EXISTS (SELECT * FROM sys.conversation_endpoints WHERE state = 'ER')
    THROW 50000, 'the shop did not end its side after an Error', 1;
IF EXISTS (SELECT * FROM dialogsql.events WHERE body = 'WITH CLEANUP')
    THROW 50000, 'WITH CLEANUP means that the warehouse is never told', 1;
