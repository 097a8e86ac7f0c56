DECLARE @n int = 1;
{{EXEC ('PRINT @n');=>EXEC sp_executesql N'PRINT @n', N'@n int', @n;}}
