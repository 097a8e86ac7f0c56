-- A variable exists from its DECLARE until GO, whether or not that line runs.
DECLARE @round int = 0;
WHILE @round < 3
BEGIN
    DECLARE @kept int;
    SET @kept = ISNULL(@kept, 0) + 1;
    SET @round += 1;
END;
IF 1 = 0 BEGIN DECLARE @never int = 5; END;
SELECT @kept, @never;
\echo a later DECLARE replaces it
PRINT @kept;
DECLARE @kept varchar(5) = 'text';
PRINT @kept;
GO
PRINT 'not run';
PRINT @kept;
GO
DECLARE @twice int;
DECLARE @twice int;
GO
DECLARE @n int = 0;
again: SET @n += 1;
IF @n < 3 GOTO again;
PRINT @n;
