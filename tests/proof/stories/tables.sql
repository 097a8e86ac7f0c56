-- Definitions, and what they make of rows.
CREATE TYPE state AS ENUM ('new', 'running', 'done')
CREATE DOMAIN priority AS smallint NOT NULL DEFAULT 5 CHECK (VALUE BETWEEN 0 AND 9)
CREATE TABLE jobs (id bigserial PRIMARY KEY, k text, st state NOT NULL DEFAULT 'new', p priority,
    tags text[] DEFAULT '{}', at timestamp(3) DEFAULT '2024-01-01 00:00:00.12345', body jsonb,
    twice int GENERATED ALWAYS AS (p * 2) STORED, v varchar(3), CONSTRAINT short CHECK (length(k) < 9))
INSERT INTO jobs (k) VALUES ('a'), ('b') RETURNING *
INSERT INTO jobs (k, p) VALUES ('c', 10)
INSERT INTO jobs (k, p) VALUES ('c', NULL)
INSERT INTO jobs (k, st) VALUES ('c', 'nope')
INSERT INTO jobs (k, st) VALUES ('c', 'new'::text)
INSERT INTO jobs (k, v) VALUES ('c', 'long')
INSERT INTO jobs (k, twice) VALUES ('c', 1)
INSERT INTO jobs (k) VALUES ('far too long')
INSERT INTO jobs (k, k) VALUES ('a', 'b')
INSERT INTO jobs (k) VALUES ('a', 'b')
INSERT INTO jobs VALUES (100, 'x'), (101)
INSERT INTO jobs SELECT 50, 'sel', 'done' RETURNING id, st, p, twice
SELECT setval('jobs_id_seq', 10), nextval('jobs_id_seq'), currval(pg_get_serial_sequence('jobs', 'id')), lastval()
INSERT INTO jobs DEFAULT VALUES RETURNING id
ALTER TYPE state ADD VALUE 'waiting' BEFORE 'running'
ALTER TYPE state ADD VALUE IF NOT EXISTS 'done'
UPDATE jobs SET st = 'waiting', tags[1] = 'x' WHERE k = 'b' RETURNING tags, st < 'running', id = 2
SELECT id, st, max(st) OVER () FROM jobs ORDER BY st DESC, id
SELECT enum_range(NULL::state)
CREATE UNIQUE INDEX CONCURRENTLY one_open ON jobs (lower(k), (body->>'a')) WHERE st <> 'done'
INSERT INTO jobs (k, body) VALUES ('K', '{"a": 1}')
INSERT INTO jobs (k, body) VALUES ('k', '{"a": 1}')
INSERT INTO jobs (k, body) VALUES ('k', '{"a": 1}') ON CONFLICT (lower(k), (body->>'a')) WHERE st <> 'done'
    DO UPDATE SET p = jobs.p + excluded.p - 2 WHERE jobs.p < 9 RETURNING k, p, twice
