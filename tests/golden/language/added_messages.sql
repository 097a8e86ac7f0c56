-- sp_addmessage keeps a level, which RAISERROR's -1 asks for, and replaces a text only if told to.
EXEC sp_addmessage 60000, 16, 'first';
EXEC sp_addmessage 60000, 16, 'second';
EXEC sp_addmessage 60000, 16, 'zweite', @lang = 'German';
BEGIN TRY RAISERROR (60000, -1, 1); END TRY BEGIN CATCH SELECT ERROR_SEVERITY(), ERROR_MESSAGE(); END CATCH;
EXEC sp_addmessage 60000, 10, 'third', @with_log = 'true', @replace = 'replace';
RAISERROR (60000, -1, 1);
EXEC sp_readerrorlog;
EXEC sp_addmessage 100, 16, 'too low';
