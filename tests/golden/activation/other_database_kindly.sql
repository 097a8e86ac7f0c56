-- By default the same procedure gets in, with one warning.
CREATE DATABASE books;
GO
CREATE TABLE books.dbo.entry (n int);
GO
CREATE PROCEDURE note WITH EXECUTE AS OWNER AS INSERT books.dbo.entry VALUES (1);
GO
EXEC note;
EXEC note;
SELECT COUNT(*) FROM books.dbo.entry;
