CREATE TABLE sale (day date NOT NULL, shop varchar(9) NOT NULL, amount int);
SELECT COUNT(*) FROM sale GROUP BY ROLLUP (shop);
INSERT sale VALUES ('2030-01-05', 'a', 1), ('2030-02-05', 'A', 2), ('2031-01-05', 'b', 4);
PRINT 'expressions, also inside aggregates';
SELECT YEAR(day), MONTH(day), SUM(amount), MAX(YEAR(day)), GROUPING_ID(YEAR(day), MONTH(day))
FROM sale GROUP BY ROLLUP (YEAR(day), MONTH(day)) HAVING GROUPING(MONTH(day)) = 1 ORDER BY 5, 1;
PRINT 'cube';
SELECT COUNT(*) FROM (SELECT 1 AS one FROM sale GROUP BY shop, day WITH CUBE) AS c;
PRINT 'sets, and a window over them';
SELECT ISNULL(shop, 'all'), SUM(amount), RANK() OVER (ORDER BY SUM(amount))
FROM sale GROUP BY GROUPING SETS ((shop), ()) ORDER BY 2;
PRINT 'a filter outside does not narrow the total';
SELECT total FROM (SELECT shop, SUM(amount) AS total FROM sale GROUP BY shop WITH ROLLUP) AS r
WHERE shop IS NULL;
SELECT shop, GROUPING(shop) FROM sale WHERE amount = 4 GROUP BY shop;
SELECT GROUPING(amount) FROM sale GROUP BY ROLLUP (shop);
