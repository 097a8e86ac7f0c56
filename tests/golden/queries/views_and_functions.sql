-- A recursive view feeds each kind of function.
CREATE VIEW v AS WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2) SELECT i FROM n;
GO
CREATE FUNCTION twice (@n int) RETURNS int AS BEGIN RETURN @n * 2 END;
GO
CREATE FUNCTION above (@n int) RETURNS TABLE AS RETURN SELECT i FROM v WHERE i > @n;
GO
CREATE FUNCTION boxed (@n int) RETURNS @t TABLE (n int) AS BEGIN INSERT @t VALUES (@n); RETURN END;
GO
SELECT dbo.twice(v.i), a.i, b.n FROM v OUTER APPLY above(v.i) a CROSS APPLY boxed(v.i) b ORDER BY 1;
