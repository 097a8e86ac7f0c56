-- What we do not support is no error of the script's, so no CATCH may hide it.
CREATE PROCEDURE maintain AS
BEGIN TRY
    DBCC CHECKDB;
    PRINT 'not reached';
END TRY
BEGIN CATCH
    PRINT 'not caught';
END CATCH;
GO
BEGIN TRY EXEC maintain; END TRY BEGIN CATCH PRINT 'nor by the caller'; END CATCH;
GO
BEGIN TRY EXEC ('EXEC xp_cmdshell ''dir'''); END TRY BEGIN CATCH PRINT 'nor in dynamic SQL'; END CATCH;
GO
DBCC CHECKDB;
PRINT 'outside a TRY the batch goes on';
