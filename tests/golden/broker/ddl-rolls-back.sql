-- DDL is part of the transaction: others do not see it, and a rollback undoes it.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
BEGIN TRAN;
CREATE MESSAGE TYPE extra;
ALTER QUEUE seller_q WITH STATUS = OFF;
DROP SERVICE buyer;
SELECT name FROM sys.services WHERE service_id >= 65536;
\session other
SELECT COUNT(*) FROM sys.service_message_types WHERE name = 'extra';
SELECT is_receive_enabled FROM sys.service_queues WHERE name = 'seller_q';
\session main
ROLLBACK;
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('arrives');
RECEIVE CAST(message_body AS varchar(20)) FROM seller_q;
