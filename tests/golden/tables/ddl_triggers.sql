-- A DDL trigger runs inside its statement, so its ROLLBACK undoes that.
DROP TRIGGER IF EXISTS watch ON ALL SERVER;
GO
CREATE TRIGGER watch ON ALL SERVER FOR CREATE_DATABASE AS
    PRINT EVENTDATA().value('(/EVENT_INSTANCE/DatabaseName)[1]', 'sysname');
GO
CREATE TRIGGER guard ON DATABASE FOR DROP_TABLE AS ROLLBACK;
GO
CREATE DATABASE shop;
CREATE TABLE t (id int);
DROP TABLE t;
GO
SELECT name, parent_class_desc FROM sys.triggers UNION ALL SELECT name, parent_class_desc FROM sys.server_triggers;
SELECT COUNT(*) FROM sys.tables;
DISABLE TRIGGER guard ON DATABASE;
DROP TABLE t;
DROP TRIGGER watch ON ALL SERVER;
CREATE DATABASE unheard;
DROP TRIGGER watch ON ALL SERVER;
