-- What is evaluated, and when, decides whether a bad value is an error.
CREATE TABLE t (id int PRIMARY KEY, n int, s text, a int[]); CREATE TABLE nobody (id int)
INSERT INTO t VALUES (1, 1, '1', '{5}'), (2, 2, '2', '{6}'), (3, 0, 'x', NULL)
-- A test that reads no row comes before the scan.
SELECT id, (SELECT count(*) FROM nobody WHERE nobody.id = t.id AND 1 / t.n > 0) FROM t
SELECT id, (SELECT count(*) FROM t u WHERE u.id >= t.id AND abs(t.n) > 1) FROM t ORDER BY 1
SELECT t.id FROM t LEFT JOIN t u ON u.id > 1 / t.n WHERE false
SELECT count(*), max(id) FROM t WHERE 1 / n > 0 AND NULL
SELECT count(*) FROM t WHERE false
SELECT max(id) FROM t WHERE false
UPDATE t SET n = 7 WHERE 1 / n > 0 AND false
DELETE FROM t WHERE 1 = 2
-- One that may differ each time is still made for each row.
CREATE SEQUENCE turns
SELECT count(*) FROM t WHERE nextval('turns') > 1
CREATE FUNCTION turn() RETURNS bigint LANGUAGE sql AS $$ SELECT nextval('turns') $$
SELECT count(*) FROM t WHERE turn() > 4
SELECT CASE turn() WHEN 1 THEN 'a' WHEN 2 THEN 'b' WHEN 7 THEN 'c' END, currval('turns')
-- DISTINCT ON evaluates the rows that it drops.
SELECT DISTINCT ON (id > 0) 1 / n FROM t ORDER BY id > 0, id
SELECT DISTINCT ON (id > 1) id + n, id > 1 FROM t ORDER BY 2, 1
SELECT DISTINCT ON (id > 0) turn() FROM t ORDER BY id > 0, id
-- Constants.
SELECT 'x'::text::int || NULL::text
SELECT 'x'::text::int FROM nobody
SELECT 'x'::text::date FROM nobody
SELECT '{x}'::text::int[] FROM nobody
SELECT '2030-01-01'::date::text::int FROM nobody
SELECT '10:30'::time::text::int FROM nobody
SELECT CASE NULL::int WHEN 1 / n THEN 1 END FROM t
SELECT CASE 1 / n WHEN NULL THEN 1 ELSE 2 END FROM t
SELECT CASE WHEN false THEN n END + 1 / n FROM t
SELECT CASE WHEN n = 1 THEN 'a' WHEN true THEN 'b' WHEN 1 / n = 1 THEN 'c' END FROM t ORDER BY id
SELECT 1 / n > 0 AND false, 1 / n > 0 OR true FROM t
SELECT 1 / 0 > 0 AND false
SELECT nullif(NULL::int, s::int) FROM t
SELECT CASE WHEN 'c' <> ALL ('{a,b}'::text[]) THEN 1 ELSE 1 / 0 END
SELECT 1 = ANY ('{2,NULL}'), 'ab' LIKE ANY ('{x,a%}'), NULL = ALL ('{}'::int[]), 1 = ANY (NULL::int[])
SELECT CASE WHEN false THEN greatest('1'::json, '2'::json) END
SELECT greatest(to_json(id), '2'::json) FROM nobody
SELECT least(to_json(1 / 0), '2'::json)
SELECT CASE concat('a') WHEN 'b' THEN 1 / 0 END
SELECT CASE upper('a') WHEN 'b' THEN 1 / 0 END
SELECT coalesce(to_json(1)::text, (1 / 0)::text)
SELECT id FROM nobody WHERE id = to_jsonb('x'::text)::int
SELECT * FROM nobody LEFT JOIN t ON to_jsonb('x'::text)::int < t.n
DELETE FROM nobody WHERE id = concat('x')::int + 1
SELECT id FROM nobody WHERE id = to_jsonb('x'::text)::int AND false
SELECT id = to_jsonb('x'::text)::int FROM nobody
-- NULL spares a subscript, but not a list.
SELECT a[1 / n], a[1:1 / n] FROM t ORDER BY id
SELECT a[1] IN (id, 1 / n) FROM t
SELECT NULL::int IN (id, 1 / n) FROM t
-- These evaluate only the rows that they pick.
SELECT lag(1 / n) OVER (ORDER BY id), first_value(s::int) OVER (ORDER BY id) FROM t ORDER BY id
SELECT lag(mod(1, n)) OVER (ORDER BY id) FROM t ORDER BY id
SELECT lead(1 / n) OVER (ORDER BY id) FROM t
-- Which error it is.
SELECT id FROM t ORDER BY 9000000000
SELECT id FROM t ORDER BY -2147483648
SELECT id FROM t ORDER BY 2147483647
SELECT '1999-12-31T23:59:59.5-08'::interval
SELECT '1999-12-31'::interval
SELECT '1-12'::interval
SELECT '0'::timestamptz
SELECT CASE 1 WHEN true::bigint THEN missing END
SELECT missing FROM t WHERE true::bigint = 1
SELECT count(*), id FROM t WHERE true::bigint = 1
-- CASE outside a query.
CREATE DOMAIN odd AS int CHECK (CASE VALUE % 2 WHEN 1 THEN true ELSE false END)
CREATE TABLE rules (a odd, b int CHECK (CASE b WHEN 9 THEN false ELSE true END),
  c int GENERATED ALWAYS AS (CASE b WHEN 1 THEN 10 ELSE 20 END) STORED)
CREATE UNIQUE INDEX ON rules ((CASE b WHEN 3 THEN 2 ELSE b END)) WHERE CASE a WHEN 5 THEN false ELSE true END
INSERT INTO rules VALUES (1, 1), (1, 2), (5, 3) RETURNING *
INSERT INTO rules VALUES (1, 3)
INSERT INTO rules VALUES (1, 9)
INSERT INTO rules VALUES (2, 4)
