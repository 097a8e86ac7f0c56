-- Sending to a side that was cleaned up earns -8462. Dropping the far service gives -8470 at once.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
DECLARE @a uniqueidentifier, @b uniqueidentifier, @t uniqueidentifier;
BEGIN DIALOG @a FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
BEGIN DIALOG @b FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION (@a, @b) ('one');
RECEIVE @t = conversation_handle FROM seller_q;
END CONVERSATION @t WITH CLEANUP;
SELECT state FROM sys.conversation_endpoints WHERE conversation_handle = @a;
SEND ON CONVERSATION @a ('two');
DROP SERVICE seller;
SELECT CAST(message_body AS xml).value('(//*:Code)[1]', 'int') FROM buyer_q;
SELECT COUNT(*) FROM seller_q;
