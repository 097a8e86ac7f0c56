-- flags: -qAt --strict
-- An activated procedure is kept out of other databases, unless it is signed or its own is TRUSTWORTHY.
CREATE DATABASE shop; CREATE DATABASE books;
GO
CREATE TABLE books.dbo.entry (n int);
USE shop;
CREATE TABLE outcome (error int);
GO
CREATE PROCEDURE reader AS
    DECLARE @h uniqueidentifier;
    RECEIVE @h = conversation_handle FROM q;
    BEGIN TRY INSERT books.dbo.entry VALUES (1); INSERT outcome VALUES (0); END TRY
    BEGIN CATCH INSERT outcome VALUES (ERROR_NUMBER()); END CATCH;
GO
CREATE PROCEDURE post AS
    DECLARE @h uniqueidentifier;
    BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @h;
    WAITFOR DELAY '00:01';
GO
CREATE QUEUE q WITH ACTIVATION (PROCEDURE_NAME = reader, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
EXEC post;
ADD SIGNATURE TO OBJECT::dbo.reader BY CERTIFICATE c;
EXEC post;
DROP SIGNATURE FROM reader BY CERTIFICATE c;
EXEC post;
ALTER DATABASE shop SET TRUSTWORTHY ON;
EXEC post;
SELECT * FROM outcome;
