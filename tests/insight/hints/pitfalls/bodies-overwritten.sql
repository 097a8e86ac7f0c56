CREATE QUEUE shop_q; CREATE QUEUE bank_q;
CREATE SERVICE Shop ON QUEUE shop_q; CREATE SERVICE Bank ON QUEUE bank_q ([DEFAULT]);
DECLARE @first uniqueidentifier, @second uniqueidentifier, @text varchar(9) = '';
BEGIN DIALOG @first FROM SERVICE Shop TO SERVICE 'Bank' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @first ('one');
SEND ON CONVERSATION @first ('two');
RECEIVE {{=>TOP (1) }}@text = message_body FROM bank_q;
