CREATE PROCEDURE answer_one AS
    DECLARE @dialog uniqueidentifier, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM warehouse_q;
    IF @dialog IS NOT NULL
    BEGIN
        SEND ON CONVERSATION @dialog ('sent ' + @text);
        END CONVERSATION @dialog;
    END;
    COMMIT;
