-- A table variable ignores ROLLBACK, though each statement on it is all or nothing.
DECLARE @t TABLE (id int IDENTITY, n int UNIQUE);
BEGIN TRAN;
INSERT @t VALUES (1), (2);
ROLLBACK;
BEGIN TRY INSERT @t VALUES (3), (1); END TRY BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH;
UPDATE x SET n = n * 10 FROM @t AS x WHERE id = 2;
SELECT * FROM @t;
GO
CREATE TYPE numbers AS TABLE (n int PRIMARY KEY);
CREATE TYPE code FROM varchar(2) NOT NULL;
GO
CREATE PROCEDURE total @given numbers READONLY AS SELECT SUM(n) FROM @given
GO
DECLARE @n numbers, @c code = 'abc';
EXEC total @n;
INSERT @n VALUES (1), (2);
EXEC total @n;
PRINT @c;
BEGIN TRY DROP TYPE numbers; END TRY BEGIN CATCH PRINT ERROR_MESSAGE(); END CATCH;
DROP TYPE code;
