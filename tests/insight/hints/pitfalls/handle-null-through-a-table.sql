CREATE QUEUE shop_q; CREATE QUEUE bank_q;
CREATE SERVICE Shop ON QUEUE shop_q; CREATE SERVICE Bank ON QUEUE bank_q ([DEFAULT]);
DECLARE @shop uniqueidentifier, @bank uniqueidentifier;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Bank' WITH ENCRYPTION = OFF;
DECLARE @taken TABLE (handle uniqueidentifier);
RECEIVE conversation_handle FROM bank_q INTO @taken;
SELECT @bank = handle FROM @taken;
{{=>IF @bank IS NOT NULL }}END CONVERSATION @bank;
