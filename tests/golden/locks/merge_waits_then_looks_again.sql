-- A MERGE that waited for a row decides afresh, so it inserts the row that was deleted meanwhile.
CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT t VALUES (1, 0);
BEGIN TRANSACTION;
DELETE t;
\session other
MERGE t USING (VALUES (1)) s (id) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET n += 1 WHEN NOT MATCHED THEN INSERT VALUES (id, 100);
\session main
COMMIT;
GO
SELECT * FROM t;
