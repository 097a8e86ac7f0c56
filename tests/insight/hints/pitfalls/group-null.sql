CREATE QUEUE shop_q; CREATE QUEUE bank_q;
CREATE SERVICE Shop ON QUEUE shop_q; CREATE SERVICE Bank ON QUEUE bank_q ([DEFAULT]);
DECLARE @shop uniqueidentifier, @bank uniqueidentifier;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Bank' WITH ENCRYPTION = OFF;
GET CONVERSATION GROUP @bank FROM shop_q;
{{=>IF @bank IS NOT NULL }}MOVE CONVERSATION @shop TO @bank;
