-- Under auto, a text that looks like PostgreSQL's keeps T-SQL's answers. Each difference is told once.
CREATE TABLE "Orders" (id serial PRIMARY KEY, tries int, body json);
INSERT INTO "Orders" (tries, body) VALUES (1, '{}'), (2, '{}'), (NULL, '[]');
SELECT 2 ^ 3, 2 ^ 4;
UPDATE "Orders" SET tries = 1 WHERE id = 1 RETURNING tries = 3;
SELECT tries FROM "Orders" WHERE tries > 0 ORDER BY tries;
SELECT tries FROM "Orders" ORDER BY tries;
SELECT avg(tries) FROM "Orders";
SELECT count(*) FROM orders;
SELECT id FROM "Orders" WHERE body = '[]';
SELECT 1 WHERE 'a' = 'b';
SELECT 1 WHERE 'a' = 'A';
SELECT CAST(1.2 AS int);
SELECT CAST(1.5 AS int);
BEGIN TRANSACTION;
INSERT INTO "Orders" (id) VALUES (1);
COMMIT;
BEGIN;
SET LOCAL app.name = 'a';
ROLLBACK;
SET search_path TO public;
SET search_path TO shop;
-- Nothing is said of a statement that only SQL Server could run.
SELECT TOP (1) 'a' + 'b';
GO
CREATE TYPE mood AS ENUM ('sad', 'glad');
GO
SELECT DISTINCT ON (tries) id FROM "Orders";
