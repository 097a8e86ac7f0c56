-- A string doubled in a loop reaches the limit on a value's length, not the end of memory.
DECLARE @s varchar(max) = 'x';
WHILE 1 = 1 SET @s += @s;
GO
\echo :LAST_ERROR_SQLSTATE
