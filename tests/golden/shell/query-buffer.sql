-- flags: -qA
-- \g, \gx and \watch take the last statement. \p and \r run nothing first.
PRINT 'first'; SELECT 1 AS n \gx
\g
SELECT 'dropped'
\p
\r
CREATE SEQUENCE ticks START WITH 1;
SELECT NEXT VALUE FOR ticks AS tick \watch i=60 c=2
\set AUTOCOMMIT off
CREATE TABLE undone (n int);
ROLLBACK;
SELECT OBJECT_ID('undone') AS id;
