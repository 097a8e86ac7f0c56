-- The procedures by which SQL Server's drivers prepare statements and ask about types.
CREATE TABLE t (id int, body varbinary(max), price decimal(9, 2));
GO
CREATE PROCEDURE twice @n int AS RETURN 2 * @n;
GO
DECLARE @h int, @n int;
EXEC sp_prepare @h OUTPUT, N'@id int', N'INSERT t (id) VALUES (@id)';
SELECT 'prepared', COUNT(*) FROM t;
EXEC sp_execute @h, 1;
EXEC sp_execute @h, 2;
EXEC sp_prepexec @h OUTPUT, N'@sum int OUTPUT', N'SELECT @sum = SUM(id) FROM t', @n OUTPUT;
SELECT 'sum', @n;
EXEC @n = sp_prepexecrpc @h OUTPUT, N'dbo.twice', 4;
SELECT 'status', @n;
EXEC @n = sp_execute @h, 5;
SELECT 'status', @n;
EXEC sp_unprepare @h;
BEGIN TRY EXEC sp_execute @h, 6 END TRY BEGIN CATCH SELECT ERROR_NUMBER() END CATCH;
EXEC sp_describe_undeclared_parameters N'INSERT t VALUES (@id, @Body, @price)', N'@id int';
EXEC sp_datatype_info_100 -9, 3;
