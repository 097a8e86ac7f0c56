-- n: 100
-- :n tables are created, and each is looked up in sys.objects and sys.columns. Prints :n.
DECLARE @i int = 0, @found int = 0, @name sysname;
WHILE @i < :n
BEGIN
    SET @i += 1;
    SET @name = CONCAT('archive', @i);
    IF NOT EXISTS (SELECT * FROM sys.objects WHERE object_id = OBJECT_ID(@name))
        EXEC ('CREATE TABLE ' + @name + ' (id int PRIMARY KEY)');
    SELECT @found += COUNT(*) FROM sys.columns WHERE object_id = OBJECT_ID(@name) AND name = 'id';
END;
PRINT @found;
