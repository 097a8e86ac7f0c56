CREATE TABLE load (service varchar(9), hour int, bytes int);
INSERT load VALUES ('a', 1, 10), ('a', 2, 20), ('b', 2, 5), ('b', 2, NULL);
SELECT * FROM load PIVOT (COUNT(bytes) FOR hour IN ([1], [2])) AS p ORDER BY service;
SELECT u.* FROM load PIVOT (SUM(bytes) FOR hour IN ([1], [2])) AS p
UNPIVOT (bytes FOR hour IN ([1], [2])) AS u ORDER BY service, hour;
GO
SELECT * FROM load PIVOT (SUM(bytes) FOR hour IN (noon)) AS p;
GO
SELECT * FROM load UNPIVOT (v FOR c IN (service, hour)) AS u;
GO
SELECT * FROM load PIVOT (COUNT(*) FOR hour IN ([1])) AS p;
