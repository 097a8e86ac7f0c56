-- A variable cuts a long string silently, a column refuses it, and a bare varchar has a length.
DECLARE @three varchar(3) = 'abcdef', @bare varchar = 'abcdef';
SELECT @three, @bare, LEN(CAST(REPLICATE('x', 50) AS varchar));
CREATE TABLE t (c varchar(3));
INSERT t VALUES ('abc   ');
BEGIN TRY
    INSERT t VALUES ('abcd');
END TRY
BEGIN CATCH
    PRINT ERROR_NUMBER();
END CATCH;
SELECT c FROM t;
