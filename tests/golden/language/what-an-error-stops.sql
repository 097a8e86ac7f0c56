-- An error ends its statement, its routine, its batch or its transaction, by its kind.
CREATE PROCEDURE typo AS SELECT * FROM missing; PRINT 'not reached';
GO
BEGIN TRAN;
PRINT 1 / 0;
PRINT 'after division';
EXEC typo;
PRINT 'after the procedure';
BEGIN TRY EXEC typo; END TRY BEGIN CATCH SELECT ERROR_NUMBER(), ERROR_PROCEDURE(); END CATCH;
BEGIN TRY SELECT * FROM missing; END TRY BEGIN CATCH PRINT 'not caught'; END CATCH;
PRINT 'not reached';
GO
THROW 50001, 'ends the batch', 1;
PRINT 'not reached';
GO
SELECT @@TRANCOUNT;
PRINT CAST('x' AS int);
PRINT 'not reached';
GO
SELECT @@TRANCOUNT;
