-- SET LOCK_TIMEOUT fails the waiting statement alone. WAITFOR's own time-out gives no rows.
CREATE QUEUE buyer_q;
CREATE QUEUE seller_q;
CREATE SERVICE buyer ON QUEUE buyer_q;
CREATE SERVICE seller ON QUEUE seller_q ([DEFAULT]);
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE buyer TO SERVICE 'seller' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('one');
BEGIN TRAN;
GET CONVERSATION GROUP @h FROM seller_q;
\session other
DECLARE @t uniqueidentifier = (SELECT conversation_handle FROM seller_q), @start datetime = GETDATE();
WAITFOR (RECEIVE * FROM seller_q WHERE conversation_handle = @t), TIMEOUT 3000;
SELECT @@ROWCOUNT, DATEDIFF(second, @start, GETDATE());
SET LOCK_TIMEOUT 2000;
BEGIN TRAN;
END CONVERSATION @t;
SELECT @@ERROR, @@TRANCOUNT, DATEDIFF(second, @start, GETDATE());
SET LOCK_TIMEOUT 0;
END CONVERSATION @t;
SELECT @@ERROR, DATEDIFF(second, @start, GETDATE());
