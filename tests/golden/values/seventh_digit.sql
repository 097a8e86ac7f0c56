-- Two moments 100 nanoseconds apart stay apart in keys, order, arithmetic, zones and text.
CREATE TABLE stamps (at datetime2 PRIMARY KEY);
INSERT stamps VALUES ('2030-03-04 05:06:07.1234562'), ('2030-03-04 05:06:07.123456'),
    ('2030-03-04 05:06:07.1234561'), ('2030-03-04 05:06:07.123457');
SELECT at FROM stamps ORDER BY at DESC;
SELECT COUNT(DISTINCT at), COUNT(DISTINCT CAST(at AS datetime2(6))), MAX(CAST(at AS time)) FROM stamps;
SELECT at FROM stamps WHERE at > '2030-03-04 05:06:07.123456' AND at < '2030-03-04 05:06:07.1234562';
DECLARE @last datetime2 = '2030-12-31 23:59:59.9999999';
SELECT DATEPART(ns, @last), DATEADD(ns, 49, @last), DATEADD(ns, 50, @last), DATEADD(ns, -100, @last);
SELECT DATEADD(month, 2, @last), DATEADD(day, 1, @last), DATETRUNC(mcs, @last);
SELECT CAST(@last AS date), CAST(@last AS datetime2(6)), CAST('2030-12-31 23:59:59.9999999' AS date);
SELECT DATEDIFF(ns, @last, '2031-01-01'), FORMAT(@last, 'ss.fffffff'), CAST(@last AS sql_variant);
SELECT @last AT TIME ZONE 'UTC', SWITCHOFFSET(TODATETIMEOFFSET(@last, 60), '-01:00');
SELECT IIF(TODATETIMEOFFSET(@last, 0) = SWITCHOFFSET(@last, 120), 'same instant', 'differ');
SELECT DATETIME2FROMPARTS(2030, 1, 2, 3, 4, 5, 1, 7), TIMEFROMPARTS(1, 2, 3, 1234567, 7);
SELECT (SELECT @last AS at FOR JSON PATH), (SELECT @last AS at FOR XML RAW);
SELECT CAST(CAST('9999-12-31 23:59:59.9999999' AS datetime2) AS datetime2(3));
