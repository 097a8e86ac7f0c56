-- A shop asks the bank to charge for an order, and gives up if no answer comes in 30 seconds.
-- It works every time that you run it. It still has a race, which this command finds:
--     dialogsql --explore --faults slow scripts/orders_broken.sql
-- orders_fixed.sql is the same application without the race.
CREATE TABLE orders (id int PRIMARY KEY, dialog uniqueidentifier UNIQUE, state varchar(9));
CREATE TABLE charges (order_id int PRIMARY KEY);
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
        INSERT charges VALUES (@id);
        SEND ON CONVERSATION @dialog ('charged');
    END
    ELSE IF @type IS NOT NULL
        END CONVERSATION @dialog;
    COMMIT;
GO
CREATE PROCEDURE shop_reader AS
    DECLARE @dialog uniqueidentifier, @type sysname;
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name FROM shop_q;
    IF @type IS NOT NULL
    BEGIN
        UPDATE orders SET state = IIF(@type = 'DEFAULT', 'paid', 'canceled') WHERE dialog = @dialog;
        END CONVERSATION @dialog;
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
