-- A notification ON SERVER hears every database. FAN_IN merges those that have one target.
CREATE QUEUE q;
CREATE SERVICE audit ON QUEUE q ([http://schemas.microsoft.com/SQL/Notifications/PostEventNotification]);
CREATE EVENT NOTIFICATION a ON SERVER WITH FAN_IN FOR DDL_DATABASE_EVENTS, DDL_TABLE_VIEW_EVENTS TO SERVICE 'audit', 'current database';
CREATE EVENT NOTIFICATION b ON SERVER WITH FAN_IN FOR CREATE_TABLE, DDL_SSB_EVENTS TO SERVICE 'audit', 'current database';
CREATE DATABASE shop;
GO
USE shop;
CREATE TABLE [a<b] (id int);
CREATE TABLE #unheard (id int);
DROP TABLE IF EXISTS absent;
CREATE INDEX i ON [a<b] (id);
SELECT * INTO copied FROM [a<b];
CREATE MESSAGE TYPE m;
USE master;
SELECT x.value('(//EventType)[1]', 'sysname'), x.value('(//DatabaseName)[1]', 'sysname'),
    x.value('(//ObjectName)[1]', 'sysname'), x.value('(//CommandText)[1]', 'varchar(99)')
FROM (SELECT *, CAST(message_body AS xml) AS x FROM q) AS q ORDER BY queuing_order;
SELECT name, parent_class_desc FROM sys.server_event_notifications;
DROP EVENT NOTIFICATION a, b ON SERVER;
GO
CREATE EVENT NOTIFICATION c ON DATABASE FOR CREATE_DATABASE TO SERVICE 'audit', 'current database';
GO
CREATE EVENT NOTIFICATION c ON DATABASE FOR CREATE_TABEL TO SERVICE 'audit', 'current database';
GO
CREATE EVENT NOTIFICATION c ON SERVER FOR DEADLOCK_GRAPH TO SERVICE 'audit', 'current database';
