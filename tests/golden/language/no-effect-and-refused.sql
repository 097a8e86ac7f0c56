-- Security statements keep only names. What is out of scope fails alone, by name.
IF NOT EXISTS (SELECT * FROM sys.database_principals WHERE name = 'app') CREATE USER app WITHOUT LOGIN;
IF NOT EXISTS (SELECT * FROM sys.database_principals WHERE name = 'app') PRINT 'not reached';
GRANT SELECT TO app;
DROP USER app;
DROP USER app;
SET ANSI_NULLS, NOCOUNT ON;
SET NUMERIC_ROUNDABORT ON;
BACKUP DATABASE master TO DISK = 'master.bak';
EXEC xp_cmdshell 'dir';
SET application_name = 'demo';
SHOW application_name;
