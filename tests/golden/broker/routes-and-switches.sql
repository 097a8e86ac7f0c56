-- A remote route or a disabled broker holds messages until the statement that frees them.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
CREATE ROUTE away WITH SERVICE_NAME = 'seller', ADDRESS = 'TCP://example.com:4022';
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('one');
PRINT GET_TRANSMISSION_STATUS(@h);
ALTER DATABASE master SET DISABLE_BROKER;
DROP ROUTE away;
PRINT GET_TRANSMISSION_STATUS(@h);
ALTER DATABASE master SET ENABLE_BROKER;
SELECT GET_TRANSMISSION_STATUS(@h), COUNT(*) FROM seller_q;
ALTER DATABASE master SET ERROR_BROKER_CONVERSATIONS;
SELECT state FROM sys.conversation_endpoints;
ALTER DATABASE master SET NEW_BROKER;
SELECT COUNT(*) FROM sys.conversation_endpoints;
