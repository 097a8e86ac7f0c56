-- A loop that only polls lets the clock move, and lets the script go on to another session.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
BEGIN CONVERSATION TIMER (@h) TIMEOUT = 20;
WHILE NOT EXISTS (SELECT * FROM buyer_q) CONTINUE;
PRINT 'timer seen';
\session poller
WHILE NOT EXISTS (SELECT * FROM seller_q) CONTINUE;
PRINT 'message seen';
\session main
SEND ON CONVERSATION @h ('hello');
