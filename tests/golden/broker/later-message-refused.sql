-- A later message that fails validation gives the receiver the cause, and the sender -8462.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
CREATE MESSAGE TYPE ping VALIDATION = EMPTY;
CREATE CONTRACT pings (ping SENT BY ANY);
ALTER SERVICE seller (ADD CONTRACT pings);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE buyer TO SERVICE 'seller' ON CONTRACT pings WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h MESSAGE TYPE ping;
SEND ON CONVERSATION @h MESSAGE TYPE ping ('not empty');
RECEIVE TOP (1) CAST(message_body AS xml).value('(//*:Code)[1]', 'int') FROM seller_q;
RECEIVE CAST(message_body AS xml).value('(//*:Code)[1]', 'int') FROM buyer_q;
SELECT COUNT(*) FROM sys.transmission_queue;
END CONVERSATION @h;
SELECT COUNT(*) FROM sys.transmission_queue;
