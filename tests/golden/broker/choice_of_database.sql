-- Of two services with one name, a database whose broker is on wins, unless a route names another.
CREATE DATABASE first_copy; CREATE DATABASE second_copy;
ALTER DATABASE master SET TRUSTWORTHY ON;
GO
USE first_copy; CREATE QUEUE q; CREATE SERVICE shop ON QUEUE q ([DEFAULT]);
USE second_copy; CREATE QUEUE q; CREATE SERVICE shop ON QUEUE q ([DEFAULT]);
USE master; CREATE QUEUE q; CREATE SERVICE client ON QUEUE q;
GO
CREATE PROCEDURE post AS
    DECLARE @h uniqueidentifier;
    BEGIN DIALOG @h FROM SERVICE client TO SERVICE 'shop' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h;
    SELECT (SELECT COUNT(*) FROM first_copy.dbo.q), (SELECT COUNT(*) FROM second_copy.dbo.q);
GO
ALTER DATABASE first_copy SET DISABLE_BROKER;
EXEC post;
ALTER DATABASE first_copy SET ENABLE_BROKER;
EXEC post;
DECLARE @id varchar(36) = (SELECT service_broker_guid FROM sys.databases WHERE name = 'second_copy');
EXEC ('CREATE ROUTE r WITH SERVICE_NAME = ''shop'', BROKER_INSTANCE = ''' + @id + ''', ADDRESS = ''LOCAL''');
EXEC post;
-- A route that names no broker comes before one that does.
CREATE ROUTE plain WITH SERVICE_NAME = 'shop', ADDRESS = 'LOCAL';
EXEC post;
