-- A statement that uses only variables fails in a later round just as it would in the first.
DECLARE @n int = 2147483645, @round int = 0;
WHILE @round < 4
BEGIN
    SET @round += 1;
    SET @n += 1;
    PRINT CONCAT(@@ERROR, ' ', @n);
END;
GO
DECLARE @left int = 2;
BEGIN TRY
    WHILE 10 / @left > 0 SET @left -= 1;
END TRY
BEGIN CATCH
    PRINT CONCAT(ERROR_NUMBER(), ' at line ', ERROR_LINE(), ' with ', @left);
END CATCH;
