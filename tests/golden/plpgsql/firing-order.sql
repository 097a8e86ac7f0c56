-- flags: -At
-- Triggers fire by name: statement and row, before and after, for each kind of change.
CREATE TABLE t (id serial PRIMARY KEY, name text, qty int DEFAULT 0);
CREATE FUNCTION say() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('c', concat_ws(' ', TG_NAME, TG_WHEN, TG_LEVEL, TG_OP, TG_NARGS,
                                     TG_ARGV[0], TG_ARGV[1], OLD, NEW));
    RETURN COALESCE(NEW, OLD);
END $$;
CREATE TRIGGER z BEFORE INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION say(1, Two);
CREATE TRIGGER "B" AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION say('X y');
CREATE TRIGGER A AFTER UPDATE OF qty ON t FOR ROW WHEN (OLD.* IS DISTINCT FROM NEW.*)
    EXECUTE PROCEDURE say();
CREATE TRIGGER first BEFORE INSERT OR UPDATE OR TRUNCATE ON t EXECUTE FUNCTION say();
CREATE TRIGGER last AFTER INSERT OR UPDATE OR TRUNCATE ON t FOR EACH STATEMENT EXECUTE FUNCTION say();
LISTEN c;
INSERT INTO t (name) VALUES ('a'), ('b');
UPDATE t SET qty = 1 WHERE name = 'a';
\echo An updated row now comes last. WHEN, and then UPDATE OF, keep trigger a quiet.
UPDATE t SET qty = qty;
UPDATE t SET name = 'c' WHERE id = 2;
INSERT INTO t VALUES (1, 'x'), (9, 'y') ON CONFLICT (id) DO UPDATE SET qty = t.qty + 1 RETURNING id;
ALTER TABLE t DISABLE TRIGGER z;
DELETE FROM t WHERE id = 2;
DROP TRIGGER b ON t;
\echo :SQLSTATE
SELECT tgname, tgenabled FROM pg_trigger WHERE tgrelid = 'public.T'::regclass ORDER BY tgname;
SELECT event_manipulation, action_timing, action_orientation FROM information_schema.triggers
    WHERE trigger_name = 'last' AND event_object_table = 't' ORDER BY 1;
TRUNCATE t;
DROP FUNCTION say();
\echo :SQLSTATE
DROP FUNCTION say CASCADE;
INSERT INTO t (name) VALUES ('quiet');
