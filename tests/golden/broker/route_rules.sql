-- Each of these routes is invalid.
CREATE TABLE #routes (options nvarchar(200));
INSERT #routes VALUES ('ADDRESS = '''''), ('ADDRESS = ''server:4022'''), ('ADDRESS = ''TCP://server:port'''),
    ('BROKER_INSTANCE = ''x'', ADDRESS = ''LOCAL'''), ('SERVICE_NAME = ''s'', ADDRESS = ''TRANSPORT'''),
    ('ADDRESS = ''TCP://a:1'', MIRROR_ADDRESS = ''TCP://b:1'''), ('LIFETIME = 0, ADDRESS = ''LOCAL'''),
    ('SERVICE_NAME = ''s'', BROKER_INSTANCE = ''x'', ADDRESS = ''LOCAL'', MIRROR_ADDRESS = ''TCP://b:1'''),
    ('SERVICE_NAME = ''s'', BROKER_INSTANCE = ''x'', ADDRESS = ''TCP://b:1'', MIRROR_ADDRESS = ''tcp://B:1''');
DECLARE @options nvarchar(200);
WHILE EXISTS (SELECT * FROM #routes)
BEGIN
    SELECT TOP (1) @options = options FROM #routes;
    DELETE #routes WHERE options = @options;
    BEGIN TRY EXEC ('CREATE ROUTE r WITH ' + @options); END TRY
    BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH;
END;
CREATE ROUTE fine WITH SERVICE_NAME = 's', ADDRESS = 'TCP://[2001:db8::1]:4022';
BEGIN TRY ALTER ROUTE fine WITH ADDRESS = 'TRANSPORT'; END TRY BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH;
