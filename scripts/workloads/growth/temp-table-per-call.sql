-- n: 300
-- A procedure that makes a #temp table is called :n times, beside :n other tables. Prints :n.
CREATE PROCEDURE work @total int OUTPUT AS
    CREATE TABLE #batch (qty int);
    INSERT #batch VALUES (1);
    SELECT @total += SUM(qty) FROM #batch;
GO
DECLARE @i int = 0, @found int = 0, @name sysname;
WHILE @i < :n
BEGIN
    SET @i += 1;
    SET @name = CONCAT('archive', @i);
    EXEC ('CREATE TABLE ' + @name + ' (id int PRIMARY KEY)');
    EXEC work @found OUTPUT;
END;
PRINT @found;
