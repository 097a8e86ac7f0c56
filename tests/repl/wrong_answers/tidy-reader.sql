-- refused: after an Error
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name,
                    @text = message_body FROM shop_q;
    IF @type LIKE '%/EndDialog'
        END CONVERSATION @dialog;
    ELSE IF @type = 'DEFAULT'
        INSERT INTO replies VALUES (@text);
    COMMIT;

-- refused: after an EndDialog
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name,
                    @text = message_body FROM shop_q;
    IF @type = 'EndDialog' OR @type LIKE '%/Error'
        END CONVERSATION @dialog;
    ELSE IF @type = 'DEFAULT'
        INSERT INTO replies VALUES (@text);
    COMMIT;

-- refused: not a reply
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name,
                    @text = message_body FROM shop_q;
    IF @type LIKE '%/EndDialog' OR @type LIKE '%/Error'
        END CONVERSATION @dialog;
        INSERT INTO replies VALUES (@text);
    COMMIT;

-- refused: are not stored
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name,
                    @text = message_body FROM shop_q;
    IF @type LIKE '%/EndDialog' OR @type LIKE '%/Error'
        END CONVERSATION @dialog;
    ELSE IF @type = 'DEFAULT'
        INSERT INTO replies VALUES (@text);
    IF @type = 'DEFAULT' END CONVERSATION @dialog;
    COMMIT;

-- refused: are not stored
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE @dialog = conversation_handle, @type = message_type_name,
                    @text = message_body FROM shop_q;
    IF @type LIKE '%/EndDialog' OR @type LIKE '%/Error'
        END CONVERSATION @dialog;
    ELSE IF @type = 'DEFAULT'
        INSERT INTO replies VALUES (@text);
    COMMIT;

-- refused: never told
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name,
                    @text = message_body FROM shop_q;
    IF @type LIKE '%/EndDialog' OR @type LIKE '%/Error'
        END CONVERSATION @dialog WITH CLEANUP;
    ELSE IF @type = 'DEFAULT'
        INSERT INTO replies VALUES (@text);
    COMMIT;
