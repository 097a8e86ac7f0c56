-- flags: -At
-- A BEFORE trigger may change a row, skip it or refuse it. A refusal undoes its notifications.
CREATE TABLE items (id serial PRIMARY KEY, name varchar(20), qty int, version int DEFAULT 1);
CREATE TABLE audit (id bigserial PRIMARY KEY, op text, old_row jsonb, new_row jsonb);
CREATE FUNCTION vet() RETURNS TRIGGER SECURITY DEFINER SET search_path = public AS $vet$
DECLARE
    channel CONSTANT text := TG_TABLE_NAME || '_' || lower(TG_OP);
    entry audit.id%TYPE;
    latest items%ROWTYPE;
BEGIN
    IF NEW.qty < 0 THEN
        RAISE EXCEPTION 'negative % for %', NEW.qty, NEW.name USING ERRCODE = 'check_violation';
    ELSIF NEW.name = 'skip' THEN
        RETURN NULL;
    ELSEIF NEW.name IS NULL THEN
        NEW.name := 'unnamed';
    END IF;
    IF TG_OP = 'UPDATE' AND NEW.name <> OLD.name THEN NEW.version = OLD.version + 1; END IF;
    SELECT * INTO latest FROM items ORDER BY id DESC LIMIT 1;
    IF NOT FOUND THEN NOTIFY items_insert, 'first'; END IF;
    INSERT INTO audit (op, old_row, new_row) VALUES (TG_OP, to_jsonb(OLD), row_to_json(NEW))
        RETURNING id INTO entry;
    PERFORM pg_notify(channel, format('%s after %L', entry, latest.name));
    RETURN NEW;
END;
$vet$ LANGUAGE 'plpgsql' VOLATILE COST 100;
COMMENT ON FUNCTION vet() IS 'Checks an item';
CREATE OR REPLACE TRIGGER vet BEFORE INSERT OR UPDATE ON items FOR EACH ROW EXECUTE FUNCTION vet();
LISTEN items_insert;
LISTEN items_update;
INSERT INTO items (name, qty) VALUES ('a', 1), ('skip', 2), (NULL, 3), ('SKIP', 4) RETURNING *;
INSERT INTO items (name, qty) VALUES ('lost', 1), ('b', -1), ('never', 1);
\echo :SQLSTATE :LAST_ERROR_MESSAGE
UPDATE items SET name = 'A' WHERE qty = 1 RETURNING version;
BEGIN;
INSERT INTO items (name) VALUES ('kept');
SAVEPOINT tried;
INSERT INTO items (name, qty) VALUES ('lost', 1), ('b', -1);
SELECT 1;
\echo :SQLSTATE
ROLLBACK TO tried;
COMMIT;
SELECT * FROM audit ORDER BY id;
