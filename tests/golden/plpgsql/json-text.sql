-- Each JSON function has its own spacing and order of keys, and each type its own text.
CREATE TABLE IF NOT EXISTS public.Things (
    Id serial PRIMARY KEY, "displayName" text, code char(3), active boolean NOT NULL DEFAULT TRUE,
    uid uuid, price numeric(8,2), exact numeric, score double precision, big bigint, data bytea,
    meta jsonb DEFAULT '{}'::jsonb, raw json, born date, opens time, seen timestamp,
    created timestamp with time zone DEFAULT '2024-01-02 03:04:05.120+02'
);
CREATE FUNCTION tell() RETURNS trigger AS $$
BEGIN
    PERFORM pg_notify('c', row_to_json(NEW)::text);
    PERFORM pg_notify('c', to_jsonb(NEW)::text);
    PERFORM pg_notify('c', NEW::text);
    PERFORM pg_notify('c', json_build_object('zz', NEW.meta, 'a', NEW.raw, 'old', OLD, 1, 2)::text);
    PERFORM pg_notify('c', jsonb_build_object('zz', NEW.raw, 'b', 1, 'b', NEW.created)::text);
    PERFORM pg_notify('c', json_build_array(TG_OP, NEW.uid, NEW.active)::text);
    PERFORM pg_notify('c', (NEW.meta - 'aa' || jsonb_build_object('op', lower(TG_OP)))::text);
    PERFORM pg_notify('c', row_to_json(part, true)::text) FROM (SELECT NEW.Id, TG_OP AS Op) part;
    RETURN NULL;
END $$ LANGUAGE plpgsql;
CREATE TRIGGER tell AFTER INSERT ON things FOR EACH ROW EXECUTE FUNCTION tell();
LISTEN c;
INSERT INTO things DEFAULT VALUES;
INSERT INTO things VALUES (
    2, E'é "q" \\ /\t\x01', 'a', 'f', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11', 3, 1.500, 1e20,
    9000000000, '\xdead', '{"b":1.50,"aa":[1,{"z":null}],"a":1e2}', '{ "b" :1,  "a":"\u00e9"}',
    '2020-02-03', '10:00:00.5', '2024-01-02 03:04:05'
);
SELECT json_agg(t), jsonb_agg(t), json_object_agg(id, active) FROM (SELECT id, active FROM things) t;
SELECT '{"a": 1.0}'::jsonb = '{"a": 1}' AS same, '{"a": "1.0"}'::jsonb = '{"a": "1"}' AS other;
