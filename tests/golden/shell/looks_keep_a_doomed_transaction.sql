-- A command that only looks does not end the batch, so the script can still roll back by itself.
SET XACT_ABORT ON;
BEGIN TRAN;
BEGIN TRY SELECT 1 / 0; END TRY BEGIN CATCH PRINT 'doomed'; END CATCH;
\why
\locks
SELECT XACT_STATE();
ROLLBACK;
GO
-- Where nothing follows the command, the batch does end in a doomed transaction.
BEGIN TRAN;
BEGIN TRY SELECT 1 / 0; END TRY BEGIN CATCH PRINT 'doomed again'; END CATCH;
\why
GO
SELECT XACT_STATE();
BEGIN TRAN;
BEGIN TRY SELECT 1 / 0; END TRY BEGIN CATCH WAITFOR DELAY '00:00:01'; END CATCH;
\why
