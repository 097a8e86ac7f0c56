\conninfo
\errverbose
CREATE PROCEDURE halve @n int AS
    SELECT 10 / @n;
GO
\sf halve
\sf halve(int)
\sf havle
EXEC halve 0;
\errverbose
\back
