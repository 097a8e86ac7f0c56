-- A statement that breaks a rule fails with SQL Server's number, and changes nothing.
CREATE TABLE t (
    id int PRIMARY KEY,
    code varchar(3) NOT NULL CONSTRAINT one_code UNIQUE,
    qty int CHECK (qty > 0),
    twice AS qty * 2
);
CREATE TABLE i (id tinyint IDENTITY(255, 1), n int);
CREATE UNIQUE INDEX big_qty ON t (qty) WHERE qty > 100;
CREATE QUEUE q;
INSERT t VALUES (1, 'a', 1), (2, 'b', 1), (3, 'c', 101), (4, 'd', NULL);
GO
CREATE PROCEDURE attempt @sql nvarchar(max) AS
BEGIN TRY
    EXEC (@sql);
    PRINT 'ok: ' + @sql;
END TRY
BEGIN CATCH
    PRINT CONCAT(ERROR_NUMBER(), ': ', ERROR_MESSAGE());
END CATCH
GO
EXEC attempt 'INSERT t VALUES (5, ''e'', 1), (1, ''f'', 1)';
EXEC attempt 'INSERT t VALUES (5, ''A '', 1)';
EXEC attempt 'INSERT t VALUES (5, ''e'', 101)';
EXEC attempt 'INSERT t VALUES (5, NULL, 1)';
EXEC attempt 'INSERT t VALUES (5, ''e'', 0)';
EXEC attempt 'INSERT t VALUES (5, ''long'', 1)';
EXEC attempt 'INSERT t VALUES (5)';
EXEC attempt 'INSERT t (id, code) VALUES (5)';
EXEC attempt 'INSERT t (id) VALUES (5, 6)';
EXEC attempt 'INSERT t (id) SELECT 5, 6';
EXEC attempt 'INSERT t (id, id) VALUES (5, 6)';
EXEC attempt 'INSERT t (nope) VALUES (5)';
EXEC attempt 'UPDATE t SET twice = 1';
EXEC attempt 'UPDATE t SET id = 1';
EXEC attempt 'INSERT i (id, n) VALUES (1, 1)';
EXEC attempt 'INSERT i VALUES (1, 1)';
EXEC attempt 'INSERT i VALUES (1), (2)';
EXEC attempt 'UPDATE i SET id = 1';
EXEC attempt 'DELETE q';
EXEC attempt 'INSERT q DEFAULT VALUES';
EXEC attempt 'TRUNCATE TABLE q';
EXEC attempt 'DELETE sys.objects';
EXEC attempt 'DELETE nowhere';
EXEC attempt 'CREATE TABLE t (n int)';
EXEC attempt 'CREATE TABLE u (n int, N int)';
EXEC attempt 'CREATE TABLE u (a int PRIMARY KEY, b int PRIMARY KEY)';
EXEC attempt 'CREATE TABLE u (a int CONSTRAINT one_code UNIQUE)';
EXEC attempt 'CREATE TABLE u (a int CHECK (b > 0))';
EXEC attempt 'CREATE TABLE u (a int REFERENCES i)';
SELECT * FROM t;
SELECT COUNT(*), OBJECT_ID('u') FROM i;
