-- The session that closes a cycle of group locks is the victim: it is rolled back, and the other goes on.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
CREATE TABLE side (name varchar(10), h uniqueidentifier);
DECLARE @a uniqueidentifier, @b uniqueidentifier;
BEGIN DIALOG @a FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
BEGIN DIALOG @b FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
INSERT INTO side VALUES ('a', @a), ('b', @b);
BEGIN TRAN;
SEND ON CONVERSATION @a ('main on a');
\session other
DECLARE @a uniqueidentifier = (SELECT h FROM side WHERE name = 'a');
DECLARE @b uniqueidentifier = (SELECT h FROM side WHERE name = 'b');
BEGIN TRAN;
SEND ON CONVERSATION @b ('other on b');
SEND ON CONVERSATION @a ('other on a');
COMMIT;
PRINT 'committed';
\session main
SEND ON CONVERSATION @b ('main on b');
PRINT 'not reached';
GO
SELECT @@TRANCOUNT;
SELECT CAST(message_body AS varchar(20)) FROM seller_q;
