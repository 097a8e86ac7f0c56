-- n: 1000
-- One session listens on :n channels, and each is notified in a commit of its own. Prints :n.
DECLARE @i int = 0, @name sysname;
WHILE @i < :n
BEGIN
    SET @i += 1;
    SET @name = CONCAT('user_', @i);
    EXEC ('LISTEN ' + @name + '; NOTIFY ' + @name);
END;
GO
SELECT COUNT(*) FROM pg_listening_channels();
