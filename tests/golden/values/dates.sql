-- Date parts are bare words, datetime rounds to 1/300 of a second, and GETDATE follows the clock.
DECLARE @at datetime = '2024-01-31T23:59:59.998', @start datetime2 = SYSUTCDATETIME();
SELECT @at, DATEADD(month, 1, @at), DATEPART(dw, @at), DATENAME(weekday, @at);
SELECT CONVERT(varchar(30), @at, 127), CAST(@at AS varchar), FORMAT(@at, 'dd MMM yyyy');
WAITFOR DELAY '00:02:00';
SELECT DATEDIFF(minute, @start, GETDATE());
