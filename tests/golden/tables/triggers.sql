-- AFTER and INSTEAD OF triggers run once a statement, in its transaction.
CREATE TABLE t (id int IDENTITY PRIMARY KEY, n int, touched int DEFAULT 0);
CREATE TABLE history (id int IDENTITY(100, 1), note varchar(40));
GO
CREATE TRIGGER audit ON t AFTER INSERT, UPDATE AS
    DECLARE @rows int = @@ROWCOUNT;
    INSERT history VALUES (CONCAT(@rows, ' rows, n ', IIF(UPDATE(n), 'set', 'kept'), ', depth ', @@TRANCOUNT));
    UPDATE t SET touched += 1 WHERE id IN (SELECT id FROM inserted);
    NOTIFY changed;
GO
CREATE TRIGGER keep ON t INSTEAD OF DELETE AS
    PRINT CONCAT('level ', TRIGGER_NESTLEVEL());
    DELETE t WHERE id IN (SELECT id FROM deleted WHERE n > 1);
GO
LISTEN changed;
INSERT t (n) VALUES (1), (2);
SELECT SCOPE_IDENTITY(), @@IDENTITY;
UNLISTEN changed;
UPDATE t SET touched = 0 WHERE id = 99;
DELETE t;
SELECT * FROM t;
DISABLE TRIGGER audit ON t;
INSERT t (n) VALUES (3);
ALTER TABLE t ENABLE TRIGGER ALL;
BEGIN TRAN;
INSERT t (n) VALUES (4);
ROLLBACK;
SELECT * FROM history;
DROP TABLE t;
SELECT COUNT(*) FROM sys.triggers;
