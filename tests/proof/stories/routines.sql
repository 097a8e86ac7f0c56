-- Functions, procedures and triggers. RAISE INFO is compared too.
CREATE TABLE jobs (id serial PRIMARY KEY, queue text NOT NULL DEFAULT 'main', tries int DEFAULT 0)
INSERT INTO jobs (queue) VALUES ('a'), ('a'), ('b')
CREATE FUNCTION add(a int, b int DEFAULT 10) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT a + $2'
CREATE FUNCTION add(a text, b text) RETURNS text RETURN a || b
SELECT add(1), add(1, 2), add(b => 1, a => 5), add('x', 'y'), add(1, b := 3), add('1')
SELECT add(1.5)
CREATE FUNCTION add(a int, b int) RETURNS int LANGUAGE sql AS 'SELECT 1'
CREATE OR REPLACE FUNCTION add(a int, b int DEFAULT 1) RETURNS bigint LANGUAGE sql AS 'SELECT 1'
DROP FUNCTION add
DROP FUNCTION add(text, text)
CREATE FUNCTION total(VARIADIC xs numeric[]) RETURNS numeric LANGUAGE sql AS $$ SELECT sum(x) FROM unnest(xs) x $$
SELECT total(1, 2.5), total(VARIADIC ARRAY[4, 5])
CREATE FUNCTION split(n int, OUT half int, OUT rest int) LANGUAGE plpgsql AS $$ BEGIN half := n / 2; rest := n % 2; END $$
SELECT split(7), (split(9)).half, * FROM split(5)
CREATE FUNCTION one(INOUT n int) AS $$ BEGIN n := n + 1; END $$ LANGUAGE plpgsql
SELECT one(1), * FROM one(2)
CREATE FUNCTION of_queue(q text) RETURNS SETOF jobs LANGUAGE sql STABLE AS $$ SELECT * FROM jobs WHERE queue = q ORDER BY id $$
SELECT * FROM of_queue('a')
SELECT of_queue('b'), (of_queue('b')).id
SELECT j.id, o.id FROM jobs j, of_queue(j.queue) o ORDER BY 1, 2
CREATE FUNCTION claim(q text) RETURNS jobs LANGUAGE sql AS $$
    UPDATE jobs SET tries = tries + 1 WHERE id = (
        SELECT id FROM jobs WHERE queue = q AND tries = 0 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING * $$
SELECT * FROM claim('a')
SELECT claim('none') IS NULL, claim('none')
SELECT * FROM claim('none')
CREATE FUNCTION counts(least_count int = 1) RETURNS TABLE (queue text, n bigint) LANGUAGE plpgsql AS $$
    #variable_conflict use_column
    BEGIN
        RETURN QUERY SELECT queue, count(*) FROM jobs GROUP BY queue HAVING count(*) >= least_count ORDER BY 1;
        queue := 'all'; n := 0; RETURN NEXT;
        RETURN QUERY EXECUTE 'SELECT $1, 1::bigint' USING 'dynamic';
    END $$
SELECT * FROM counts()
CREATE FUNCTION clash(id int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT id FROM jobs LIMIT 1); END $$
SELECT clash(1)
CREATE OR REPLACE FUNCTION clash(id int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
    RETURN (SELECT j.tries FROM jobs j WHERE j.id = clash.id); END $$
SELECT clash(1)
CREATE FUNCTION first_of(anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT $1[1]'
SELECT first_of(ARRAY['a']), first_of(ARRAY[2.5])
CREATE FUNCTION fact(n int) RETURNS numeric STRICT LANGUAGE plpgsql AS $$ BEGIN
    RETURN CASE WHEN n <= 1 THEN 1 ELSE n * fact(n - 1) END; END $$
SELECT fact(25), fact(NULL)
CREATE FUNCTION depth(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
    IF n = 0 THEN RETURN 0; END IF; RETURN depth(n - 1) + 1; END $$
SELECT depth(30)
CREATE FUNCTION who() RETURNS text LANGUAGE sql SET app.who = 'inner' AS $$ SELECT current_setting('app.who') $$
SET app.who = 'outer'
SELECT who(), current_setting('app.who')
DO $$ <<top>> DECLARE r record; j jobs; n int := 0; x text; a int[] := '{}'; BEGIN
    FOR i IN REVERSE 5..1 BY 2 LOOP a := a || i; END LOOP;
    FOREACH n IN ARRAY a LOOP CONTINUE WHEN n = 3; RAISE INFO 'n=%', n; END LOOP;
    <<outer>> LOOP WHILE true LOOP n := n + 1; EXIT outer WHEN n > 3; END LOOP; END LOOP;
    FOR r IN SELECT * FROM jobs ORDER BY id LOOP RAISE INFO '% %', r.id, r; END LOOP;
    FOR n, x IN EXECUTE format('SELECT id, %I FROM jobs WHERE id > $1 ORDER BY 1', 'queue') USING 1 LOOP
        RAISE INFO '% %', n, x; END LOOP;
    UPDATE jobs SET tries = tries; GET DIAGNOSTICS n = ROW_COUNT; RAISE INFO '% %', n, FOUND;
    SELECT * INTO j FROM jobs WHERE false; RAISE INFO '% % %', j, j IS NULL, FOUND;
    EXECUTE 'SELECT count(*) FROM jobs' INTO STRICT top.n; a[5] := n; RAISE INFO '%', a;
    n := '12'; x := 1.50; j.id := 2.6; RAISE INFO '% % %', n, x, j;
    CASE n WHEN 1, 2 THEN RAISE INFO 'low'; ELSE RAISE INFO 'high'; END CASE;
    SELECT count(*) FROM jobs INTO n; n := max(id) FROM jobs; RAISE INFO '%', n;
    END $$
DO $$ DECLARE c text; d text; n int := 0; BEGIN
    BEGIN n := 1; INSERT INTO jobs (id) VALUES (100); PERFORM pg_notify('c', 'lost'); INSERT INTO jobs (id) VALUES (1);
    EXCEPTION WHEN division_by_zero THEN RAISE INFO 'no';
        WHEN unique_violation OR SQLSTATE '22003' THEN
        GET STACKED DIAGNOSTICS c = CONSTRAINT_NAME, d = PG_EXCEPTION_DETAIL;
        RAISE INFO '% % % % % %', SQLSTATE, SQLERRM, c, d, n, (SELECT count(*) FROM jobs);
    END;
    BEGIN SELECT id INTO STRICT n FROM jobs; EXCEPTION WHEN too_many_rows THEN RAISE INFO 'many'; END;
    BEGIN PERFORM * FROM nothing; EXCEPTION WHEN undefined_table THEN RAISE INFO '%', SQLERRM; END;
    BEGIN BEGIN RAISE 'mine %', 1 USING ERRCODE = 'AB123'; EXCEPTION WHEN OTHERS THEN RAISE; END;
    EXCEPTION WHEN OTHERS THEN RAISE INFO '% %', SQLSTATE, SQLERRM; END;
    BEGIN CREATE TABLE jobs (); EXCEPTION WHEN duplicate_table THEN RAISE INFO 'there'; END;
    BEGIN n := 1 / 0; EXCEPTION WHEN data_exception THEN RAISE INFO '%', SQLERRM; END;
    END $$
DO $$ BEGIN ASSERT 1 = 2, 'no'; EXCEPTION WHEN OTHERS THEN NULL; END $$
DO $$ BEGIN SELECT 1; END $$
DO $$ DECLARE n int; BEGIN n := 'x'; END $$
DO $$ BEGIN IF false THEN PERFORM 1 / 0; PERFORM nothing(); END IF; END $$
DO $$ BEGIN CASE 1 WHEN 2 THEN NULL; END CASE; END $$
CREATE PROCEDURE batch(n int, INOUT done int DEFAULT 0) LANGUAGE plpgsql AS $$ BEGIN
    FOR i IN 1..n LOOP
        INSERT INTO jobs (queue) VALUES ('p'); PERFORM pg_notify('c', i::text);
        IF i % 2 = 0 THEN ROLLBACK; ELSE COMMIT; done := done + 1; END IF;
    END LOOP; END $$
LISTEN c
CALL batch(3)
BEGIN; CALL batch(1)
ROLLBACK
SELECT batch(1)
DO $$ DECLARE d int := 5; BEGIN CALL batch(1, d); RAISE INFO '%', d; END $$
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_notify('c', concat_ws(' ', TG_NAME, TG_OP, TG_TABLE_SCHEMA, TG_TABLE_NAME, TG_RELID::regclass,
        TG_ARGV, TG_ARGV[0], TG_NARGS, row_to_json(COALESCE(NEW, OLD)), to_jsonb(OLD) - 'id', NEW IS DISTINCT FROM OLD));
    RETURN NULL; END $$
CREATE TRIGGER plain AFTER UPDATE OF tries OR DELETE ON jobs FOR EACH ROW EXECUTE PROCEDURE tell('x', 2)
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON jobs DEFERRABLE INITIALLY DEFERRED FOR EACH ROW
    WHEN (NEW.queue <> 'quiet') EXECUTE FUNCTION tell()
BEGIN; INSERT INTO jobs (id, queue) VALUES (50, 'x'), (51, 'quiet'); UPDATE jobs SET tries = 1 WHERE id = 50; COMMIT
BEGIN; SAVEPOINT s; INSERT INTO jobs (id) VALUES (52); ROLLBACK TO s; COMMIT
WITH gone AS (DELETE FROM jobs WHERE id = 50 RETURNING id) INSERT INTO jobs (id) SELECT id + 10 FROM gone
ALTER TABLE jobs ENABLE REPLICA TRIGGER plain, ENABLE ALWAYS TRIGGER late
DELETE FROM jobs WHERE id = 51
SET session_replication_role = replica
DELETE FROM jobs WHERE id = 60; INSERT INTO jobs (id) VALUES (61)
RESET session_replication_role
SELECT tgname, tgenabled, tgtype, tgrelid::regclass, tgfoid::regproc FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1
DROP FUNCTION tell
DROP FUNCTION tell CASCADE
CREATE FUNCTION summed() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE t text; BEGIN
    EXECUTE 'SELECT ($1).' || quote_ident(TG_ARGV[0]) || '::text' INTO t USING NEW;
    NEW.tries := length(t); RETURN NEW; END $$
CREATE TRIGGER summed BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION summed('queue')
CREATE FUNCTION all_new() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_notify('c', json_agg(n)::text) FROM fresh n; RETURN NULL; END $$
CREATE TRIGGER all_new AFTER INSERT ON jobs REFERENCING NEW TABLE AS fresh EXECUTE FUNCTION all_new()
INSERT INTO jobs (id, queue) VALUES (70, 'four'), (71, '')
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT ''a''::text'
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT a FROM nothing'
CREATE FUNCTION bad() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1 END'
CREATE FUNCTION rec() RETURNS record LANGUAGE sql AS 'SELECT 1, ''a''::text'
SELECT * FROM rec() AS r (a int, b text)
CREATE FUNCTION nil() RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = public, pg_temp AS 'NOTIFY c'
SELECT nil()
ALTER FUNCTION nil() OWNER TO CURRENT_USER
SELECT proname, prokind, pronargs FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE nspname = 'public' ORDER BY 1
CREATE FUNCTION twice(a anyelement, OUT anyelement, OUT anyarray) LANGUAGE sql AS 'SELECT $1, ARRAY[$1, $1]'
SELECT * FROM twice(22)
CREATE FUNCTION first_of(VARIADIC anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT $1[1]'
SELECT first_of(2, 3), first_of(VARIADIC ARRAY['a'])
CREATE FUNCTION quiet() RETURNS void LANGUAGE sql AS 'SELECT 1'
CREATE FUNCTION loud() RETURNS void LANGUAGE sql AS $$ SELECT pg_notify('c', '') $$
SELECT quiet(), loud()
CREATE FUNCTION pg_temp.mine() RETURNS int LANGUAGE sql AS 'SELECT 1'
SELECT mine()
SELECT pg_temp.mine()
-- Recursion goes deeper than T-SQL's 32 levels, and endless recursion can be caught.
SELECT depth(199)
SELECT depth(-1)
DO $$ BEGIN PERFORM depth(-1); EXCEPTION WHEN statement_too_complex THEN RAISE INFO 'caught'; END $$
CREATE PROCEDURE descend(n int) LANGUAGE plpgsql AS $$ BEGIN IF n <> 1 THEN CALL descend(n - 1); END IF; END $$
CALL descend(100)
CALL descend(0)
CREATE TABLE chain (n int); CREATE FUNCTION extend() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN IF NEW.n <> 1 THEN INSERT INTO chain VALUES (NEW.n - 1); END IF; RETURN NULL; END $$
CREATE TRIGGER extend AFTER INSERT ON chain FOR EACH ROW EXECUTE FUNCTION extend()
INSERT INTO chain VALUES (100)
INSERT INTO chain VALUES (0)
SELECT count(*) FROM chain
