-- refused: was not told
CREATE PROCEDURE answer_one AS
    DECLARE @dialog uniqueidentifier, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM warehouse_q;
    IF @dialog IS NOT NULL
    BEGIN
        SEND ON CONVERSATION @dialog ('sent ' + @text);
    END;
    COMMIT;

-- refused: was not told
CREATE PROCEDURE answer_one AS
    DECLARE @dialog uniqueidentifier, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM warehouse_q;
    IF @dialog IS NOT NULL
    BEGIN
        SEND ON CONVERSATION @dialog ('sent ' + @text);
        END CONVERSATION @dialog WITH CLEANUP;
    END;
    COMMIT;

-- refused: fails with error 8418
CREATE PROCEDURE answer_one AS
    DECLARE @dialog uniqueidentifier, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM warehouse_q;
    BEGIN
        SEND ON CONVERSATION @dialog ('sent ' + @text);
        END CONVERSATION @dialog;
    END;
    COMMIT;

-- refused: exactly one request
CREATE PROCEDURE answer_one AS
    DECLARE @dialog uniqueidentifier, @text varchar(50);
    BEGIN TRANSACTION;
    SELECT TOP (1) @dialog = conversation_handle, @text = message_body
        FROM warehouse_q;
    IF @dialog IS NOT NULL
    BEGIN
        SEND ON CONVERSATION @dialog ('sent ' + @text);
    END;
    COMMIT;

-- refused: did not get
CREATE PROCEDURE answer_one AS
    DECLARE @dialog uniqueidentifier, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM warehouse_q;
    IF @dialog IS NOT NULL
    BEGIN
        SEND ON CONVERSATION @dialog ('sent tea');
        END CONVERSATION @dialog;
    END;
    COMMIT;

-- refused: more than one reply
CREATE PROCEDURE answer_one AS
    DECLARE @dialog uniqueidentifier, @text varchar(50);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM warehouse_q;
    IF @dialog IS NOT NULL
    BEGIN
        SEND ON CONVERSATION @dialog ('sent ' + @text);
        SEND ON CONVERSATION @dialog (@text);
        END CONVERSATION @dialog;
    END;
    COMMIT;
