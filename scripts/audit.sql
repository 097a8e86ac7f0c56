-- An asynchronous trigger: UPDATE only sends a message, and a reader writes the audit rows later.
-- Watch it:  dialogsql -q scripts/audit.sql -c '\diagram'

CREATE TABLE prices (item varchar(20) PRIMARY KEY, cents int);
CREATE TABLE price_history (item varchar(20), cents int);
INSERT INTO prices VALUES ('tea', 300), ('coffee', 450);

CREATE MESSAGE TYPE Changed VALIDATION = WELL_FORMED_XML;
CREATE CONTRACT Auditing (Changed SENT BY INITIATOR);
CREATE QUEUE audit_q;
CREATE SERVICE Prices ON QUEUE audit_q;
CREATE SERVICE Auditor ON QUEUE audit_q (Auditing);
GO

-- The SEND is part of the UPDATE's transaction, so an UPDATE that rolls back is never audited.
CREATE TRIGGER prices_changed ON prices AFTER UPDATE AS
BEGIN
    DECLARE @dialog uniqueidentifier;
    DECLARE @rows xml = (SELECT item, cents FROM inserted FOR XML PATH('row'), TYPE);
    IF @rows IS NULL RETURN;
    BEGIN DIALOG @dialog FROM SERVICE Prices TO SERVICE 'Auditor'
        ON CONTRACT Auditing WITH ENCRYPTION = OFF;
    SEND ON CONVERSATION @dialog MESSAGE TYPE Changed (@rows);
END;
GO

-- Both services use one queue, so this ends both sides: first the auditor's, then the sender's.
CREATE PROCEDURE write_audit AS
BEGIN
    DECLARE @dialog uniqueidentifier, @type sysname, @rows xml;
    BEGIN TRANSACTION;
    RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name, @rows = message_body
    FROM audit_q;
    IF @type = 'Changed'
        INSERT INTO price_history
        SELECT r.value('(item)[1]', 'varchar(20)'), r.value('(cents)[1]', 'int')
        FROM @rows.nodes('/row') AS changed(r);
    IF @dialog IS NOT NULL
        END CONVERSATION @dialog;
    COMMIT;
END;
GO

ALTER QUEUE audit_q WITH ACTIVATION
    (STATUS = ON, PROCEDURE_NAME = write_audit, MAX_QUEUE_READERS = 1, EXECUTE AS OWNER);

BEGIN TRANSACTION;
UPDATE prices SET cents = 0;
ROLLBACK;

UPDATE prices SET cents = 320 WHERE item = 'tea';
WAITFOR DELAY '00:00:01';
SELECT item, cents FROM price_history;
