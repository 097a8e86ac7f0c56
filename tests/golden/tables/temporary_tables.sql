-- A #table belongs to its session or its routine; a ##table is shared until its session ends.
CREATE TABLE #t (who varchar(9));
INSERT #t VALUES ('caller');
GO
CREATE PROCEDURE own AS
    SELECT * FROM #t;
    SELECT 'callee' AS who, 1 AS extra INTO #mine;
    CREATE TABLE #t (n int);
    INSERT #t VALUES (1);
    EXEC ('SELECT * FROM #t, #mine');
GO
EXEC own;
BEGIN TRAN;
EXEC own;
ROLLBACK;
SELECT who, OBJECT_ID('tempdb..#mine') FROM #t;
\session other
SELECT IIF(OBJECT_ID('tempdb..#t') IS NULL, 'not mine', 'leaked');
SELECT 42 AS n INTO ##shared;
\session main
SELECT * FROM ##shared;
\session close other
SELECT IIF(OBJECT_ID('tempdb..##shared') IS NULL, 'gone', 'still there');
