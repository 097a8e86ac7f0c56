-- One function serves several tables, and hears cascades, other triggers and whole statements.
CREATE SCHEMA IF NOT EXISTS shop;
CREATE TABLE shop.customers (id bigserial PRIMARY KEY, name text, orders int DEFAULT 0);
CREATE TABLE shop."Orders" (
    id serial PRIMARY KEY,
    customer integer REFERENCES shop.customers ON DELETE CASCADE NOT DEFERRABLE
);
CREATE INDEX ON shop."Orders" USING btree (customer);
ALTER TABLE shop."Orders" REPLICA IDENTITY FULL;
CREATE FUNCTION shop."Tell"() RETURNS trigger LANGUAGE plpgsql AS $function$
DECLARE
    row record;
BEGIN
    CASE TG_OP WHEN 'INSERT', 'UPDATE' THEN row = NEW; ELSE row = OLD; END CASE;
    PERFORM pg_notify('c', format('%s %s (%I, %s) %s at depth %s', TG_OP, TG_RELID::regclass,
        TG_TABLE_SCHEMA, TG_TABLE_NAME, to_json(row), pg_trigger_depth()));
    RETURN NULL;
END $function$
;
CREATE FUNCTION count_orders() RETURNS trigger AS '
BEGIN
    UPDATE shop.customers c SET orders = orders + 1 WHERE c.id IN (SELECT customer FROM added);
    PERFORM pg_notify(''c'', json_agg(id ORDER BY id DESC)::text) FROM added;
    RETURN NULL;
END' LANGUAGE plpgsql;
CREATE TRIGGER tell AFTER UPDATE OR DELETE ON shop.customers FOR EACH ROW EXECUTE FUNCTION shop."Tell"();
CREATE TRIGGER tell AFTER INSERT OR DELETE ON shop."Orders" FOR EACH ROW EXECUTE FUNCTION shop."Tell"();
CREATE TRIGGER counted AFTER INSERT ON shop."Orders" REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION count_orders();
LISTEN c;
INSERT INTO shop.customers (name) VALUES ('a'), ('b');
INSERT INTO shop."Orders" (customer) VALUES (1), (2);
INSERT INTO shop."Orders" (customer) VALUES (1), (7);
\echo :SQLSTATE
DELETE FROM shop.customers WHERE id = 1;
\echo A function that is replaced takes effect at once, and a rollback brings the old one back.
BEGIN;
CREATE OR REPLACE FUNCTION shop."Tell"() RETURNS trigger AS $$ BEGIN RAISE 'no'; END $$ LANGUAGE plpgsql;
DELETE FROM shop."Orders";
\echo :SQLSTATE
ROLLBACK;
ALTER TABLE shop."Orders" ADD COLUMN note text DEFAULT 'new';
DELETE FROM shop."Orders";
