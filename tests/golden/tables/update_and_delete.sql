-- UPDATE and DELETE through joins, aliases, CTEs and views, with TOP, variables and OUTPUT.
CREATE TABLE t (id int PRIMARY KEY, a int, b int);
CREATE TABLE d (id int, amount int);
INSERT t VALUES (1, 1, 10), (2, 2, 20), (3, 3, 30), (4, 4, 40);
INSERT d VALUES (2, 5), (2, 5), (3, 7);
UPDATE t SET id = id + 1, a = b, b = a;
UPDATE x SET a += d.amount OUTPUT d.amount, deleted.a, inserted.a FROM t AS x JOIN d ON d.id = x.id;
UPDATE t SET b = -b FROM d WHERE d.id = t.id;
PRINT @@ROWCOUNT;
DECLARE @total int = 0, @last int;
UPDATE t SET @total += a, @last = b = b * 2 WHERE id > 3;
SELECT @total, @last;
UPDATE t SET b = DEFAULT WHERE id = 5 RETURNING id, b;
SELECT * FROM t;
DECLARE @gone TABLE (id int, note varchar(9) DEFAULT 'taken');
WITH newest AS (SELECT TOP (1) * FROM t ORDER BY id DESC)
DELETE FROM newest OUTPUT deleted.id INTO @gone (id);
DELETE TOP (1) FROM t OUTPUT deleted.id INTO @gone (id);
DELETE x FROM t x LEFT JOIN d ON d.id = x.id WHERE d.id IS NULL RETURNING x.id;
SELECT * FROM @gone;
WITH numbered AS (SELECT ROW_NUMBER() OVER (PARTITION BY id ORDER BY amount) AS n FROM d)
DELETE numbered WHERE n > 1;
SELECT * FROM d;
GO
CREATE VIEW small AS SELECT id AS number, a AS amount FROM t WHERE a < 100
GO
INSERT small VALUES (7, 700);
UPDATE small SET amount = 0;
SELECT * FROM t;
