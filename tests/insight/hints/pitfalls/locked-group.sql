-- flags: --summary
CREATE QUEUE shop_q; CREATE QUEUE bank_q;
CREATE SERVICE Shop ON QUEUE shop_q; CREATE SERVICE Bank ON QUEUE bank_q ([DEFAULT]);
DECLARE @shop uniqueidentifier, @bank uniqueidentifier;
BEGIN DIALOG @shop FROM SERVICE Shop TO SERVICE 'Bank' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @shop ('pay');
SEND ON CONVERSATION @shop ('pay');
BEGIN TRANSACTION;
RECEIVE TOP (1) @bank = conversation_handle FROM bank_q;
{{=>COMMIT;}}
\session other
RECEIVE message_sequence_number FROM bank_q;
