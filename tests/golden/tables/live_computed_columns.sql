-- A computed column that reads the clock is up to date at every read.
CREATE TABLE t (id int, made datetime2 DEFAULT SYSDATETIME(), age AS DATEDIFF(hour, made, SYSDATETIME()));
INSERT t (id) VALUES (1);
WAITFOR DELAY '02:00';
INSERT t (id) VALUES (2);
SELECT id, age FROM t;
DELETE t OUTPUT deleted.id WHERE age > 1;
