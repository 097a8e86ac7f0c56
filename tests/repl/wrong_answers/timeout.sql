-- refused: no longer usable
CREATE PROCEDURE ask AS
    DECLARE @dialog uniqueidentifier;
    BEGIN TRANSACTION;
    BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH LIFETIME = 30, ENCRYPTION = OFF;
    SEND ON CONVERSATION @dialog ('tea');
    COMMIT;

-- refused: nothing has reached
CREATE PROCEDURE ask AS
    DECLARE @dialog uniqueidentifier;
    BEGIN TRANSACTION;
    BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @dialog ('tea');
    BEGIN CONVERSATION TIMER (@dialog) TIMEOUT = 30000;
    COMMIT;

-- refused: procedure waited
CREATE PROCEDURE ask AS
    DECLARE @dialog uniqueidentifier;
    BEGIN TRANSACTION;
    BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @dialog ('tea');
    WAITFOR (RECEIVE * FROM shop_q), TIMEOUT 30000;
    COMMIT;

-- refused: request for 'tea'
CREATE PROCEDURE ask AS
    DECLARE @dialog uniqueidentifier;
    BEGIN TRANSACTION;
    BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Warehouse'
        WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @dialog;
    BEGIN CONVERSATION TIMER (@dialog) TIMEOUT = 30;
    COMMIT;
