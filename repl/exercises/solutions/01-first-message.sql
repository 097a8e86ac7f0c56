DECLARE @dialog uniqueidentifier;
BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Warehouse'
    WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @dialog ('tea');
