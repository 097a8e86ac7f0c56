-- The select list runs after ORDER BY and TOP, so the row that divides by zero is never reached.
DECLARE @text varchar(20) = '';
SELECT TOP (2) @text += CAST(6 / n AS varchar(2)) FROM (VALUES (0), (2), (3)) AS t (n) ORDER BY n DESC;
PRINT @text;
