CREATE PROCEDURE place_order AS
    DECLARE @stock uniqueidentifier, @payment uniqueidentifier;
    BEGIN DIALOG @stock FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    BEGIN DIALOG @payment FROM SERVICE Shop TO SERVICE 'Bank'
        WITH RELATED_CONVERSATION = @stock, ENCRYPTION = OFF;
    SEND ON CONVERSATION (@stock, @payment) ('order 7');
