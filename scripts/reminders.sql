-- A timer that backs off: remind a silent service after 1, 2 and 4 minutes, then give up.
-- Watch it:  dialogsql -q scripts/reminders.sql -c '\diagram'

CREATE QUEUE shop_q;
CREATE QUEUE bank_q;
CREATE SERVICE Shop ON QUEUE shop_q;
CREATE SERVICE Bank ON QUEUE bank_q ([DEFAULT]);

DECLARE @dialog uniqueidentifier, @type sysname, @seconds int = 60;
BEGIN DIALOG @dialog FROM SERVICE Shop TO SERVICE 'Bank' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @dialog ('charge 960');

WHILE @seconds <= 240
BEGIN
    BEGIN CONVERSATION TIMER (@dialog) TIMEOUT = @seconds;
    WAITFOR (RECEIVE TOP (1) @type = message_type_name FROM shop_q);
    IF @type <> 'http://schemas.microsoft.com/SQL/ServiceBroker/DialogTimer' BREAK;

    -- The request is not lost, only unread. Sending it again would charge twice.
    PRINT CONCAT('No answer in ', @seconds, ' seconds');
    SEND ON CONVERSATION @dialog ('any news?');
    SET @seconds *= 2;
END;

-- An Error goes to the front of the bank's queue, so the bank sees it before the charge.
IF @seconds > 240
    END CONVERSATION @dialog WITH ERROR = 1 DESCRIPTION = 'the order was canceled';

RECEIVE TOP (1) @dialog = conversation_handle, @type = message_type_name FROM bank_q;
PRINT 'The bank reads first: ' + @type;
END CONVERSATION @dialog;
