-- n: 2000
-- :n old rows are purged ten at a time with DELETE TOP, past :n rows that stay. Prints :n.
CREATE TABLE log (id int PRIMARY KEY, age int);
CREATE INDEX by_age ON log (age);
INSERT log SELECT value, value FROM GENERATE_SERIES(1, 2 * :n);
WHILE @@ROWCOUNT > 0 DELETE TOP (10) FROM log WHERE age > :n;
SELECT COUNT(*) FROM log;
