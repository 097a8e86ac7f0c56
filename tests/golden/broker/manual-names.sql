-- flags: -qAt --system-names manual
-- The output spells system names and the Error namespace as the manual does; both spellings match.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
DECLARE @h uniqueidentifier, @t uniqueidentifier, @type sysname, @body varbinary(max);
BEGIN DIALOG @h FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('ask');
BEGIN CONVERSATION TIMER (@h) TIMEOUT = 1;
WAITFOR (RECEIVE message_type_name FROM buyer_q);
RECEIVE @t = conversation_handle FROM seller_q;
END CONVERSATION @t WITH ERROR = 1 DESCRIPTION = 'no';
RECEIVE @type = message_type_name, @body = message_body FROM buyer_q;
SELECT @type, CAST(@body AS xml);
IF @type = 'http://schemas.microsoft.com/SQL/ServiceBroker/Error' PRINT 'http matches';
SELECT name FROM sys.service_message_types WHERE message_type_id = 2;