INSERT INTO jobs (k, body) VALUES ('k', '{"a": 1}') ON CONFLICT (lower(k), (body->>'a')) DO NOTHING
INSERT INTO jobs (k, body) VALUES ('k', '{"a": 1}') ON CONFLICT DO NOTHING
INSERT INTO jobs (id) VALUES (1) ON CONFLICT ON CONSTRAINT jobs_pkey DO UPDATE SET (k, v) = ('z', 'y') RETURNING k, v
INSERT INTO jobs (id) VALUES (1), (1) ON CONFLICT (id) DO UPDATE SET k = 'q'
INSERT INTO jobs (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET k = k
CREATE INDEX ON jobs (now())
CREATE INDEX IF NOT EXISTS one_open ON jobs (k)
CREATE INDEX ON jobs USING gin (tags)
CREATE INDEX ON jobs USING gin (body jsonb_path_ops)
CREATE INDEX by_priority ON jobs (p DESC NULLS FIRST, id) INCLUDE (k)
SELECT indexname FROM pg_indexes WHERE tablename = 'jobs' ORDER BY 1
BEGIN; CREATE INDEX CONCURRENTLY ON jobs (k)
ROLLBACK
ALTER INDEX one_open RENAME TO only_one
DROP INDEX only_one, jobs_tags_idx
DROP INDEX jobs_pkey
ALTER TABLE IF EXISTS nothing ADD COLUMN a int
ALTER TABLE jobs ADD COLUMN IF NOT EXISTS n serial, ADD note text NOT NULL DEFAULT 'none', ALTER v TYPE text
ALTER TABLE jobs ALTER COLUMN body SET NOT NULL
ALTER TABLE jobs ALTER note TYPE int
ALTER TABLE jobs ALTER note DROP DEFAULT, ALTER note TYPE int USING length(note), ALTER note SET DEFAULT 7
ALTER TABLE jobs RENAME COLUMN note TO size
ALTER TABLE jobs DROP COLUMN twice, DROP COLUMN IF EXISTS nothing, DROP CONSTRAINT short
ALTER TABLE jobs RENAME TO work
ALTER TABLE work OWNER TO CURRENT_USER
INSERT INTO work (k) VALUES ('now it may be long') RETURNING size, v
SELECT column_name, data_type, udt_name, is_nullable FROM information_schema.columns
    WHERE table_name = 'work' AND column_name <> 'p' ORDER BY ordinal_position
DROP TYPE state
DROP TYPE state CASCADE
TRUNCATE work RESTART IDENTITY
INSERT INTO work (k) VALUES ('a') RETURNING *
CREATE TABLE "Orders" ("Id" int GENERATED ALWAYS AS IDENTITY (START WITH 5), id int, "a b" text)
CREATE TABLE orders (LIKE "Orders" INCLUDING ALL, extra bool DEFAULT false)
INSERT INTO "Orders" (id) VALUES (1) RETURNING *
INSERT INTO "Orders" VALUES (1)
INSERT INTO "Orders" OVERRIDING SYSTEM VALUE VALUES (1, 2, 'x')
UPDATE "Orders" SET "Id" = 3
INSERT INTO ORDERS (ID) VALUES (9) RETURNING *
SELECT "Id", Id, o."a b" FROM "Orders" o ORDER BY "Id"
SELECT "ID" FROM "Orders"
SELECT * FROM "ORDERS"
SELECT '"Orders"'::regclass, 'Orders'::regclass, to_regclass('nothing'), 'orders'::regclass::oid > 0
CREATE VIEW seen AS SELECT * FROM orders WHERE NOT extra
ALTER TABLE orders ADD COLUMN later int
SELECT * FROM seen
UPDATE seen SET id = 10 RETURNING *
CREATE OR REPLACE VIEW seen AS SELECT id FROM orders
DROP TABLE orders
DROP TABLE orders CASCADE
SELECT * FROM seen
CREATE TABLE parent (id int PRIMARY KEY)
CREATE TABLE child (id int UNIQUE, parent int REFERENCES parent DEFERRABLE INITIALLY DEFERRED,
    other bigint REFERENCES parent ON DELETE SET NULL, third int REFERENCES parent ON DELETE RESTRICT)
BEGIN; INSERT INTO child VALUES (1, 1); INSERT INTO parent VALUES (1), (2); COMMIT
BEGIN; INSERT INTO child VALUES (2, 7)
COMMIT
BEGIN; DELETE FROM parent WHERE id = 1; SET CONSTRAINTS ALL IMMEDIATE
ROLLBACK
INSERT INTO child VALUES (2, 1, 2)
DELETE FROM parent WHERE id = 2
UPDATE child SET id = id + 1
SELECT * FROM child ORDER BY id
TRUNCATE parent
SELECT conname, contype, condeferred, confdeltype, conkey FROM pg_constraint
    WHERE conrelid = 'child'::regclass ORDER BY 1
CREATE TEMP TABLE scratch AS SELECT 1 AS a, 'x' AS b
SELECT a, pg_typeof(b) INTO kept FROM scratch
SELECT * FROM kept
BEGIN; CREATE TEMP TABLE brief (a int) ON COMMIT DROP; INSERT INTO brief VALUES (1); COMMIT
SELECT * FROM brief
DISCARD TEMP
SELECT * FROM scratch
CREATE SEQUENCE s AS smallint INCREMENT -2 MINVALUE -3 CYCLE
SELECT nextval('s') FROM generate_series(1, 4)
ALTER SEQUENCE s RESTART WITH -2
SELECT nextval('public.s'::regclass)
CREATE TYPE pair AS (a int, b text)
CREATE TABLE pairs (p pair, ps pair[])
INSERT INTO pairs VALUES ((1, 'a b'), ARRAY[(2, NULL)::pair]), ('(3,)', '{}')
SELECT (p).*, (ps[1]).a, p, ps, to_jsonb(pairs) FROM pairs
CREATE EXTENSION IF NOT EXISTS "uuid-ossp"
CREATE EXTENSION pgcrypto
SELECT length(uuid_generate_v4()::text), digest('a', 'sha1'), pg_typeof(gen_random_uuid())
COMMENT ON TABLE pairs IS 'version 3'
SELECT obj_description('pairs'::regclass, 'pg_class')
CREATE TABLE nulls (a int, b int, UNIQUE NULLS NOT DISTINCT (a, b))
INSERT INTO nulls VALUES (1, NULL), (1, NULL)
CREATE TABLE pairs (a int)
CREATE TABLE bad (a nothing)
CREATE TABLE bad (a int DEFAULT 'x')
CREATE TABLE bad (a int, a int)
CREATE TABLE bad (a int PRIMARY KEY, b int PRIMARY KEY)
CREATE TABLE bad (a int REFERENCES nulls)
CREATE TABLE bad (a int CHECK (a))
CREATE TABLE upserted (k int PRIMARY KEY, a int[])
INSERT INTO upserted VALUES (1, '{1,2}') ON CONFLICT (k) DO UPDATE SET a = NULL RETURNING *, xmax = 0
INSERT INTO upserted VALUES (1), (2) ON CONFLICT (k) DO UPDATE SET a[1] = 5, a[2] = 6 RETURNING *, xmax = 0
CREATE DOMAIN needed AS int NOT NULL
ALTER TABLE upserted ADD COLUMN n needed
CREATE DOMAIN three AS int DEFAULT 3
CREATE DOMAIN also_three AS three
ALTER TABLE upserted ADD COLUMN n also_three
SELECT * FROM upserted ORDER BY k
CREATE SEQUENCE widened AS smallint
ALTER SEQUENCE widened AS int
SELECT setval('widened', 100000)
INSERT INTO upserted (k) SELECT generate_series(3, 300)
SELECT k FROM upserted WHERE k = ANY ('{7,NULL,7,900,5}') ORDER BY k
SELECT k FROM upserted WHERE k = ANY (ARRAY[7.0, 5.5]) OR k = ANY (NULL::int[])
DELETE FROM upserted WHERE k = ANY (ARRAY[4, 4, 3000000000]) RETURNING k
SELECT count(*) FROM upserted WHERE k = ANY (ARRAY[k, 1])
SELECT array_position(ARRAY[1, 2, 1], 1, 2), to_json(46116861558663424::float8), to_jsonb(1e23::float8)
CREATE TABLE masks (id serial, states bit(8))
INSERT INTO masks (states) VALUES (B'11110101'), ('00000001'), (X'A0'), (5::bit(8))
INSERT INTO masks (states) VALUES (B'1')
INSERT INTO masks (states) VALUES ('2')
SELECT states, get_bit(states, 7), states::int, states::text, to_json(states) FROM masks WHERE states > B'0001' ORDER BY 1
SELECT ('x' || substr(md5('jobs'), 1, 16))::bit(64)::bigint, ('x' || md5('a'))::bit(32)::int, (-2)::bit(40), B'1'::bit(3)
SELECT get_bit(B'1', 1)
SELECT states + 1 FROM masks
BEGIN; ALTER SEQUENCE masks_id_seq RENAME TO numbers; ROLLBACK
ALTER SEQUENCE masks_id_seq RENAME TO masks
ALTER TABLE masks_id_seq RENAME TO numbers
SELECT setval('numbers', 20, false), pg_get_serial_sequence('masks', 'id')
SELECT last_value, is_called FROM numbers
INSERT INTO masks DEFAULT VALUES RETURNING id
SELECT last_value, is_called FROM numbers
CREATE VIEW before AS SELECT id FROM masks
ALTER VIEW before RENAME TO after
SELECT count(*) FROM after
DROP TABLE masks CASCADE
SELECT nextval('numbers')
SELECT extnamespace::regnamespace, extversion FROM pg_extension WHERE extname = 'plpgsql'
CREATE TABLE keyed (a text, b int, c int, PRIMARY KEY (c, b)); CREATE INDEX ON keyed (b, a)
SELECT indisprimary, indkey[0], indkey[1], attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid
  AND attnum = ANY (indkey) WHERE indrelid = 'keyed'::regclass ORDER BY 1, 4
