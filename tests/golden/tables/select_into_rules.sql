-- IDENTITY is lost in a join. A constant is NOT NULL. A PostgreSQL table passes on no rule.
CREATE TABLE a (id int IDENTITY, n int NULL);
CREATE TABLE pg (id serial, note text NOT NULL);
INSERT a VALUES (7), (8);
SELECT a.id, b.id AS other, 0 AS zero, ISNULL(a.n, 0) AS n INTO joined FROM a LEFT JOIN a b ON 1 = 0;
SELECT * INTO copied FROM pg;
SELECT IDENTITY(bigint, 10, 10) AS id, n INTO numbered FROM a ORDER BY n DESC;
SELECT OBJECT_NAME(object_id), name, is_identity, is_nullable FROM sys.columns
WHERE object_id IN (OBJECT_ID('joined'), OBJECT_ID('copied')) ORDER BY object_id, column_id;
INSERT numbered VALUES (9);
SELECT * FROM numbered;
