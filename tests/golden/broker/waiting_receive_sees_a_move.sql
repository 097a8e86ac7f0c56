-- A RECEIVE that waits for a group wakes when a dialog with a message is moved into it.
CREATE QUEUE q;
CREATE SERVICE s ON QUEUE q ([DEFAULT]);
DECLARE @a uniqueidentifier, @b uniqueidentifier, @target uniqueidentifier;
BEGIN DIALOG @a FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
BEGIN DIALOG @b FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
SEND ON CONVERSATION @a ('request');
RECEIVE @target = conversation_handle FROM q;
SEND ON CONVERSATION @target ('reply');
SELECT conversation_group_id AS g FROM sys.conversation_endpoints WHERE conversation_handle = @b \gset
\session reader
WAITFOR (RECEIVE CAST(message_body AS varchar(9)) FROM q WHERE conversation_group_id = :'g');
\session main
MOVE CONVERSATION @a TO :'g';
