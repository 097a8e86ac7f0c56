DECLARE @taken TABLE (n int);
{{GO=>}}
SELECT * FROM @taken;
