-- Arguments go by position or name, with defaults and OUTPUT. A routine's SET ends with it.
CREATE PROCEDURE add_up @a int, @b int = 10, @sum int = NULL OUTPUT AS
    SET XACT_ABORT ON;
    SET @sum = @a + @b;
    RETURN @@NESTLEVEL;
GO
CREATE PROCEDURE endless AS EXEC endless;
GO
CREATE PROCEDURE unbalanced AS BEGIN TRAN;
GO
DECLARE @sum int, @status int, @name sysname = 'dbo.add_up';
EXEC @status = add_up 1, 2, @sum OUTPUT;
SELECT @sum, @status, @@OPTIONS & 16384;
EXEC @name @sum = @sum OUTPUT, @a = 5;
EXEC sp_executesql N'SET @out = @in * 2', N'@in int, @out int OUTPUT', @sum, @out = @status OUTPUT;
SELECT @sum, @status;
EXEC add_up; PRINT @@ERROR;
EXEC add_up 1, 2, 3, 4; PRINT @@ERROR;
EXEC add_up @c = 1; PRINT @@ERROR;
EXEC add_up @sum OUTPUT; PRINT @@ERROR;
EXEC add_upp 1; PRINT @@ERROR;
EXEC ('PRINT @sum'); PRINT @@ERROR;
EXEC unbalanced; PRINT @@ERROR;
ROLLBACK;
BEGIN TRY EXEC endless; END TRY BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH;
