CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name,
                    @text = message_body FROM shop_q;
    IF @type LIKE '%/EndDialog' OR @type LIKE '%/Error'
        END CONVERSATION @dialog;
    ELSE IF @type = 'DEFAULT'
        INSERT INTO replies VALUES (@text);
    COMMIT;
