-- A reader that leaves its transaction open is rolled back. The fifth time the queue turns off, and says so.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
CREATE QUEUE alerts;
CREATE SERVICE watcher ON QUEUE alerts ([http://schemas.microsoft.com/SQL/Notifications/PostEventNotification]);
CREATE EVENT NOTIFICATION off_again ON QUEUE seller_q FOR BROKER_QUEUE_DISABLED TO SERVICE 'watcher', 'current database';
GO
CREATE PROCEDURE careless AS
    BEGIN TRAN;
    RECEIVE * FROM seller_q;
GO
ALTER QUEUE seller_q WITH ACTIVATION (STATUS = ON, PROCEDURE_NAME = careless, MAX_QUEUE_READERS = 1, EXECUTE AS SELF);
DECLARE @h uniqueidentifier, @event xml, @start datetime = GETDATE();
BEGIN DIALOG @h FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('poison');
WAITFOR (RECEIVE @event = message_body FROM alerts);
SELECT @event.value('(//EventType)[1]', 'sysname'), @event.value('(//ObjectName)[1]', 'sysname');
SELECT DATEDIFF(second, @start, GETDATE()), COUNT(*) FROM seller_q;
