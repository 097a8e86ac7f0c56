-- A routine runs in the dialect that it was created in, whoever calls it.
CREATE FUNCTION in_tsql(@n int) RETURNS int AS BEGIN RETURN 2 ^ @n END;
GO
\dialect postgres
CREATE FUNCTION in_postgres(n int) RETURNS int LANGUAGE sql AS 'SELECT (2 ^ n)::int';
SELECT 2 ^ 3, public.in_tsql(3), in_postgres(3);
\dialect auto
SELECT 2 ^ 3, dbo.in_tsql(3), in_postgres(3);
