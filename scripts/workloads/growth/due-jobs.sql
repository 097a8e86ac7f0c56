-- n: 400
-- :n jobs are claimed in order of their due time, on a filtered index. Prints :n.
CREATE TABLE jobs (id int PRIMARY KEY, due int, done bit);
CREATE INDEX by_due ON jobs (due) WHERE done = 0;
INSERT jobs SELECT value, :n - value, 0 FROM GENERATE_SERIES(1, :n);
DECLARE @i int = 0, @id int;
WHILE @i < :n
BEGIN
    SET @i += 1;
    SELECT TOP (1) @id = id FROM jobs WHERE done = 0 AND due <= :n ORDER BY due;
    UPDATE jobs SET done = 1 WHERE id = @id;
END;
SELECT COUNT(*) FROM jobs WHERE done = 1;
