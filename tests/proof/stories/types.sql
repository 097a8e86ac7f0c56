-- A domain stays one in an array, and through a polymorphic function.
CREATE DOMAIN score AS int CHECK (VALUE >= 0); CREATE TABLE games (s score); INSERT INTO games VALUES (3), (4)
SELECT array_agg(s), pg_typeof(array_agg(s))::text, pg_typeof(max(s))::text FROM games
SELECT pg_typeof(array_append(ARRAY[s], s))::text, pg_typeof(ARRAY[s] || 1)::text FROM games
SELECT pg_typeof(x)::text, x FROM unnest(ARRAY(SELECT s FROM games)) x
SELECT pg_typeof(coalesce(array_agg(s), '{}'))::text, 3 = ANY (array_agg(s)), array_agg(s)::int[] FROM games
SELECT array_agg(s) = ARRAY[3, 4] FROM games
SELECT array_agg(s) @> ARRAY[3] FROM games
SELECT array_agg(s) @> '{3}', array_agg(s) = '{3,4}', to_json(array_agg(s)) FROM games
CREATE FUNCTION same(x anyelement) RETURNS anyelement LANGUAGE sql AS $$ SELECT x $$
SELECT pg_typeof(same(s))::text, same(s) FROM games
-- Setting a field.
CREATE TYPE pair AS (a int, b varchar(2)); CREATE TABLE boxes (id int PRIMARY KEY, p pair, n int)
INSERT INTO boxes VALUES (1, (1, 'x'), 0), (2, NULL, 0)
UPDATE boxes SET p.a = id + 10 RETURNING p
UPDATE boxes SET p.a = (p).a + 1, n = 5, p.b = (p).a RETURNING *
UPDATE boxes SET (p.b, n) = ('y', 6) WHERE id = 1 RETURNING *
UPDATE boxes SET p.b = 'z' FROM boxes other WHERE other.id = boxes.id + 1 RETURNING boxes.p
INSERT INTO boxes VALUES (2, (7, 'q')) ON CONFLICT (id) DO UPDATE SET p.a = (excluded.p).a RETURNING p
UPDATE boxes SET p.b = 'long'
UPDATE boxes SET p.a = true
UPDATE boxes SET p.c = 1
UPDATE boxes SET n.a = 1
UPDATE boxes SET boxes.n = 1
UPDATE boxes SET p.a = DEFAULT
UPDATE boxes SET p = NULL, p.a = 1
UPDATE boxes SET p.a = 1, p = NULL
-- LIKE on bytea.
SELECT 'abc'::bytea LIKE 'a%', 'abc'::bytea NOT LIKE 'A%', '€'::bytea LIKE '___', '\x00ff'::bytea LIKE '\x5fff'
SELECT 'ab'::bytea LIKE 'a#%'::bytea ESCAPE '#'::bytea
SELECT 'a%'::bytea LIKE 'a#%'::bytea ESCAPE '#', 'abc'::bytea LIKE ANY (ARRAY['x%', '%c']::bytea[])
SELECT 'abc'::bytea ILIKE 'a%'
-- Bits.
SELECT B'0110' & B'0011', B'0110' | '0011', B'0110' # B'0011', ~ B'0110', (B'0110' & B'0011')::int
SELECT n, B'1011' << n, B'1011' >> n FROM unnest(ARRAY[0, 1, -1, 4, 9, -9]) n
SELECT B'01' & B'011'
SELECT B'01' & '2'
SELECT length(B'011'), bit_length(B'011'), octet_length(B'011'), position(B'11' IN B'011'), substring(B'0110' FROM 2 FOR 2)
SELECT bit_and(b), bit_or(b) FROM (VALUES (B'011'), (B'110'), (NULL)) v (b)
-- A time's minutes or seconds may be empty.
SELECT '10:'::time, '10:30:'::time, '10::30'::time, '2030-01-31 10:'::timestamp, '10:+02'::time
SELECT '10:30:.5'::time
SELECT '10:300'::time
-- Literals alone do not choose among these.
SELECT '{"a": 1}' ?| '{a}'
SELECT '{1}' && '{1}'
SELECT trunc('1.5')
SELECT age('2030-01-01')
SELECT get_bit('1', '0')
SELECT unnest('{1}')
SELECT trunc('1.55', '1'), '{"a": 1}'::jsonb ?| '{a}', '{"a": 1}' ?& '{a}'
SELECT lead('a'::text, 1, 0) OVER ()
