-- xml(collection) takes only what fits, in a variable, a column, a parameter and a cast.
CREATE XML SCHEMA COLLECTION counts AS
'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="n" type="xs:int"/></xs:schema>';
GO
CREATE TABLE t (x xml(counts));
GO
CREATE PROCEDURE show_n @x xml(CONTENT dbo.counts) AS PRINT @x.value('(/n)[1]', 'int');
GO
DECLARE @typed xml(counts) = '<n>1</n>', @any xml = '<other/>';
INSERT t VALUES (@typed), ('<n>2</n>'), (NULL);
EXEC show_n @typed;
BEGIN TRY SET @typed = @any END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH;
BEGIN TRY INSERT t VALUES ('<n>x</n>') END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH;
BEGIN TRY EXEC show_n '<m/>' END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH;
BEGIN TRY SET @typed.modify('insert <m/> into /') END TRY BEGIN CATCH PRINT ERROR_NUMBER() END CATCH;
SELECT TRY_CAST('<m/>' AS xml(counts)), CAST(@typed AS varchar(20));
SELECT COALESCE(x, @any) FROM t;
GO
-- Schemas that are added later count too.
ALTER XML SCHEMA COLLECTION counts ADD
'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="m"/></xs:schema>';
INSERT t VALUES ('<m/>');
SELECT COUNT(x) FROM t;
GO
DECLARE @x xml(missing);
