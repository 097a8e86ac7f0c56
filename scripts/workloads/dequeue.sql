-- :n times, the oldest job is taken from a table of :rows jobs and a new one is added. Prints :n.
CREATE TABLE jobs (id int IDENTITY PRIMARY KEY, body varchar(20));
INSERT jobs (body) SELECT 'work' FROM GENERATE_SERIES(1, :rows);
DECLARE @id int, @i int = 0, @got int = 0;
WHILE @i < :n
BEGIN
    BEGIN TRAN;
    SELECT TOP (1) @id = id FROM jobs WITH (UPDLOCK, READPAST) ORDER BY id;
    DELETE jobs WHERE id = @id;
    SET @got += @@ROWCOUNT;
    COMMIT;
    INSERT jobs (body) VALUES ('work');
    SET @i += 1;
END;
PRINT @got;
