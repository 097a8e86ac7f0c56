-- RAISERROR prints or fails by its severity. THROW alone raises the caught error again.
RAISERROR ('%s is %d%% done', 10, 1, 'work', 50) WITH NOWAIT;
BEGIN TRY
    BEGIN TRY RAISERROR ('inner', 16, 7); END TRY
    BEGIN CATCH THROW; END CATCH;
END TRY
BEGIN CATCH SELECT ERROR_NUMBER(), ERROR_MESSAGE(), ERROR_SEVERITY(), ERROR_STATE(), ERROR_LINE(); END CATCH;
SELECT ERROR_NUMBER();
EXEC sp_addmessage 60000, 16, 'stored %s';
BEGIN TRY RAISERROR (60000, 16, 1, 'text'); END TRY
BEGIN CATCH SELECT ERROR_NUMBER(), ERROR_MESSAGE(); END CATCH;
RAISERROR ('run this a selection at a time', 20, 1) WITH LOG;
GO
PRINT 'not reached';
