-- flags: -qAt --strict
-- ENABLE_BROKER needs the database to itself.
CREATE DATABASE shop;
\session other
USE shop;
\session main
ALTER DATABASE shop SET DISABLE_BROKER WITH NO_WAIT;
ALTER DATABASE shop SET DISABLE_BROKER;
PRINT 'set';
\session other
PRINT 'leaving';
USE master;
GO
USE shop;
CREATE TABLE t (n int);
BEGIN TRANSACTION;
INSERT t VALUES (1);
\session main
ALTER DATABASE shop SET ENABLE_BROKER WITH ROLLBACK IMMEDIATE;
SELECT COUNT(*) FROM shop.dbo.t;
SELECT COUNT(*) FROM sys.dm_exec_sessions;
