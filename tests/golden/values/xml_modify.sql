-- modify() changes one value, and no other that was copied from it.
DECLARE @x xml = '<a>one<b/>two</a>', @part xml = 'x<c k="1"/>y', @copy xml;
SET @copy = @x;
SET @x.modify('insert <first/> as first into (/a)[1]');
SET @x.modify('insert (<last/>, attribute n {1 + 1}) into (/a)[1]');
SELECT @x, @copy;
SET @x.modify('insert sql:variable("@part") before (/a/b)[1]');
SET @x.modify('insert text {"!"} after (/a/b)[1]');
SELECT @x, @part;
SET @x.modify('delete /a/*[not(@k)]');
SET @x.modify('replace value of (/a/@n)[1] with (/a/@n)[1] * 2');
SET @x.modify('insert <lost/> into (/nowhere)[1]');
SELECT @x;
SET @x.modify('delete (//@k, /a/text()[1])');
SELECT @x;

CREATE TABLE t (id int, body xml);
INSERT t VALUES (1, '<v>0</v>'), (2, '<v>0</v>');
BEGIN TRAN;
UPDATE t SET body.modify('replace value of (/v/text())[1] with sql:column("id")');
SELECT body FROM t;
ROLLBACK;
SELECT body FROM t;
GO
DECLARE @none xml;
BEGIN TRY SET @none.modify('delete /a'); END TRY BEGIN CATCH PRINT ERROR_NUMBER(); END CATCH
