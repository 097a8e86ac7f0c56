-- refused: one reply each
CREATE PROCEDURE place_order AS
    DECLARE @stock uniqueidentifier, @payment uniqueidentifier;
    BEGIN TRAN;
    BEGIN DIALOG @stock FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    BEGIN DIALOG @payment FROM SERVICE Shop TO SERVICE 'Bank'
        WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION (@stock, @payment) ('order 7');
    COMMIT;

-- refused: one reply each
CREATE PROCEDURE place_order AS
    DECLARE @stock uniqueidentifier, @payment uniqueidentifier;
    BEGIN DIALOG @stock FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    BEGIN DIALOG @payment FROM SERVICE Shop TO SERVICE 'Bank'
        WITH RELATED_CONVERSATION_GROUP = @stock, ENCRYPTION = OFF;
    SEND ON CONVERSATION (@stock, @payment) ('order 7');

-- refused: both be asked
CREATE PROCEDURE place_order AS
    DECLARE @stock uniqueidentifier, @payment uniqueidentifier;
    BEGIN DIALOG @stock FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    BEGIN DIALOG @payment FROM SERVICE Shop TO SERVICE 'Bank'
        WITH RELATED_CONVERSATION = @stock, ENCRYPTION = OFF;
    SEND ON CONVERSATION @stock ('order 7');

-- refused: share a group
CREATE PROCEDURE place_order AS
    DECLARE @stock uniqueidentifier, @payment uniqueidentifier;
    DECLARE @group uniqueidentifier = '11111111-1111-1111-1111-111111111111';
    BEGIN DIALOG @stock FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH RELATED_CONVERSATION_GROUP = @group, ENCRYPTION = OFF;
    BEGIN DIALOG @payment FROM SERVICE Shop TO SERVICE 'Bank'
        WITH RELATED_CONVERSATION_GROUP = @group, ENCRYPTION = OFF;
    SEND ON CONVERSATION (@stock, @payment) ('order 7');

-- refused: is a conversation handle
CREATE PROCEDURE place_order AS
    DECLARE @stock uniqueidentifier, @payment uniqueidentifier;
    BEGIN DIALOG @stock FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    BEGIN DIALOG @payment FROM SERVICE Shop TO SERVICE 'Bank'
        WITH ENCRYPTION = OFF;
    MOVE CONVERSATION @payment TO @stock;
    SEND ON CONVERSATION (@stock, @payment) ('order 7');
