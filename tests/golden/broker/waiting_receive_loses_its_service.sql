-- A RECEIVE that waits for one dialog fails at once if that dialog's service moves or is dropped.
CREATE QUEUE q; CREATE QUEUE other_q;
CREATE SERVICE s ON QUEUE q;
DECLARE @h uniqueidentifier;
BEGIN DIALOG @h FROM SERVICE s TO SERVICE 's' WITH ENCRYPTION = OFF;
\session reader
DECLARE @h uniqueidentifier = (SELECT conversation_handle FROM sys.conversation_endpoints);
BEGIN TRY WAITFOR (RECEIVE * FROM q WHERE conversation_handle = @h); END TRY
BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH;
\session main
ALTER SERVICE s ON QUEUE other_q;
\session reader
DECLARE @g uniqueidentifier = (SELECT conversation_group_id FROM sys.conversation_endpoints);
BEGIN TRY WAITFOR (RECEIVE * FROM other_q WHERE conversation_group_id = @g); END TRY
BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH;
\session main
DROP SERVICE s;
