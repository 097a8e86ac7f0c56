-- orders_broken.sql without its race. A timeout does not mean that the bank did nothing, so a shop
-- that gives up ends the dialog with an error, and the bank then takes back any charge.
-- This command tries every order, and finds none that goes wrong:
--     dialogsql --explore --faults slow,crash scripts/orders_fixed.sql
CREATE TABLE orders (id int PRIMARY KEY, dialog uniqueidentifier UNIQUE, state varchar(9));
CREATE TABLE charges (order_id int PRIMARY KEY, dialog uniqueidentifier UNIQUE);
CREATE QUEUE shop_q;
CREATE QUEUE bank_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Bank ON QUEUE bank_q ([DEFAULT]);
GO
CREATE PROCEDURE place_order @id int AS
    DECLARE @dialog uniqueidentifier;
    BEGIN TRANSACTION;
    BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Bank' WITH ENCRYPTION = OFF;
    INSERT orders VALUES (@id, @dialog, 'waiting');
    SEND ON CONVERSATION @dialog (@id);
    BEGIN CONVERSATION TIMER (@dialog) TIMEOUT = 30;
    COMMIT;
GO
CREATE PROCEDURE bank_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname, @id int;
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name, @id = message_body
        FROM bank_q;
    IF @type = 'DEFAULT'
    BEGIN
        INSERT charges VALUES (@id, @dialog);
        BEGIN TRY
            SEND ON CONVERSATION @dialog ('charged');
        END TRY
        BEGIN CATCH
            IF ERROR_NUMBER() <> 8429 THROW;  -- 8429: the shop has just given up
        END CATCH
    END
    ELSE IF @type IS NOT NULL
    BEGIN
        IF @type LIKE '%/Error'
            DELETE charges WHERE dialog = @dialog;
        END CONVERSATION @dialog;
    END
    COMMIT;
GO
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname;
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name FROM shop_q;
    IF @type = 'DEFAULT'
    BEGIN
        UPDATE orders SET state = 'paid' WHERE dialog = @dialog;
        END CONVERSATION @dialog;
    END
    ELSE IF @type IS NOT NULL
    BEGIN
        UPDATE orders SET state = 'canceled' WHERE dialog = @dialog;
        END CONVERSATION @dialog WITH ERROR = 1 DESCRIPTION = 'too late: take back any charge';
    END
    COMMIT;
GO
ALTER QUEUE bank_q WITH ACTIVATION
    (STATUS = ON, PROCEDURE_NAME = bank_reader, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
ALTER QUEUE shop_q WITH ACTIVATION
    (STATUS = ON, PROCEDURE_NAME = shop_reader, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
EXEC place_order 1;
GO
\sleep 1m
SELECT id, state, (SELECT COUNT(*) FROM charges WHERE order_id = id) AS charges FROM orders;
IF EXISTS (SELECT * FROM orders JOIN charges ON order_id = id WHERE state <> 'paid')
    THROW 50000, 'the customer was charged for a canceled order', 1;
