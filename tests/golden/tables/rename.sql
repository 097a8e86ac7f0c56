-- sp_rename keeps rows, keys, foreign keys, triggers and dialogs, and rolls back like other DDL.
CREATE TABLE client (id int CONSTRAINT pk PRIMARY KEY, nm varchar(9), age int CHECK (age > 0));
CREATE TABLE visit (client int REFERENCES client (id));
CREATE INDEX by_name ON client (nm);
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
INSERT client VALUES (1, 'ann', 30);
GO
CREATE TRIGGER added ON client AFTER INSERT AS PRINT 'added';
GO
CREATE PROCEDURE uses_old_name AS SELECT id FROM client;
GO
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
EXEC sp_rename 'dbo.client', 'customer';
EXEC sp_rename 'customer.id', 'number', 'COLUMN';
EXEC sp_rename 'customer.by_name', 'by_nm', 'INDEX';
EXEC sp_rename 'pk', 'customer_key';
EXEC sp_rename 'q', 'inbox';
SEND ON CONVERSATION @h ('kept');
RECEIVE CAST(message_body AS varchar(9)) FROM inbox;
INSERT customer (number, nm) VALUES (2, 'bo');
SELECT name FROM sys.indexes WHERE object_id = OBJECT_ID('customer') ORDER BY name;
INSERT visit VALUES (3);
EXEC uses_old_name;
BEGIN TRANSACTION;
EXEC sp_rename 'customer', 'undone';
ROLLBACK;
SELECT number, nm FROM customer ORDER BY number;
EXEC sp_rename 'customer', 'visit';
EXEC sp_rename 'customer.age', 'years';
EXEC sp_rename 'nothing', 'something';
