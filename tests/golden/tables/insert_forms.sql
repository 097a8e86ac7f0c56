-- Each form of INSERT, with defaults, identity, computed columns and row versions.
CREATE TABLE t (
    id int IDENTITY(10, 5) PRIMARY KEY,
    name varchar(10) DEFAULT 'none',
    qty int NOT NULL DEFAULT 1,
    twice AS qty * 2
);
INSERT t DEFAULT VALUES;
INSERT INTO t VALUES ('a', 2), (DEFAULT, '3');
INSERT t (qty) SELECT TOP (2) qty + 10 FROM t ORDER BY id;
INSERT t (name, qty) EXEC ('SELECT ''exec'', 7');
WITH c AS (SELECT 8 AS n UNION ALL SELECT 9) INSERT TOP (1) t (qty) SELECT n FROM c;
SELECT * FROM t;
SELECT SCOPE_IDENTITY(), @@IDENTITY, IDENT_CURRENT('t');
SET IDENTITY_INSERT t ON;
INSERT t (id, name) VALUES (100, 'chosen');
SET IDENTITY_INSERT t OFF;
BEGIN TRAN;
INSERT t DEFAULT VALUES;
ROLLBACK;
INSERT t OUTPUT inserted.id DEFAULT VALUES;
CREATE TABLE v (n int, version rowversion);
INSERT v (n) VALUES (1);
UPDATE v SET n = 2 OUTPUT deleted.version, inserted.version;
CREATE TABLE p (id serial PRIMARY KEY, note text);
INSERT INTO p VALUES (DEFAULT, 'first'), (50, 'given') RETURNING *;
INSERT INTO p (note) VALUES ('next') RETURNING id;
