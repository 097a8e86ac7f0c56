-- refused: case-sensitive
DECLARE @dialog uniqueidentifier;
BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'warehouse'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @dialog ('tea');

-- refused: leaves a transaction open
DECLARE @dialog uniqueidentifier;
BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
BEGIN TRAN; SEND ON CONVERSATION @dialog ('tea');

-- refused: no reply could reach
DECLARE @dialog uniqueidentifier;
BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @dialog ('tea'); END CONVERSATION @dialog;

-- refused: did not send the text
DECLARE @dialog uniqueidentifier;
BEGIN DIALOG @dialog FROM SERVICE Warehouse TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @dialog ('tea');

-- refused: No message was sent
DECLARE @dialog uniqueidentifier;
BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;

