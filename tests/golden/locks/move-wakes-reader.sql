-- A reader that waits on one group wakes when MOVE brings a message into it.
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
DECLARE @home uniqueidentifier, @h uniqueidentifier, @target uniqueidentifier;
BEGIN DIALOG @home FROM SERVICE s TO SERVICE 's'
    WITH RELATED_CONVERSATION_GROUP = '00000000-0000-0000-0000-000000000001', ENCRYPTION = OFF;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @h ('moved');
SELECT @target = conversation_handle FROM q;
\session reader
DECLARE @g uniqueidentifier = '00000000-0000-0000-0000-000000000001';
WAITFOR (RECEIVE CAST(message_body AS varchar) FROM q WHERE conversation_group_id = @g);
\session main
MOVE CONVERSATION @target TO '00000000-0000-0000-0000-000000000001';
\session reader
PRINT 'woken';
