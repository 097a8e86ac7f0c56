CREATE PROCEDURE teller AS
BEGIN
    PRINT 'open';
END;
{{=>GO}}
EXEC teller;
