-- refused: got no Error
CREATE PROCEDURE book_sale AS
    DECLARE @dialog uniqueidentifier, @text varchar(20);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM sales_q;
    IF TRY_CAST(@text AS int) IS NOT NULL
        INSERT INTO sales VALUES (CAST(@text AS int));
    ELSE IF @dialog IS NOT NULL
        END CONVERSATION @dialog;
    COMMIT;

-- refused: and nothing else
CREATE PROCEDURE book_sale AS
    DECLARE @dialog uniqueidentifier, @text varchar(20);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM sales_q;
    IF @dialog IS NOT NULL
        INSERT INTO sales VALUES (TRY_CAST(@text AS int));
    ELSE IF @dialog IS NOT NULL
        END CONVERSATION @dialog WITH ERROR = 1 DESCRIPTION = 'not a number';
    COMMIT;

-- refused: turned the queue off
CREATE PROCEDURE book_sale AS
    DECLARE @dialog uniqueidentifier, @text varchar(20);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM sales_q;
    IF TRY_CAST(@text AS int) IS NOT NULL
        INSERT INTO sales VALUES (CAST(@text AS int));
    ELSE IF @dialog IS NOT NULL
        END CONVERSATION @dialog WITH ERROR = 1 DESCRIPTION = 'not a number';
    IF @text = 'ten' ROLLBACK ELSE COMMIT;

-- refused: good sales
CREATE PROCEDURE book_sale AS
    DECLARE @dialog uniqueidentifier, @text varchar(20);
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @text = message_body
        FROM sales_q;
    IF TRY_CAST(@text AS int) IS NOT NULL
        INSERT INTO sales VALUES (CAST(@text AS int));
    IF @dialog IS NOT NULL AND NOT EXISTS (SELECT * FROM sales_q
                                           WHERE conversation_handle = @dialog)
        END CONVERSATION @dialog WITH ERROR = 1 DESCRIPTION = 'not a number';
    COMMIT;
