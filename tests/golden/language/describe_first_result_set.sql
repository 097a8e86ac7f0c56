-- A text's columns are described without running it. The function gives an error as a row.
CREATE TABLE t (id int NOT NULL, name nvarchar(10), at datetime2);
SELECT column_ordinal, name, is_nullable, system_type_name, max_length
FROM sys.dm_exec_describe_first_result_set(N'SELECT *, @n / 0 FROM t', N'@n bigint', 0);
SELECT name, error_number FROM sys.dm_exec_describe_first_result_set(N'SELECT oops FROM t', NULL, NULL);
EXEC sp_describe_first_result_set N'DELETE t OUTPUT deleted.id';
