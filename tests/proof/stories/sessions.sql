-- Transactions, settings, schemas, and statements that change rows inside WITH.
CREATE TABLE t (id int PRIMARY KEY, n int)
INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (1, 1)
INSERT INTO t VALUES (2, 1); COMMIT; INSERT INTO t VALUES (3, 1); SELECT 1 / 0
INSERT INTO t VALUES (4, 1); ROLLBACK; INSERT INTO t VALUES (5, 1)
INSERT INTO t VALUES (6, 1); BEGIN; INSERT INTO t VALUES (7, 1)
ROLLBACK
INSERT INTO t VALUES (8, 1); SELEKT
SELECT 1; SAVEPOINT a
SELECT * FROM t ORDER BY id
BEGIN TRANSACTION; SELECT nothing
SELECT 1
SELEKT
COMMIT
BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY
SHOW transaction_isolation
SHOW transaction_read_only
SET LOCAL app.x = 1
UPDATE t SET n = 2
END
SELECT current_setting('app.x'), current_setting('app.y', true)
SELECT current_setting('app.y')
BEGIN; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; SELECT now() = transaction_timestamp(); COMMIT AND CHAIN
SHOW TRANSACTION ISOLATION LEVEL
ABORT
BEGIN; SET app.x = 'a'; SAVEPOINT s; SET app.x = 'b'; ROLLBACK TO s; SET LOCAL app.x = 'c'; SHOW app.x
COMMIT; SHOW app.x
BEGIN; SET app.x = 'd'; SET LOCAL lock_timeout = 2000; SHOW lock_timeout
ROLLBACK; SELECT current_setting('app.x'), current_setting('lock_timeout'), set_config('app.z', 'z', true)
SELECT current_setting('app.z')
RESET app.x; SHOW app.x
SET nothing = 1
SET TIME ZONE 'UTC'; SHOW timezone
SET statement_timeout = '20ms'
SELECT pg_sleep(5)
RESET ALL
SHOW search_path
CREATE SCHEMA "My"; CREATE SCHEMA other
SET search_path = "My", other, public
CREATE TABLE t (mine serial); CREATE TYPE other.kind AS ENUM ('k'); CREATE TABLE other.u (k kind DEFAULT 'k')
CREATE FUNCTION which() RETURNS text LANGUAGE sql AS $$ SELECT 't'::regclass::text || current_schema $$
CREATE VIEW other.v AS SELECT * FROM t
INSERT INTO t DEFAULT VALUES RETURNING *, which(), current_schemas(false), 'public.t'::regclass
SET search_path TO DEFAULT
SELECT "My".which(), * FROM other.v
SELECT which()
INSERT INTO other.u DEFAULT VALUES RETURNING k::text, public.nothing()
INSERT INTO other.u DEFAULT VALUES RETURNING other.u.k::text
SELECT relname, relkind, pg_table_is_visible(c.oid) FROM pg_class c WHERE relnamespace = '"My"'::regnamespace ORDER BY 1
SET search_path = ''
CREATE TABLE nowhere (a int)
RESET search_path
DROP SCHEMA other
DROP SCHEMA other, "My" CASCADE
CREATE TABLE nothing.t (a int)
CREATE TABLE log (id int, n int)
WITH moved AS (DELETE FROM t WHERE id = 2 RETURNING *), copied AS (INSERT INTO log SELECT * FROM moved RETURNING id)
    SELECT (SELECT count(*) FROM t) AS before, (SELECT count(*) FROM log) AS logged, * FROM copied
WITH u AS (UPDATE t SET n = n + 1 RETURNING n) SELECT t.n, u.n FROM t, u
WITH u AS (UPDATE t SET n = 100) UPDATE t SET n = 200 RETURNING n
WITH i AS (INSERT INTO t VALUES (9, 9)) DELETE FROM t WHERE id = 9
WITH i AS (INSERT INTO t VALUES (10, 9)) SELECT * FROM i
SELECT * FROM (WITH i AS (DELETE FROM t RETURNING id) SELECT * FROM i) x
CREATE SEQUENCE s
WITH c AS (SELECT nextval('s') AS v) SELECT a.v, b.v, (SELECT v FROM c) FROM c a, c b
WITH c AS MATERIALIZED (SELECT nextval('s') AS v FROM generate_series(1, 100)) SELECT v FROM c LIMIT 2
SELECT nextval('s')
WITH next AS (SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
    UPDATE t SET n = 0 FROM next WHERE t.id = next.id RETURNING t.*, next.id
DELETE FROM t USING log l WHERE l.id + 7 = t.id RETURNING *
UPDATE t SET n = v.n FROM (VALUES (5, 55)) v (id, n) WHERE v.id = t.id RETURNING *
WITH t AS (SELECT id + 1 AS id FROM t) SELECT * FROM t
SELECT count(*) FROM t FOR UPDATE
SELECT pg_try_advisory_lock(1), pg_advisory_lock(hashtext('a'), 2), pg_advisory_lock(-5)
SELECT locktype, classid, objid, objsubid, mode, granted FROM pg_locks
    WHERE locktype = 'advisory' AND pid = pg_backend_pid() ORDER BY 2, 3
SELECT pg_advisory_unlock_all()
SELECT state, wait_event, backend_type, pg_blocking_pids(pid) FROM pg_stat_activity WHERE pid = pg_backend_pid()
SELECT pg_is_in_recovery(), current_setting('server_version_num')::int > 90600
SELECT 1 AS top, 2 percent, 3 "select", 4 AS from, 5 key, date '2024-01-31' + 1 tomorrow
SELECT CURRENT_TIMESTAMP(3) IS NULL, LOCALTIME(0) IS NULL, CURRENT_DATE - CURRENT_DATE, now()::date = 'today'
SELECT E'a\tb\x41', U&'\0041', $x$'$x$, 'a'
    'b', 1e2, .5, 1., -2 ^ 2, 2 * 3 % 4, 1 <> 2 IS TRUE, NOT 1 = 2 AND true, 5 !=-5
SELECT interval '1' day, interval '90' second, timestamp(0) '2024-01-01 00:00:00.6'
SELECT 'a_' LIKE 'a!_' ESCAPE '!', 2 BETWEEN SYMMETRIC 3 AND 1
SELECT
TABLE log
VALUES (1, 'a'), (2.5, NULL) ORDER BY 1 DESC FETCH FIRST ROW ONLY
SELECT generate_series('2024-01-01'::date, '2024-01-03', '1 day')
SELECT to_char(timestamp '2024-03-01', 'Dy Mon DD')
SELECT * FROM jsonb_to_recordset('[{"a": 1, "b": ["x"]}]') AS r (a int, b text[]), json_populate_record(NULL::log, '{"n": 2}')
SELECT * FROM t GROUP BY 1
SELECT n FROM t GROUP BY id + 1
SELECT * FROM t, t
SELECT id FROM t, log
SELECT * FROM t LIMIT -1
SELECT (SELECT id FROM generate_series(1, 2) id)
SELECT id FROM t WHERE count(*) > 0
SELECT t.nothing FROM t
SELECT x.id FROM t
SELECT $1
BEGIN; SAVEPOINT a; SET TRANSACTION READ ONLY; ROLLBACK TO a; SHOW transaction_read_only
SET TRANSACTION READ ONLY; SELECT 1
SET TRANSACTION READ WRITE
ROLLBACK
