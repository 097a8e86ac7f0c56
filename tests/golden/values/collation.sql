-- Strings group and sort without case or trailing spaces, unless COLLATE says otherwise.
CREATE TABLE t (s varchar(9));
INSERT t VALUES ('b'), ('A'), ('a '), ('B'), ('_');
SELECT LOWER(RTRIM(s)), COUNT(*) FROM t GROUP BY s ORDER BY s;
SELECT COUNT(*) FROM t WHERE s = 'a';
SELECT COUNT(*) FROM t WHERE s = 'a' COLLATE Latin1_General_BIN;
SELECT COUNT(*) FROM t WHERE s LIKE '[a-b]';
