-- A command runs the finished statements before it and keeps variables. GO forgets them.
DECLARE @n int = 1
PRINT @n
SELECT @n +
\echo the unfinished statement waits
1
GO
PRINT 'twice'
go 2 -- with a comment
PRINT @n
GO
PRINT 'a string may hold
GO
\echo and commands'
SELECT 1 / 0;
PRINT :'ERROR' + ' ' + :'SQLSTATE';
