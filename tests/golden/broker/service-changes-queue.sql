-- ALTER SERVICE ON QUEUE takes the waiting messages along, in order.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
CREATE QUEUE new_q;
DECLARE @a uniqueidentifier, @b uniqueidentifier;
BEGIN DIALOG @a FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
BEGIN DIALOG @b FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @a ('a1');
SEND ON CONVERSATION @b ('b1');
ALTER SERVICE seller ON QUEUE new_q;
SEND ON CONVERSATION @a ('a2');
RECEIVE * FROM seller_q;
SELECT queuing_order, CAST(message_body AS varchar(20)) FROM new_q;
RECEIVE CAST(message_body AS varchar(20)) FROM new_q;
