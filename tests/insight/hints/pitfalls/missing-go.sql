CREATE PROCEDURE teller AS
BEGIN
    CREATE TABLE #seen (n int);
END;
{{=>GO}}
CREATE QUEUE bank_q;
