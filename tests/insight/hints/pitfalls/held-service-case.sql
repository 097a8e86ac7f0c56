CREATE QUEUE shop_q; CREATE QUEUE bank_q;
CREATE SERVICE Shop ON QUEUE shop_q; CREATE SERVICE Bank ON QUEUE bank_q ([DEFAULT]);
DECLARE @shop uniqueidentifier, @bank uniqueidentifier;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE '{{bank=>Bank}}' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('pay');
