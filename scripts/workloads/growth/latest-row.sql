-- n: 400
-- After each of :n inserts the newest row is read with ORDER BY ... DESC. Prints :n.
CREATE TABLE events (id int IDENTITY PRIMARY KEY, kind varchar(9));
DECLARE @i int = 0, @found int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    INSERT events (kind) VALUES ('tick');
    SELECT TOP (1) @found = id FROM events ORDER BY id DESC;
END;
PRINT @found;
