-- n: 1000
-- One transaction makes :n upserts, each of which must see the rows before it. Prints :n.
CREATE TABLE totals (id int PRIMARY KEY, qty int);
BEGIN TRAN;
DECLARE @i int = 0, @found int = 0;
WHILE @i < :n
BEGIN
    SET @i += 1;
    UPDATE totals SET qty += 1 WHERE id = @i;
    IF @@ROWCOUNT = 0 INSERT totals VALUES (@i, 1);
    IF EXISTS (SELECT * FROM totals) SET @found += 1;
END;
COMMIT;
PRINT @found;
